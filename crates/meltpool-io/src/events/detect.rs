//! Tells the format from the start of a file.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use meltpool_core::{SensorSize, Warnings};
use serde::{Deserialize, Serialize};

use super::decoder::{Decoder, Problem};
use super::source::Framing;
use super::{ReadOptions, aedat, npy, prophesee, text};
use crate::Error;

/// How events are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// Prophesee RAW with 16-bit words.
    Evt3,
    /// Prophesee RAW with 32-bit words.
    Evt2,
    /// Prophesee RAW with little-endian 64-bit words, as from the GenX320.
    Evt21,
    /// EVT2.1 with the upper half of each word first, as from the IMX636.
    Evt21Legacy,
    /// Prophesee's decoded format.
    Dat,
    /// iniVation's format.
    Aedat4,
    /// A line of text for each event.
    Csv,
    /// A NumPy array.
    Npy,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Evt3 => "EVT3",
            Self::Evt2 => "EVT2",
            Self::Evt21 => "EVT2.1",
            Self::Evt21Legacy => "EVT2.1 (legacy order)",
            Self::Dat => "DAT",
            Self::Aedat4 => "AEDAT4",
            Self::Csv => "CSV",
            Self::Npy => "NPY",
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(match text.to_lowercase().replace(['.', '-', '_', ' '], "").as_str() {
            "evt3" | "evt30" => Self::Evt3,
            "evt2" | "evt20" => Self::Evt2,
            "evt21" => Self::Evt21,
            "evt21legacy" => Self::Evt21Legacy,
            "dat" => Self::Dat,
            "aedat4" => Self::Aedat4,
            "csv" => Self::Csv,
            "npy" => Self::Npy,
            _ => {
                return Err(Error::Setting(format!(
                    "`{text}` is no format of events; give evt3, evt2, evt21, evt21-legacy, dat, \
                     aedat4, csv or npy"
                )));
            }
        })
    }
}

/// What a header says about the data after it.
pub(super) struct Layout {
    pub(super) format: Format,
    pub(super) sensor: Option<SensorSize>,
    /// The offsets of the data.
    pub(super) start: usize,
    pub(super) end: Option<u64>,
    pub(super) framing: Framing,
    pub(super) decoder: Box<dyn Decoder>,
}

const HEAD: usize = 1 << 14;
const LONGEST_HEADER: usize = 1 << 20;

/// The start of a file, with all of its header.
pub(super) fn read_head(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD);
    input.take(HEAD as u64).read_to_end(&mut head)?;
    let length = match aedat::header_length(&head) {
        Some(length) => length.min(LONGEST_HEADER),
        None if prophesee::Header::parse(&head).length > HEAD / 2 => LONGEST_HEADER,
        None => 0,
    };
    input.take(length.saturating_sub(head.len()) as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// `None` if the content is not events, and a fault if it is but cannot be read.
pub(super) fn layout(
    head: &[u8],
    options: &ReadOptions,
    name: &str,
    warnings: &Warnings,
) -> Option<Result<Layout, Problem>> {
    let warn = |text: &str| warnings.push(format!("{name}: {text}"));
    let header = prophesee::Header::parse(head);
    let as_text = || text::layout(head, head.len() < HEAD, name, warnings).map(Ok);
    match options.format {
        None if head.starts_with(aedat::ANY_VERSION) => Some(aedat::layout(head, &warn)),
        Some(Format::Aedat4) => Some(aedat::layout(head, &warn)),
        None if head.starts_with(npy::MAGIC) => npy::layout(head, &warn).map(Ok),
        Some(Format::Npy) => npy::layout(head, &warn).map(Ok),
        // A table exported from a RAW file can keep its header.
        None if header.is_a_cameras(head) => {
            let is_text = head[header.length..].iter().all(|byte| (9..127).contains(byte));
            is_text.then(as_text).flatten().or_else(|| Some(header.layout(head, options)))
        }
        None | Some(Format::Csv) => as_text(),
        Some(_) => Some(header.layout(head, options)),
    }
}

/// Whether the file's content is events rather than frames. A folder or a pipe is not.
pub fn holds_events(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    path.is_file()
        && File::open(path).and_then(|mut file| read_head(&mut file)).is_ok_and(|head| {
            layout(&head, &ReadOptions::default(), "", &Warnings::default()).is_some()
        })
}
