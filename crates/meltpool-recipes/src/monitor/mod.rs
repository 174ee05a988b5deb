//! The main job: recordings in; `pool.csv`, `summary.json` and `report.html` out.

mod alarms;
mod charts;
mod clips;
mod input;
mod inputs;
mod job;
mod json_lines;
mod log;
mod maps;
mod outlines;
mod output;
mod overrides;
mod pairs;
mod picture;
mod plan;
mod read_ahead;
mod record;
mod report;
mod stages;
mod stills;
mod study;
mod summary;
mod suspects;
mod table;
mod timing;
mod video;

use std::fs;
use std::path::Path;

use meltpool_io::OutputFolder;
use meltpool_monitor::Rig;

pub use job::{FrameSource, Job, Observer};
pub use overrides::Overrides;
#[cfg(feature = "models")]
pub(crate) use pairs::thermal_beside;
pub use stages::Stages;
pub use summary::Summary;
#[cfg(feature = "twin")]
pub(crate) use {inputs::thermal_options, report::tone};

use crate::Error;
use plan::Plan;

/// Reads a rig file.
///
/// # Errors
/// If it cannot be read, or holds a key or a value that a rig has not.
pub fn read_rig(path: &Path) -> Result<Rig, Error> {
    let text = fs::read_to_string(path).map_err(Error::at(path))?;
    text.parse().map_err(|cause| Error::content(path, cause))
}

/// Monitors the job's recordings. Two cameras are first lined up, as far as the rig leaves that open.
///
/// ```no_run
/// use meltpool_recipes::monitor::{Job, run};
///
/// let rig = meltpool_monitor::Rig::new(1400.0);
/// let job = Job { thermal: Some("run7.seq".into()), rig, out: "run7".into(), ..Job::default() };
/// println!("{}", run(&job, &mut ())?);
/// # Ok::<(), meltpool_recipes::Error>(())
/// ```
///
/// # Errors
/// If an input or a setting cannot be used, before any frame is measured. Later, if a frame cannot
/// be read or a result cannot be written: then [`Error::Unfinished`] says where the rows so far are.
pub fn run(job: &Job, observer: &mut dyn Observer) -> Result<Summary, Error> {
    let mut plan = Plan::new(job)?;
    let inputs: Vec<_> = plan.files.iter().map(|path| path.as_path()).collect();
    let folder = OutputFolder::open(&job.out, &inputs)?;
    plan.calibrate()?;
    record::record(plan, folder, observer)
}
