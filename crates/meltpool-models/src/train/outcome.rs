use std::fmt::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::settings::checkpoint_beside;
use crate::{Error, file};

/// Where training stands, after each step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The stage, such as `training` or `fine-tuning`.
    pub stage: &'static str,
    /// Steps taken in this stage.
    pub step: u64,
    /// How much of the whole budget is spent, from 0 to 1.
    pub fraction: f64,
    /// The mean training loss since the last validation.
    pub loss: f32,
    /// This stage's lowest validation loss so far, if it has validation data.
    pub best: Option<f32>,
    /// Whether earlier steps came from a checkpoint.
    pub resumed: bool,
}

/// The losses at one moment of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// The stage.
    pub stage: String,
    /// Steps taken in the stage.
    pub step: u64,
    /// Seconds spent in the stage.
    pub seconds: f64,
    /// The mean training loss since the last point. Step 0 has none.
    pub training: Option<f32>,
    /// The validation loss, if the stage has validation data.
    pub validation: Option<f32>,
}

/// The loss curves of every stage, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Curves(pub Vec<CurvePoint>);

impl Curves {
    /// A header, then a row for each point.
    pub fn to_csv(&self) -> String {
        let cell = |loss: Option<f32>| loss.map(|loss| loss.to_string()).unwrap_or_default();
        let mut text = String::from("stage,step,seconds,training_loss,validation_loss\n");
        for CurvePoint { stage, step, seconds, training, validation } in &self.0 {
            let (training, validation) = (cell(*training), cell(*validation));
            writeln!(text, "{stage},{step},{seconds:.2},{training},{validation}")
                .expect("strings take any text");
        }
        text
    }
}

/// One measure of a model on data that it was not fitted to, beside the classical stage's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// What is measured, with its unit, such as `PSNR (dB)`.
    pub measure: String,
    /// The model's value.
    pub model: f64,
    /// The classical stage, such as `linear blend`.
    pub baseline_name: String,
    /// The classical stage's value on the same data.
    pub baseline: f64,
}

impl Score {
    /// A score from its fields, in their order.
    pub fn new(measure: &str, model: f64, baseline_name: &str, baseline: f64) -> Self {
        Self { measure: measure.into(), model, baseline_name: baseline_name.into(), baseline }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { measure, model, baseline_name, baseline } = self;
        let digits = if model.abs().max(baseline.abs()) < 10.0 { 4 } else { 2 };
        write!(f, "{measure}: model {model:.digits$}, {baseline_name} {baseline:.digits$}")
    }
}

/// What a finished training has to say.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Outcome {
    /// The data that the scores are of, such as `the last 90 frames`.
    pub held_out: String,
    /// The model beside the classical stage.
    pub scores: Vec<Score>,
    /// What the user should know.
    pub warnings: Vec<meltpool_core::Warning>,
    /// The loss curves.
    #[serde(skip)]
    pub curves: Curves,
}

impl Outcome {
    /// Once `model` is saved: writes the curves beside it, and removes the checkpoint that
    /// [`Training::beside`](super::Training::beside) put there. Returns the curves' path.
    pub fn save_beside(&self, model: &Path) -> Result<PathBuf, Error> {
        let (curves, checkpoint) =
            (model.with_added_extension("loss.csv"), checkpoint_beside(model));
        file::write(&curves, self.curves.to_csv().as_bytes())?;
        match fs::remove_file(&checkpoint) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::at(checkpoint)(cause))
            }
            _ => Ok(curves),
        }
    }
}
