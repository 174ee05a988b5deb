use std::fs;
use std::path::Path;

use meltpool::geometry::resize;
use meltpool::sim::ded::{Energy, Wall};
use meltpool::{Frame, Unit, io};

use crate::{fails, meltpool, succeeds};

fn write<U: Unit>(path: &Path, frames: impl Iterator<Item = Frame<U>>) {
    let mut writer = io::create(path, &[]).unwrap();
    frames.for_each(|frame| writer.write(&frame).unwrap());
    writer.finish().unwrap();
}

/// `v.npy` and `t.npy`, of 35 frames; `short.npy` and `small.npy` differ from `t.npy` as they say.
fn recordings() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let samples: Vec<_> = Wall::new(1).deposit([Energy::Normal]).skip(5).take(35).collect();
    let thermal = || samples.iter().map(|sample| sample.thermal.clone());
    write(&folder.path().join("v.npy"), samples.iter().map(|sample| sample.visible.clone()));
    write(&folder.path().join("t.npy"), thermal());
    write(&folder.path().join("short.npy"), thermal().take(30));
    let small = thermal().map(|frame| frame.with_pixels(resize(frame.pixels(), (60, 60))));
    write(&folder.path().join("small.npy"), small);
    folder
}

#[test]
fn both_trained_models_give_a_map_for_every_frame() {
    let folder = recordings();
    let folder = folder.path();
    let scores =
        succeeds(folder, "train temperature --visible v.npy --thermal t.npy --steps 10 --out m");
    assert!(scores.contains("fitted curve"), "{scores}");
    for model in ["m", "m.curve.json", "simulated"] {
        let lines =
            succeeds(folder, &format!("temperature v.npy --model {model} --out e.npy --json"));
        let info = io::open(folder.join("e.npy")).unwrap().info().clone();
        assert_eq!((info.frames, info.dim(), lines.lines().count()), (Some(35), (96, 96), 35));
        let table = fs::read_to_string(folder.join("e.npy.frames.csv")).unwrap();
        assert!(table.ends_with(",estimated,false\n"), "{model}: {table}");
    }
    // Temperatures are nothing like grey levels.
    let output = meltpool(folder, "temperature t.npy --model m --out e.npy");
    assert!(String::from_utf8_lossy(&output.stderr).contains("35 of 35 frames are unfamiliar"));
    fails(folder, "temperature v.npy --model m --out v.npy", "v.npy");
}

#[test]
fn recordings_that_do_not_match_are_named() {
    let folder = recordings();
    let train = |rest: &str| {
        format!("train temperature --visible v.npy --steps 2 --out m --thermal {rest}")
    };
    fails(folder.path(), &train("short.npy"), "v.npy has 35 frames and short.npy has 30");
    fails(folder.path(), &train("t.npy --thermal t.npy"), "1 visible and 2 thermal");
    for (rest, warning) in
        [("short.npy --trim", "the first 30 of each"), ("small.npy", "unknown scale")]
    {
        let output = meltpool(folder.path(), &train(rest));
        let notes = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && notes.contains(warning), "{notes}");
    }
}
