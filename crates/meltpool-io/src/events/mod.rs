//! Event camera recordings: EVT3, EVT2, EVT2.1, DAT, AEDAT4, CSV and NPY.
//!
//! The format is told from the content. An [`EventReader`] is an iterator of batches, and its
//! memory does not grow with the file. Events come in the order and with the times recorded.
//!
//! ```no_run
//! # fn main() -> Result<(), meltpool_io::Error> {
//! for batch in meltpool_io::events::open("weld.raw")? {
//!     let brighter = batch?.events.iter().filter(|event| event.is_on()).count();
//! }
//! # Ok(()) }
//! ```

mod aedat;
mod clock;
mod columns;
mod dat;
mod decoder;
mod detect;
mod evt2;
mod evt3;
mod evt3_encoder;
mod flatbuffer;
mod npy;
mod prophesee;
mod reader;
mod scanner;
mod source;
mod summary;
mod text;
#[cfg(target_arch = "x86_64")]
mod wide;
mod writer;

pub use detect::{Format, holds_events};
pub use reader::{Batch, EventReader, ReadOptions, open, open_sized, open_with};
pub use scanner::read_scanner_path;
pub use summary::Summary;
pub use writer::{EventWriter, convert, save_image};
