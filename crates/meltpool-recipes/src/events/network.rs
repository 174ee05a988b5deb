//! The convolutional network on one projection of each weld.

use meltpool_events::Feature;
use meltpool_geometry::RandomAffine;
use meltpool_io::check_not_input;
use meltpool_models::classifier::{self, Architecture, Augmentation, ClassifierSettings, Dataset};
use meltpool_models::train::{Outcome, Score};

use super::model::WeldModel;
use super::score::confusion;
use super::survey::THUMBNAIL;
use super::train::{Level, grow};
use super::{LabelledWelds, Projection};
use crate::Error;
use crate::training_run::TrainingRun;

/// Trains a network on four fifths of the welds, and scores it on the rest beside a tree.
pub(crate) fn train_network(
    welds: &LabelledWelds,
    projection: Projection,
    run: &mut TrainingRun,
) -> Result<Outcome, Error> {
    let training = run.training;
    let welds = &welds.measure(Some(projection), run.progress)?;
    check_not_input(run.out, &welds.files())?;
    let split = welds.split(training.seed);
    let tree = grow(welds, Feature::ALL, Level::Weld, &split, training.seed)?;
    let mut dataset = Dataset::new(&welds.labels, THUMBNAIL)?;
    for (index, weld) in split.training.iter().chain(&split.validation).enumerate() {
        let thumbnail = weld.thumbnail.as_ref().expect("the welds were measured for a network");
        dataset.add(thumbnail.view(), weld.whole.class, index)?;
    }
    let view = RandomAffine { zoom: 0.0, ..RandomAffine::default() };
    let augmentation = Augmentation { share: 0.8, view, light: 0.0, mirror: true, flip: true };
    let settings =
        ClassifierSettings { architecture: Architecture::Cnn, augmentation, held_out: 0.0 };
    let trained = classifier::train(&dataset, &settings, training, run.progress)?;
    let model = WeldModel::of_network(trained.classifier, projection);
    model.save(run.out, &welds.files())?;

    let ours = confusion(&model, split.test.iter().copied())?.balanced_accuracy();
    let scores = ours.zip(tree.score(Level::Weld.examples(&split.test))?.balanced_accuracy());
    let score = |(ours, tree)| Score::new("balanced accuracy", ours, "decision tree", tree);
    Ok(Outcome {
        held_out: format!("{} of {} welds", split.test.len(), welds.welds.len()),
        scores: scores.map(score).into_iter().collect(),
        warnings: welds.warnings.clone(),
        curves: trained.curves,
    })
}
