#![no_main]

// Through an HDF5 file, nearly every input would stop in the HDF5 library.
#[path = "../../crates/meltpool-io/src/readers/hdf5/lzf.rs"]
mod lzf;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    assert!(lzf::decompress(data, 10_000).is_none_or(|output| output.len() <= 10_000));
});
