//! The two decision trees: one for whole welds, and one for their windows.

use std::path::Path;

use meltpool_core::{Progress, Warning};
use meltpool_events::{DecisionTree, Feature, LabelledActivity};

use super::model::WeldModel;
use super::welds::{LabelledWeld, MeasuredWelds, Split};
use super::{LabelledWelds, WeldScores};
use crate::Error;

/// The most examples of one class that a tree is grown on.
const MOST_EXAMPLES: usize = 2000;

/// Grows a tree for whole welds and one for windows, each on `features`, and scores them on a fifth
/// of the welds. The trees that it saves as `out` are grown again with those welds added.
///
/// # Errors
/// If a file cannot be used, if spans have no recording or miss it, if the welds have none of
/// `features`, or if `out` is an input or cannot be written.
pub fn train(
    welds: &LabelledWelds,
    features: &[Feature],
    seed: u64,
    out: &Path,
    progress: &mut dyn FnMut(&Progress),
) -> Result<WeldScores, Error> {
    let welds = &welds.measure(None, progress)?;
    let split = welds.split(seed);
    let with_test = Split {
        training: [&split.training[..], &split.test].concat(),
        validation: split.validation.clone(),
        test: Vec::new(),
    };
    let keep = |level| grow(welds, features, level, &with_test, seed);
    let test =
        |level| grow(welds, features, level, &split, seed)?.score(level.examples(&split.test));
    let weld_scores = test(Level::Weld)?;

    let mut warnings = welds.warnings.clone();
    let mut judges_windows = true;
    for (class, label) in welds.labels.iter().enumerate() {
        if weld_scores.recall(class).is_none() {
            let text = format!("`{label}` has too few welds to be scored; it needs three");
            warnings.push(Warning(text));
        }
        // A tree that never saw a class would give its windows to the others.
        if !Level::Window.examples(&split.training).any(|window| window.class == class) {
            let text =
                format!("the model will not judge windows: `{label}` has none to learn from");
            warnings.push(Warning(text));
            judges_windows = false;
        }
    }
    let window_tree = judges_windows.then(|| keep(Level::Window)).transpose()?;
    let window_scores = judges_windows.then(|| test(Level::Window)).transpose()?;
    let weld_tree = keep(Level::Weld)?;
    let model = WeldModel::of_trees(weld_tree, window_tree, &welds.settings, welds.simulated);
    model.save(out, &welds.files())?;
    Ok(WeldScores::new(&model, weld_scores, window_scores, warnings))
}

/// What a tree judges.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Weld,
    Window,
}

impl Level {
    pub(super) fn examples<'a>(
        self,
        welds: &'a [&LabelledWeld],
    ) -> impl Iterator<Item = &'a LabelledActivity> {
        welds.iter().flat_map(move |weld| match self {
            Self::Weld => std::slice::from_ref(&weld.whole),
            Self::Window => &weld.windows[..],
        })
    }
}

/// A tree on those of `features` that the welds have.
pub(super) fn grow(
    welds: &MeasuredWelds,
    features: &[Feature],
    level: Level,
    split: &Split,
    seed: u64,
) -> Result<DecisionTree, meltpool_events::Error> {
    let is_known = |&feature: &Feature| {
        welds.welds.iter().all(|w| w.whole.activity.feature(feature).is_some())
    };
    let features: Vec<_> = features.iter().copied().filter(is_known).collect();
    let gather = |part: &[&LabelledWeld]| {
        let mut examples = Vec::new();
        for class in 0..welds.labels.len() {
            let own: Vec<_> = level.examples(part).filter(|one| one.class == class).collect();
            examples.extend(own.iter().step_by(own.len().div_ceil(MOST_EXAMPLES).max(1)).copied());
        }
        examples
    };
    let (training, validation) = (gather(&split.training), gather(&split.validation));
    DecisionTree::fit(&welds.labels, &features, &training, &validation, seed)
}
