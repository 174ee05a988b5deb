#![no_main]

use std::sync::LazyLock;

use tempfile::TempDir;

/// The input is the header of these pixels.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("a.mraw"), Vec::from_iter(0..=255)).unwrap();
    folder
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| meltpool_fuzz::read_frames(
    FOLDER.path().join("a.cih"),
    b"",
    data
));
