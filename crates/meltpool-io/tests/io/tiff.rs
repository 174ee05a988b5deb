use std::io::Cursor;

use meltpool_core::ndarray::array;
use meltpool_core::{Celsius, Frame, FrameRate, TemperatureUnit};
use meltpool_io::CreateOptions;
use tiff::encoder::{TiffEncoder, colortype::Gray16};
use tiff::tags::Tag;

use crate::outputs::round_trip;
use crate::reading::{assert_says, assert_survives_cuts, bytes, little};

pub(crate) fn imagej(size: [u32; 2], lines: &str, photometric: u32) -> Vec<u8> {
    directory(size, &format!("ImageJ=1.53e\n{lines}\n"), photometric)
}

/// One directory for a 16-bit page, after which the pixels begin.
fn directory([width, height]: [u32; 2], description: &str, photometric: u32) -> Vec<u8> {
    let description = format!("{description}\0");
    let (text_at, length) = (8 + 2 + 9 * 12 + 4, description.len() as u32);
    let mut file = b"II*\0\x08\0\0\0\x09\0".to_vec();
    for (tag, kind, count, value) in [
        (256, 4, 1, width),
        (257, 4, 1, height),
        (258, 3, 1, 16),
        (262, 3, 1, photometric),
        (270, 2, length, text_at),
        (273, 4, 1, text_at + length),
        (277, 3, 1, 1),
        (278, 4, 1, height),
        (279, 4, 1, 2 * width * height),
    ] {
        file.extend(
            [little(&[tag, kind]), u32::to_le_bytes(count).into(), value.to_le_bytes().into()]
                .concat(),
        );
    }
    [&file[..], &[0; 4], description.as_bytes()].concat()
}

#[test]
fn an_imagej_stack_with_one_directory_gives_every_frame() {
    let file = [imagej([2, 1], "images=3\nfinterval=20\ntunit=ms", 1), little(&[1, 2, 3, 4, 5, 6])]
        .concat();
    let read = bytes(&file).unwrap();
    assert_eq!(
        (read.values(), read.seconds()),
        (vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], vec![0.0, 0.02, 0.04])
    );
    assert_survives_cuts(&file, &[]);
    let tifffile = directory([2, 1], r#"{"shape": [2, 1, 2], "truncated": true}"#, 1);
    assert_eq!(bytes([tifffile, little(&[1, 2, 3, 4])].concat()).unwrap().frames.len(), 2);
}

#[test]
fn imagej_calibration_counts_and_its_display_settings_do_not() {
    let page = |lines, photometric| {
        bytes([imagej([2, 1], lines, photometric), little(&[100, 3000])].concat())
    };
    assert_eq!(page("min=0", 0).unwrap().values(), [100.0, 3000.0]);
    assert_eq!(page("cf=0\nc0=-10\nc1=0.5\nvunit=C", 1).unwrap().values(), [40.0, 1490.0]);
    assert_says(&page("images=4\nchannels=2", 1).unwrap_err(), "2 channels");
}

/// Pages of one row, each with its width and whether it is a thumbnail.
fn pages(pages: &[(u32, bool)]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for (&(width, thumbnail), level) in pages.iter().zip(1..) {
        let mut page = encoder.new_image::<Gray16>(width, 1).unwrap();
        page.encoder().write_tag(Tag::NewSubfileType, u32::from(thumbnail)).unwrap();
        page.write_data(&vec![level; width as usize]).unwrap();
    }
    file.into_inner()
}

#[test]
fn pages_are_frames_but_for_thumbnails_and_cut_ones() {
    let file = pages(&[(2, false), (1, true), (2, false), (2, false)]);
    assert_eq!(bytes(&file).unwrap().values(), [1.0, 1.0, 3.0, 3.0, 4.0, 4.0]);
    assert_survives_cuts(&file, &[]);
    assert_says(&bytes(pages(&[(2, false), (3, false)])).unwrap_err(), "page 1 is 3×1");
}

#[test]
fn our_own_keep_their_unit_and_rate() {
    let options = CreateOptions { rate: FrameRate::new(50.0).ok(), ..CreateOptions::default() };
    let info =
        round_trip("a.tif", &[Frame::<Celsius>::new(array![[1636.5]])], &options).unwrap().info;
    assert_eq!((info.unit, info.rate), (Some(TemperatureUnit::CELSIUS), options.rate));
}
