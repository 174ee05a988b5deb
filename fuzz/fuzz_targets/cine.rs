#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| meltpool_fuzz::read_frames("a.cine", b"CI\x2c\0", data));
