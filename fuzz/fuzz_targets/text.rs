#![no_main]

// A first line of words keeps the input from passing for another format.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if !data.iter().any(|&byte| byte < 9) {
        meltpool_fuzz::read_frames("a.csv", b"", &[b"A title above the frame\n", data].concat());
    }
});
