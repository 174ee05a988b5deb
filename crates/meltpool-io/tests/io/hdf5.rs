//! `arrays.h5` is written by `arrays.py`, beside it: no Rust crate here writes HDF5.

use meltpool_io::{OpenOptions, open_with};

use crate::reading::{Read, all, assert_says};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/arrays.h5");

fn read(dataset: Option<&str>, axes: Option<&str>) -> Result<Read, String> {
    let options = OpenOptions {
        dataset: dataset.map(Into::into),
        axes: axes.map(Into::into),
        ..OpenOptions::default()
    };
    all(open_with(FILE, &options))
}

#[test]
fn every_layout_gives_the_same_frames() {
    for (dataset, axes) in
        [("/camera/lzf", None), ("camera/half", None), ("time_last", Some("yxt"))]
    {
        let read = read(Some(dataset), axes).unwrap();
        assert!(read.values().into_iter().eq((0..200_u8).map(|at| f32::from(at / 4))), "{dataset}");
        assert_eq!(read.info.dim(), (4, 10));
    }
}

#[test]
fn a_stated_unit_is_followed_and_a_choice_is_not_guessed() {
    assert_eq!(read(Some("kelvin"), None).unwrap().values(), [26.85, 1726.85]);
    assert_says(&read(None, None).unwrap_err(), "--dataset one of: camera/half [5, 4, 10]");
    assert_says(&read(Some("other"), None).unwrap_err(), "no frames named `other`");
}

#[test]
fn a_cut_file_gives_its_whole_frames() {
    let (whole, cut) = (std::fs::read(FILE).unwrap(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&cut, &whole[..whole.len() - 100]).unwrap();
    let options = OpenOptions { dataset: Some("last".into()), ..OpenOptions::default() };
    let read = all(open_with(&cut, &options)).unwrap();
    assert!(read.values().into_iter().eq((0..800_u16).map(f32::from)));
    assert_says(&read.warnings, "promises 3 frames, and 2 are whole");
}
