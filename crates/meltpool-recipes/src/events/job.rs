use std::path::{Path, PathBuf};

use meltpool_core::Time;
use meltpool_core::nalgebra::Point2;
use meltpool_events::{AnalysisSettings, Roi, Sampling, ScannerOptics, Spot, TrackerSettings};
use meltpool_io::OutputFolder;
use meltpool_io::events::ReadOptions;

use super::Projection;
use super::model::WeldModel;
use crate::Error;

/// One recording, what is known about it, and where its results go.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The file of events.
    pub recording: PathBuf,
    /// The folder for the results.
    pub out: PathBuf,
    /// How to read the recording.
    pub reading: ReadOptions,
    /// The pixel that the laser hits. Without it there are no inner and outer counts.
    pub spot: Option<Point2<f64>>,
    /// The inner circle's, in pixels. By default the model's, or else [`Spot::RADIUS`].
    pub spot_radius: Option<f64>,
    /// The length of the windows that get a verdict. By default the model's, or else 10 ms.
    pub window: Option<Time>,
    /// The steps of the event rate.
    pub sampling: Sampling,
    /// What counts as a spatter.
    pub tracker: TrackerSettings,
    /// Projections to write for each step of the event rate.
    pub per_step: Vec<Projection>,
    /// A file from `train events`, or `simulated`.
    pub model: Option<PathBuf>,
    /// The scanner's log, with `time_s`, `x_mm` and `y_mm`. It places each window on the seam.
    pub scanner: Option<PathBuf>,
    /// The camera's time at the log's time zero. By default, that of the first rising trigger.
    pub scanner_start: Option<Time>,
    /// The trigger input to look at. By default, any.
    pub trigger_channel: Option<u8>,
    /// With the scanner and the spot, puts events and spatters on the workpiece.
    pub optics: Option<ScannerOptics>,
    /// Leaves out the events beyond this region.
    pub roi: Option<Roi>,
    /// Leaves out those of hot pixels, which a first pass over the recording finds.
    pub hot_pixels: bool,
    /// Leaves out those that no neighbouring pixel preceded within this time.
    pub denoise: Option<Time>,
}

impl Job {
    pub(super) fn analysis(&self, model: Option<&WeldModel>) -> AnalysisSettings {
        let radius = self.spot_radius.or_else(|| model?.spot_radius()).unwrap_or(Spot::RADIUS);
        let window = self.window.or_else(|| model?.window_length());
        AnalysisSettings {
            spot: self.spot.map(|centre| Spot { centre, radius }),
            sampling: self.sampling,
            window: window.unwrap_or(AnalysisSettings::default().window),
            tracker: self.tracker,
        }
    }

    pub(super) fn is_filtered(&self) -> bool {
        self.roi.is_some() || self.hot_pixels || self.denoise.is_some()
    }

    pub(super) fn open_out(&self) -> Result<OutputFolder, Error> {
        let inputs = [Some(&self.recording), self.scanner.as_ref(), self.model.as_ref()];
        let inputs: Vec<&Path> = inputs.into_iter().flatten().map(PathBuf::as_path).collect();
        Ok(OutputFolder::open(&self.out, &inputs)?)
    }
}
