//! Short ways to read a whole recording, or the reason it cannot be read.

use std::io::Cursor;

use meltpool_io::{Error, OpenOptions, Recording, open_reader};

/// A recording, read to its end.
#[derive(Debug)]
pub(crate) struct Read {
    pub(crate) info: meltpool_io::Info,
    pub(crate) frames: Vec<meltpool_core::Frame<meltpool_core::Intensity>>,
    /// One to a line.
    pub(crate) warnings: String,
}

impl Read {
    pub(crate) fn values(&self) -> Vec<f32> {
        self.frames.iter().flat_map(|frame| frame.as_slice()).copied().collect()
    }
}

pub(crate) fn all(recording: Result<Recording, Error>) -> Result<Read, String> {
    let recording = recording.map_err(|error| error.to_string())?;
    let (info, warnings) = (recording.info().clone(), recording.warnings());
    let frames =
        recording.into_values().and_then(Iterator::collect).map_err(|error| error.to_string())?;
    let warnings = warnings.to_vec().iter().map(|warning| format!("{warning}\n")).collect();
    Ok(Read { info, frames, warnings })
}

pub(crate) fn bytes(bytes: impl AsRef<[u8]>) -> Result<Read, String> {
    bytes_with(bytes, &OpenOptions::default())
}

pub(crate) fn bytes_with(bytes: impl AsRef<[u8]>, options: &OpenOptions) -> Result<Read, String> {
    all(open_reader(Cursor::new(bytes.as_ref().to_vec()), "file", options))
}

#[track_caller]
pub(crate) fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "`{words}` is not in: {message}");
}
