use std::io::Write;

use meltpool_io::{OpenOptions, Sample, open_raw};

use crate::reading::{assert_says, bytes, bytes_with};

fn options() -> OpenOptions {
    OpenOptions { raw_size: Some([2, 1]), raw_type: Some(Sample::U16), ..OpenOptions::default() }
}

#[test]
fn a_stream_gives_each_frame_before_the_next_is_sent() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    let recording = open_raw(reader, "camera", &options()).unwrap();
    let (warnings, mut frames) = (recording.warnings(), recording.into_intensity());
    for count in 1..4 {
        writer.write_all(&[count, 0, 0, 1]).unwrap();
        assert_eq!(frames.next().unwrap().unwrap().as_slice(), [count.into(), 256.0]);
    }
    writer.write_all(&[9]).unwrap();
    drop(writer);
    assert!(frames.next().is_none());
    assert_says(&warnings.to_vec()[0].0, "1 bytes are left after 3 whole frames");
}

#[test]
fn a_file_needs_its_size_and_type_and_may_begin_with_any_bytes() {
    let big = OpenOptions { raw_big_endian: true, ..options() };
    assert_eq!(bytes_with(b"BM\0\x01", &big).unwrap().values(), [16_973.0, 1.0]);
    assert_says(&bytes([1, 0, 2, 0]).unwrap_err(), "--raw-size");
    assert_says(&bytes_with([1, 0], &options()).unwrap_err(), "less than one frame");
    assert_eq!(
        ["uint16", "F32", "u12"].map(|name| name.parse().ok()),
        [Some(Sample::U16), Some(Sample::F32), None]
    );
}
