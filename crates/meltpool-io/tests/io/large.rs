//! Recordings of 10 GB, as sparse files. Offsets pass 4 GiB, and only the last frame is read.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use meltpool_io::{OpenOptions, open_reader};

use crate::reading::little;
use crate::{arrays, cine, flir, mraw};

const SIDE: usize = 1024;
const FRAMES: usize = 5000;
const BYTES: usize = 2 * SIDE * SIDE;

fn sparse(path: &Path, length: usize, parts: impl IntoIterator<Item = (usize, Vec<u8>)>) {
    let mut file = File::create(path).unwrap();
    file.set_len(length as u64).unwrap();
    for (at, bytes) in parts {
        file.seek(SeekFrom::Start(at as u64)).unwrap();
        file.write_all(&bytes).unwrap();
    }
}

/// Notes the largest read, and the sum of all.
struct Watched(File, Arc<AtomicUsize>, Arc<AtomicUsize>);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.fetch_max(buffer.len(), Ordering::Relaxed);
        self.2.fetch_add(buffer.len(), Ordering::Relaxed);
        self.0.read(buffer)
    }
}

impl Seek for Watched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// The last frame holds the count 1234, and no more than a hundredth of the file is read to get it.
#[track_caller]
fn assert_last_is_cheap(path: &Path, frames: usize) {
    assert!(path.metadata().unwrap().len() > 10_000_000_000);
    let (largest, total) = (Arc::default(), Arc::default());
    let file = Watched(File::open(path).unwrap(), Arc::clone(&largest), Arc::clone(&total));
    let recording =
        open_reader(file, path, &OpenOptions { counts: true, ..OpenOptions::default() }).unwrap();
    assert_eq!((recording.info().frames, recording.warnings().to_vec()), (Some(frames), vec![]));
    assert!(recording.into_intensity().last().unwrap().unwrap().as_slice().contains(&1234.0));
    assert!(
        largest.load(Ordering::Relaxed) <= BYTES && total.load(Ordering::Relaxed) < 100_000_000
    );
}

#[test]
#[cfg_attr(not(unix), ignore = "needs sparse files")]
fn ten_gigabytes_give_their_last_frame_cheaply() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let flat = |name, header: Vec<u8>| {
        let length = header.len() + FRAMES * BYTES;
        sparse(&path(name), length, [(0, header), (length - 2, little(&[1234]))]);
        assert_last_is_cheap(&path(name), FRAMES);
    };
    flat("a.npy", arrays::npy("<u2", false, &format!("({FRAMES}, {SIDE}, {SIDE})"), &[]));
    #[cfg(feature = "tiff")]
    flat("a.tif", crate::tiff::imagej([SIDE as u32; 2], &format!("images={FRAMES}"), 1));

    let header = cine::header([SIDE as u32; 2], 16, 0, FRAMES, BYTES);
    let length = header.len() + FRAMES * (8 + BYTES);
    sparse(
        &path("a.cine"),
        length,
        [(0, header), (length - 8 - BYTES, cine::frame(&little(&vec![1234; BYTES / 2])))],
    );
    assert_last_is_cheap(&path("a.cine"), FRAMES);

    let block = flir::block(&flir::camera(0), [SIDE as u16; 2], 2, &vec![0; BYTES]);
    let heads =
        (0..FRAMES).map(|frame| (frame * block.len(), block[..block.len() - BYTES].to_vec()));
    sparse(
        &path("a.seq"),
        FRAMES * block.len(),
        heads.chain([(FRAMES * block.len() - 2, little(&[1234]))]),
    );
    assert_last_is_cheap(&path("a.seq"), FRAMES);

    let length = 7000 * SIDE * SIDE * 3 / 2;
    fs::write(path("a.cih"), mraw::cih([SIDE; 2], 7000, 12, "Lower")).unwrap();
    sparse(&path("a.mraw"), length, [(length - 2, 1234_u16.to_be_bytes().into())]);
    assert_last_is_cheap(&path("a.mraw"), 7000);
}
