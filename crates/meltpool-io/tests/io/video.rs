//! These need `ffmpeg`, so they are ignored unless asked for.

use std::process::Command;

use meltpool_core::ndarray::Array2;
use meltpool_core::{Frame, FrameRate, Intensity};
use meltpool_io::{CreateOptions, Sample, open};

use crate::outputs::round_trip;
use crate::reading::{all, assert_says, little};

#[test]
#[ignore = "needs ffmpeg"]
fn an_mp4_keeps_levels_rate_and_odd_sizes() {
    for dim in [(16, 32), (15, 31)] {
        let frames =
            [0.0, 128.0, 255.0].map(|level| Frame::<Intensity>::new(Array2::from_elem(dim, level)));
        let options = CreateOptions {
            sample: Sample::U8,
            rate: FrameRate::new(1500.0).ok(),
            ..CreateOptions::default()
        };
        let read = round_trip("-a: b.mp4", &frames, &options).unwrap();
        assert_eq!((read.info.dim(), read.info.rate, read.frames.len()), (dim, options.rate, 3));
        for (read, written) in read.frames.iter().zip(&frames) {
            assert!((&read.pixels() - &written.pixels()).iter().all(|error| error.abs() <= 1.0));
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn ten_bits_and_uneven_times_are_kept_and_a_cut_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let (raw, video) = (folder.path().join("in"), folder.path().join("a.mkv"));
    let luma = |frame: u16| (0..256).map(move |pixel| (frame * 300 + pixel * 37) % 1024);
    let planes: Vec<u16> = (0..4).flat_map(|frame| luma(frame).chain([512; 512])).collect();
    std::fs::write(&raw, little(&planes)).unwrap();
    let input = "-v error -f rawvideo -pix_fmt yuv444p10le -s 16x16 -r 10 -i".split(' ');
    let output = ["-vf", "setpts=N*N/10/TB", "-c:v", "ffv1"];
    assert!(
        Command::new("ffmpeg")
            .args(input)
            .arg(raw)
            .args(output)
            .arg(&video)
            .status()
            .unwrap()
            .success()
    );
    let read = all(open(&video)).unwrap();
    assert!(read.values().into_iter().eq((0..4).flat_map(luma).map(f32::from)));
    assert_eq!(
        (read.seconds(), read.info.range.unwrap().high()),
        (vec![0.0, 0.1, 0.4, 0.9], 1023.0)
    );

    let whole = std::fs::read(&video).unwrap();
    std::fs::write(&video, &whole[..whole.len() - 80]).unwrap();
    let cut = all(open(&video)).unwrap();
    assert!(read.values().starts_with(&cut.values()) && cut.frames.len() < 4);
    assert_says(&cut.warnings, "cut short");
}
