#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| meltpool_fuzz::read_frames("a.npz", b"PK\x03\x04", data));
