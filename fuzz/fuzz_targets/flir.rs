#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| meltpool_fuzz::read_frames("a.seq", b"FFF\0", data));
