//! How a model classes welds that it has not seen.

use std::fmt;
use std::path::Path;

use meltpool_core::{Progress, Warning};
use meltpool_events::DecisionTree;
use meltpool_metrics::ConfusionMatrix;
use serde::Serialize;

use super::LabelledWelds;
use super::model::WeldModel;
use super::welds::LabelledWeld;
use crate::Error;

/// A model's answers to welds that it had not seen.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WeldScores {
    /// Its rules for a whole weld, unless it is a CNN.
    #[serde(skip)]
    pub tree: Option<DecisionTree>,
    /// The classes, in the order of the matrices.
    pub labels: Vec<String>,
    /// The welds, by true and predicted class.
    pub welds: ConfusionMatrix,
    /// Their windows, likewise. It is empty if the model does not judge windows.
    pub windows: ConfusionMatrix,
    /// The mean recall of the classes among the welds.
    pub balanced_accuracy: Option<f64>,
    /// What guessing would score.
    pub chance: f64,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

impl WeldScores {
    pub(super) fn new(
        model: &WeldModel,
        welds: ConfusionMatrix,
        windows: Option<ConfusionMatrix>,
        warnings: Vec<Warning>,
    ) -> Self {
        Self {
            tree: model.tree().cloned(),
            labels: model.labels().to_vec(),
            balanced_accuracy: welds.balanced_accuracy(),
            chance: 1.0 / welds.classes() as f64,
            windows: windows.unwrap_or_else(|| ConfusionMatrix::new(welds.classes())),
            welds,
            warnings,
        }
    }
}

/// The rules for a whole weld, then the scores.
impl fmt::Display for WeldScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tree.iter().try_for_each(|tree| write!(f, "{tree}"))?;
        for (name, scores) in [("welds", &self.welds), ("windows", &self.windows)] {
            if let Some(accuracy) = scores.balanced_accuracy() {
                let count = scores.total();
                let chance = self.chance;
                write!(
                    f,
                    "\nBalanced accuracy on {count} held-out {name}: {accuracy:.3}; guessing gives {chance:.3}"
                )?;
            }
        }
        Ok(())
    }
}

/// Scores `model`, which is a file from `train events` or `simulated`, on all of `welds`.
///
/// # Errors
/// If a file cannot be used. [`Error::Mismatch`] if the model has other classes, or was trained with
/// other windows or another spot.
pub fn score(
    model: &Path,
    welds: &LabelledWelds,
    progress: &mut dyn FnMut(&Progress),
) -> Result<WeldScores, Error> {
    let model = WeldModel::load(model)?;
    let measured = welds.measure(model.projection(), progress)?;
    if model.labels() != measured.labels {
        let own = model.labels().join(", ");
        let given = measured.labels.join(", ");
        return Err(Error::Mismatch(format!("the model's classes are {own}, not {given}")));
    }
    model.check(&measured.settings)?;
    let windows = measured.welds.iter().flat_map(|weld| &weld.windows);
    let windows = model.window_tree().map(|tree| tree.score(windows)).transpose()?;
    let welds = confusion(&model, &measured.welds)?;
    Ok(WeldScores::new(&model, welds, windows, measured.warnings))
}

pub(super) fn confusion<'a>(
    model: &WeldModel,
    welds: impl IntoIterator<Item = &'a LabelledWeld>,
) -> Result<ConfusionMatrix, Error> {
    let mut confusion = ConfusionMatrix::new(model.labels().len());
    for weld in welds {
        let shares = model.probabilities(&weld.whole.activity, weld.thumbnail.as_ref())?;
        confusion.record(weld.whole.class, shares.best());
    }
    Ok(confusion)
}
