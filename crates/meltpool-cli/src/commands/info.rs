use std::path::PathBuf;

use anyhow::Result;
use meltpool::recipes::files;

use crate::console;
use crate::reading::{AnyReading, frame_progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file of frames or events, a folder of frames, or `-` for raw frames on standard input
    #[arg(value_name = "REC")]
    recording: PathBuf,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: AnyReading,
}

pub(super) fn run(args: Args) -> Result<()> {
    let (description, warnings) =
        files::describe(&args.recording, &args.reading.options(), frame_progress())?;
    console::warn(warnings);
    Ok(if args.json { console::json(&description) } else { console::print(description) }?)
}
