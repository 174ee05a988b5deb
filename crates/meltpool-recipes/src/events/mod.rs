//! Event cameras: from a recording to rates, projections, spatter and a verdict on the weld.
//!
//! ```no_run
//! use meltpool_recipes::events::{Job, run};
//!
//! let spot = Some([640.0, 360.0].into());
//! let job = Job { recording: "weld.raw".into(), out: "results".into(), spot, ..Job::default() };
//! println!("{}", run(&job, &mut |_| {})?);
//! # Ok::<(), meltpool_recipes::Error>(())
//! ```

mod input;
mod job;
mod model;
#[cfg(feature = "train")]
mod network;
mod project;
mod report;
mod run;
mod score;
mod spans;
mod steps;
mod summary;
mod survey;
mod tables;
mod train;
mod welds;

pub use job::Job;
#[cfg(feature = "train")]
pub(crate) use network::train_network;
pub use project::{Projection, project};
pub use run::run;
pub use score::{WeldScores, score};
pub use summary::WeldSummary;
pub use train::train;
pub use welds::LabelledWelds;
