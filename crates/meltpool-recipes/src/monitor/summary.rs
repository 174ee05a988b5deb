//! A whole run in a few numbers: `summary.json`.

use std::collections::BTreeMap;
use std::fmt;

use meltpool_core::TemperatureUnit;
use meltpool_geometry::Registration;
use meltpool_monitor::study::{AlarmScore, Oscillation, Probed};
use meltpool_monitor::{Judgement, Rig};
use serde::Serialize;

use super::log::{Joined, LogFile};
use super::plan::Plan;
use super::stages::model_name;
use super::study::StudyFindings;

/// The contents of `summary.json`. It reads as its [`Judgement`], and prints as the verdict.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The verdict and its grounds, with the inputs' warnings too.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// How many layers `layers.csv` has; 0 without that file.
    pub layers: usize,
    /// How well the alarms match the column that they were scored against.
    pub score: Option<AlarmScore>,
    /// The pool's main beat, if one stands out.
    pub oscillation: Option<Oscillation>,
    /// Each probe's peak and cooling time.
    pub probes: Vec<Probed>,
    /// The frames are not of a real process.
    pub simulated: bool,
    log: Option<Joined>,
    /// The unit that the thermal file was read in.
    pub unit: Option<TemperatureUnit>,
    /// The emissivity that it was read with, if it has one.
    pub emissivity: Option<f32>,
    /// The fit between the two cameras, if one was made.
    pub registration: Option<Registration>,
    /// The name of each learned stage's model, by its role.
    pub models: BTreeMap<&'static str, String>,
    /// The settings used, with what was found of how two cameras line up.
    pub rig: Rig,
}

impl Summary {
    pub(super) fn new(mut judgement: Judgement, findings: StudyFindings, plan: &Plan) -> Self {
        let Plan { job, inputs, calibration, .. } = plan;
        let StudyFindings { layers, score, oscillation, probes } = findings;
        let warnings = plan.warning_lists().flat_map(|list| list.to_vec());
        judgement.warnings.splice(..0, warnings.map(|warning| warning.0));
        Self {
            judgement,
            layers,
            score,
            oscillation,
            probes,
            simulated: job.simulated,
            log: inputs.log.as_ref().map(LogFile::joined),
            unit: inputs.thermal_info().and_then(|info| info.unit),
            emissivity: inputs.thermal_info().and_then(|info| info.emissivity),
            registration: calibration.as_ref().and_then(|found| found.registration),
            models: job.stages.named().map(|(role, path)| (role, model_name(path))).collect(),
            rig: calibration.iter().fold(job.rig.clone(), |rig, found| found.written_into(rig)),
        }
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary is plain data")
    }
}

impl std::ops::Deref for Summary {
    type Target = Judgement;

    fn deref(&self) -> &Judgement {
        &self.judgement
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.judgement.fmt(f)?;
        self.score.iter().try_for_each(|score| write!(f, " {score}"))
    }
}
