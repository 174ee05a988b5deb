use std::fs;

use meltpool_io::open;

use crate::reading::{Read, all, assert_says, little};

pub(crate) fn cih([width, height]: [usize; 2], frames: usize, bits: usize, side: &str) -> String {
    format!(
        "#Camera Information Header\r\nTime : 12:48\r\nScene Name : \r\nRecord Rate(fps) : 15000\r\n\
         Original Total Frame : 9999\r\nTotal Frame : {frames}\r\nStart Frame : -30\r\nSave Step : 100\r\n\
         Image Width : {width}\r\nImage Height : {height}\r\nColor Bit : {bits}\r\nFile Format : MRaw\r\n\
         EffectiveBit Depth : 12\r\nEffectiveBit Side : {side}\r\n\r\nImage Width : 1\r\n"
    )
}

/// Opens the first of `files`.
fn read(files: &[(&str, &[u8])]) -> Result<Read, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    all(open(folder.path().join(files[0].0)))
}

#[test]
fn each_depth_gives_its_counts_and_the_saved_rate() {
    for (bits, side, pixels, values, top) in [
        (8, "Higher", vec![1, 2, 3, 255], [1.0, 2.0, 3.0, 255.0], 255.0),
        (12, "Lower", vec![0, 0x10, 2, 0x12, 0x3f, 0xff], [1.0, 2.0, 291.0, 4095.0], 4095.0),
        (16, "Lower", little(&[1, 2, 3, 4095]), [1.0, 2.0, 3.0, 4095.0], 4095.0),
        (16, "Higher", little(&[16, 32, 48, 65_520]), [1.0, 2.0, 3.0, 4095.0], 4095.0),
    ] {
        let read =
            read(&[("a.mraw", &pixels), ("a.cih", cih([2, 1], 2, bits, side).as_bytes())]).unwrap();
        assert_eq!((read.values(), read.info.range.unwrap().high()), (values.to_vec(), top));
        assert_eq!(
            (read.info.rate.unwrap().per_second(), read.info.after_trigger.unwrap().secs()),
            (150.0, -0.002)
        );
    }
}

#[test]
fn xml_is_found_among_binary_and_read_by_full_path() {
    let cihx = b"!!!\0\xff<?xml version=\"1.0\"?><cih><deviceInfo><recordRate>1</recordRate>\
        <resolution><width>1024</width></resolution></deviceInfo>\
        <imageDataInfo><resolution><width>1</width><height>2</height></resolution>\
        <colorInfo><bit>8</bit></colorInfo></imageDataInfo><frameInfo><totalFrame>2</totalFrame></frameInfo>\
        <recordInfo><recordRate>1000</recordRate></recordInfo></cih>\0\xfe";
    let read = read(&[("a.cihx", cihx), ("a.mraw", &[1, 2, 3, 4])]).unwrap();
    assert_eq!((read.info.dim(), read.seconds()), ((2, 1), vec![0.0, 0.001]));
}

#[test]
fn a_pair_that_disagrees_says_how() {
    let header = cih([2, 1], 3, 8, "Lower");
    let with = |pixels: &[u8]| read(&[("a.cih", header.as_bytes()), ("a.mraw", pixels)]).unwrap();
    assert_eq!(with(&[1, 2, 3, 4, 5]).values(), [1.0, 2.0, 3.0, 4.0]);
    assert_says(&with(&[0; 5]).warnings, "promises 3 frames, and 2 are whole");
    assert_says(&with(&[0; 7]).warnings, "longer");
    assert_says(
        &read(&[("a.cih", header.as_bytes())]).unwrap_err(),
        "a.mraw, which holds the frames, is missing",
    );
    assert_says(&read(&[("a.mraw", &[0])]).unwrap_err(), "a.cihx or .cih, is missing");
    assert_says(
        &read(&[("a.cih", header.replace("MRaw", "TIFF").as_bytes())]).unwrap_err(),
        "saved as TIFF",
    );
}
