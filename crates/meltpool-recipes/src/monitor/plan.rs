//! A job with its inputs open: all that is settled before the first frame.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use meltpool_core::Warnings;
use meltpool_monitor::{BoxedReadings, Calibration, Monitor, MonitorBuilder, Reference, Rig};
use serde_json::Value;

use super::Job;
use super::input::InputInfo;
use super::inputs::Inputs;
use super::read_ahead::ReadAhead;
use crate::Error;

pub(super) struct Plan<'a> {
    pub(super) job: &'a Job,
    pub(super) inputs: Inputs,
    references: Vec<Reference>,
    /// The rows that the job selects, if it does.
    selected: Option<Range<usize>>,
    pub(super) calibration: Option<Calibration>,
    /// Files that must not be written over.
    pub(super) files: Vec<PathBuf>,
    pub(super) warnings: Warnings,
}

impl<'a> Plan<'a> {
    pub(super) fn new(job: &'a Job) -> Result<Self, Error> {
        let inputs = Inputs::open(job)?;
        let tables = [&job.thermal_times, &job.visible_times, &job.reading.calibration, &job.log];
        let files = inputs.infos().map(|info| &info.path).chain(tables).chain([&job.rig_file]);
        let mut plan = Self {
            job,
            files: files
                .flatten()
                .chain(job.stages.named().map(|(_, path)| path))
                .cloned()
                .collect(),
            inputs,
            references: Vec::new(),
            selected: None,
            calibration: None,
            warnings: Warnings::default(),
        };
        plan.selected = job.frames.map(|frames| frames.within(plan.frames())).transpose()?;
        job.references.iter().try_for_each(|path| plan.add_reference(path))?;
        Ok(plan)
    }

    fn add_reference(&mut self, given: &Path) -> Result<(), Error> {
        let path = if given.is_dir() { given.join("summary.json") } else { given.to_owned() };
        let text = fs::read_to_string(&path).map_err(Error::at(&path))?;
        let reference =
            Reference::from_summary(&text).map_err(|cause| Error::content(&path, cause))?;
        let whole = path.canonicalize().map_err(Error::at(&path))?;
        let named =
            if whole.ends_with("summary.json") { whole.parent().unwrap_or(&whole) } else { &whole };
        let name = named.file_name().unwrap_or_default().to_string_lossy();

        let summary: Value = serde_json::from_str(&text).unwrap_or_default();
        let emissivity = self.inputs.thermal_info().and_then(|info| info.emissivity);
        let segmenter = self.job.stages.segmenter.as_deref().map(super::stages::model_name);
        if summary["emissivity"].as_f64().map(|theirs| theirs as f32) != emissivity {
            self.warnings.push(format!("the reference {name} was read with another emissivity"));
        }
        if summary["models"]["segmenter"].as_str() != segmenter.as_deref() {
            self.warnings.push(format!("the reference {name} was outlined by another model"));
        }
        if summary["verdict"] == "alarm" {
            self.warnings.push(format!("the reference {name} raised alarms itself"));
        }
        self.references.push(reference.named(name));
        self.files.push(path);
        Ok(())
    }

    /// How many rows there will be, about.
    pub(super) fn frames(&self) -> Option<usize> {
        let all = self.inputs.infos().filter_map(|info| info.coverage.frames).max()?;
        Some(self.selected.as_ref().map_or(all, Range::len))
    }

    /// The numbers of the rows to measure.
    pub(super) fn rows(&self) -> Range<usize> {
        let rows = self.selected.clone().unwrap_or_default();
        // Two cameras may give more rows than either has frames.
        let has_end = self.job.frames.is_some_and(|frames| frames.end.is_some());
        if has_end { rows } else { rows.start..usize::MAX }
    }

    /// What the inputs warn of, and the plan itself.
    pub(super) fn warning_lists(&self) -> impl Iterator<Item = &Warnings> {
        self.inputs.infos().map(|info| &info.warnings).chain([&self.warnings])
    }

    /// Whether frames come as they are taken, and only once.
    pub(super) fn is_live(&self) -> bool {
        self.inputs.infos().any(|info| info.is_live)
    }

    /// Lines two cameras up. Where one is live, the rig must say how.
    pub(super) fn calibrate(&mut self) -> Result<(), Error> {
        let Inputs { thermal: Some(thermal), visible: Some(visible), rig, .. } = &self.inputs
        else {
            return Ok(());
        };
        let mut calibration = Calibration::new(rig)?;
        if !self.is_live() {
            check_rates(&thermal.info, &visible.info, &self.job.rig)?;
            calibration.find_clock(rig, thermal.reopen()?, visible.reopen()?)?;
            calibration.find_map(rig, thermal.reopen()?, visible.reopen()?)?;
        }
        self.warnings.extend(calibration.warnings(rig));
        self.calibration = Some(calibration);
        Ok(())
    }

    /// Starts the run itself. Frames that have no thread to read them are read and measured on
    /// one, while they are in its cache, and judged on the caller's.
    pub(super) fn start_run(&mut self) -> Result<BoxedReadings, Error> {
        /// Waking a thread takes longer than measuring a small frame.
        const GATHERING: Duration = Duration::from_micros(500);
        let stop = &self.job.stop;
        let readings = self.start(stop)?;
        if self.inputs.infos().any(|info| info.reads_ahead) || self.is_live() {
            return Ok(readings);
        }
        Ok(readings.measuring_through(|measured| ReadAhead::new(measured, GATHERING, stop.clone())))
    }

    /// Starts the monitor on the first frames. They end early once `stop` is set.
    pub(super) fn start(&mut self, stop: &Arc<AtomicBool>) -> Result<BoxedReadings, Error> {
        let mut monitor = Monitor::builder(self.inputs.rig.clone());
        monitor = self.job.stages.load(monitor, self.job.has_thermal(), self.job.has_visible())?;
        monitor = self.references.iter().cloned().fold(monitor, MonitorBuilder::with_reference);
        monitor = self.job.columns.iter().cloned().fold(monitor, MonitorBuilder::with_column);
        if let Some(log) = &self.inputs.log {
            monitor = monitor.with_log(log.read()?);
        }
        monitor = monitor.with_frames(self.rows());
        if self.is_live() {
            monitor = monitor.live();
        }
        Ok(match (&mut self.inputs.thermal, &mut self.inputs.visible) {
            (Some(thermal), Some(visible)) => {
                let calibration = self.calibration.clone().unwrap_or_default();
                monitor.both(thermal.stream(stop)?, visible.stream(stop)?, calibration)?.boxed()
            }
            _ if self.job.save_pairs.is_some() => {
                return Err(Error::Setting("the `save_pairs` setting needs two cameras".into()));
            }
            (None, _) if self.job.maps => {
                return Err(Error::Setting("the `maps` setting needs a thermal camera".into()));
            }
            (Some(thermal), None) => monitor.thermal(thermal.stream(stop)?)?.boxed(),
            (None, Some(visible)) => monitor.visible(visible.stream(stop)?)?.boxed(),
            (None, None) => {
                return Err(Error::Setting(
                    "give a thermal recording, a visible one, or both".into(),
                ));
            }
        })
    }
}

/// Refuses rates that cannot both be right, such as one rate given for two unlike cameras.
fn check_rates(thermal: &InputInfo, visible: &InputInfo, rig: &Rig) -> Result<(), Error> {
    let (Some(heat), Some(light)) = (thermal.coverage.frames, visible.coverage.frames) else {
        return Ok(());
    };
    let are_unlike = heat.max(light) as f64 > 1.5 * heat.min(light) as f64;
    let share_a_rate = rig.thermal.fps.is_some() && rig.thermal.fps == rig.visible.fps;
    let can_match = match (thermal.coverage.is_timed, visible.coverage.is_timed) {
        (true, true) => !(share_a_rate && are_unlike) || rig.alignment.clock_offset.is_some(),
        (false, false) => heat == light,
        _ => false,
    };
    if can_match {
        return Ok(());
    }
    Err(Error::Mismatch(format!(
        "the thermal recording has {heat} frames and the visible one {light}, and their times cannot be matched; give each its rate with the `thermal_fps` setting and the `visible_fps` setting, or, if they do share one, give the `clock_offset` setting"
    )))
}
