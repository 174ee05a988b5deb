//! Trains any of the networks on files, and scores it beside the classical stage.

use std::path::PathBuf;

use meltpool_core::{Progress, Warnings};
use meltpool_io::OpenOptions;
use meltpool_models::cae::{self, Framing};
use meltpool_models::classifier::ClassifierSettings;
use meltpool_models::train::{Outcome, Training};

use crate::defects::{self, LabelledImages, Scorecard};
use crate::fusion::{self, Scaling};
use crate::segmentation::Job::{Outlined, OutlinedPairs};
use crate::temperature::{self, PairedRuns};
use crate::training_run::TrainingRun;
use crate::{Error, interpolation, segmentation};

/// A model to train.
#[derive(Clone, Debug)]
pub struct Job {
    /// Which network, and what it learns from.
    pub task: TrainingTask,
    /// For how long, and where. The checkpoint is always `OUT.checkpoint`.
    pub training: Training,
    /// The model's file.
    pub out: PathBuf,
}

/// A network, and what it learns from.
#[derive(Clone, Debug)]
pub enum TrainingTask {
    /// The U-Net that finds the pool. With one outline it is not scored.
    Segmenter(segmentation::Job),
    /// MTVFI, which raises a frame rate.
    Interpolator {
        /// From the camera that the model is for.
        recordings: Vec<PathBuf>,
        /// To learn from first, such as a fast visible camera's.
        pretraining: Vec<PathBuf>,
        /// A model to go on from.
        start: Option<PathBuf>,
        /// How to read `recordings`. Those for pre-training are read with the defaults.
        reading: OpenOptions,
    },
    /// SwinFusion, which joins two cameras' frames.
    Fuser {
        /// Folders of pairs, as [`fusion::score`] takes; or a thermal and a visible recording.
        paths: Vec<PathBuf>,
        /// How many visible frames there are to each thermal one. Above 1, a second stage learns
        /// from the pairs with interpolated thermal frames too.
        factor: usize,
        /// The MTVFI model that makes those frames, in place of the linear blend.
        interpolator: Option<PathBuf>,
        /// Usually [`EDGE_WEIGHT`](meltpool_models::swinfusion::EDGE_WEIGHT).
        edge_weight: f32,
        /// A model, or a checkpoint of the authors', to go on from.
        start: Option<PathBuf>,
        /// How to read and scale the frames.
        scaling: Scaling,
    },
    /// The 3D-CAE, which estimates temperature. If the cameras are registered pixel for pixel, the
    /// classical curve is fitted too, and saved as `OUT.curve.json`.
    Temperature {
        /// The frames.
        runs: PairedRuns,
        /// With `None`, [`Framing::choose`] decides.
        framing: Option<Framing>,
        /// Use the level of deposition in `settings` as it is. Otherwise it is lowered to 80 % of
        /// the hotter frames' peak where that is less, for metals that melt cooler than steel.
        exact_deposition: bool,
        /// The loss, and the rest.
        settings: cae::Settings,
    },
    /// A classifier of defects.
    Classifier {
        /// The images.
        images: LabelledImages,
        /// The side that they are shrunk to, as in [`LabelledImages::read`].
        side: Option<usize>,
        /// The network, and the rest.
        settings: ClassifierSettings,
    },
    /// The LSTMs that turn laser dots into a surface. They learn from ray-traced pools.
    #[cfg(all(feature = "surface", feature = "sim"))]
    Surface {
        /// The rig file. Without one the rig is the default.
        rig: Option<PathBuf>,
    },
    /// A CNN that classes welds by their events. Trees need no Burn: see [`crate::events::train`].
    #[cfg(feature = "events")]
    Events {
        /// What it learns from.
        welds: crate::events::LabelledWelds,
        /// What it reads of each weld.
        projection: crate::events::Projection,
    },
}

/// What [`run`] found, and what it wrote beside the model.
#[derive(Debug)]
#[non_exhaustive]
pub struct TrainingSummary {
    /// The scores on held-out data, from before the model learned from those too; and the warnings.
    pub outcome: Outcome,
    /// A classifier's answers to its held-out images.
    pub scorecard: Option<Scorecard>,
    /// `OUT.loss.csv`.
    pub curves: PathBuf,
    /// `OUT.report.html`, of a segmenter or a classifier.
    pub report: Option<PathBuf>,
}

/// Trains and saves the model. If it is killed, the same job goes on from its checkpoint.
///
/// `warnings` grows as the work goes on, since a file that is left out may be worth stopping for,
/// or may explain an error that follows.
///
/// ```no_run
/// use meltpool_recipes::training::{Job, TrainingTask, run};
///
/// let task = TrainingTask::Surface { rig: Some("rig.toml".into()) };
/// let job = Job { task, training: Default::default(), out: "surface.model".into() };
/// for score in run(&job, &Default::default(), &mut |_| ())?.outcome.scores {
///     println!("{score}");
/// }
/// # Ok::<(), meltpool_recipes::Error>(())
/// ```
///
/// # Errors
/// Before training starts, if an input cannot be used, or `out` is an input or cannot be written.
/// [`Error::Models`] if the training fails.
pub fn run(
    job: &Job,
    warnings: &Warnings,
    progress: &mut dyn FnMut(&Progress),
) -> Result<TrainingSummary, Error> {
    let training = &job.training.clone().beside(&job.out, &job.task.inputs())?;
    let mut run = TrainingRun { out: &job.out, training, warnings, progress, report: None };
    let mut scorecard = None;
    let mut outcome = match &job.task {
        TrainingTask::Segmenter(images) => segmentation::train(images, &mut run)?,
        TrainingTask::Interpolator { recordings, pretraining, start, reading } => {
            interpolation::train(recordings, pretraining, start.as_deref(), reading, &mut run)?
        }
        TrainingTask::Fuser { paths, factor, interpolator, edge_weight, start, scaling } => {
            let start = start.as_deref();
            let interpolator = interpolator.as_deref();
            fusion::train(paths, *factor, interpolator, *edge_weight, start, scaling, &mut run)?
        }
        TrainingTask::Temperature { runs, framing, exact_deposition, settings } => {
            temperature::train(runs, *framing, *exact_deposition, *settings, &mut run)?
        }
        TrainingTask::Classifier { images, side, settings } => {
            let (outcome, card) = defects::train(images, *side, settings, &mut run)?;
            scorecard = card;
            outcome
        }
        #[cfg(all(feature = "surface", feature = "sim"))]
        TrainingTask::Surface { rig } => crate::surface::train(rig.as_deref(), &mut run)?,
        #[cfg(feature = "events")]
        TrainingTask::Events { welds, projection } => {
            crate::events::train_network(welds, *projection, &mut run)?
        }
    };
    warnings.extend(outcome.warnings);
    outcome.warnings = warnings.to_vec();
    let curves = outcome.save_beside(&job.out)?;
    Ok(TrainingSummary { outcome, scorecard, curves, report: run.report })
}

impl TrainingTask {
    /// The files that it names. Those within folders are checked as they are found.
    fn inputs(&self) -> Vec<&PathBuf> {
        match self {
            Self::Segmenter(Outlined { folders, .. }) => folders.iter().collect(),
            Self::Segmenter(OutlinedPairs { folders, fuser, .. }) => {
                folders.iter().chain(fuser).collect()
            }
            Self::Interpolator { recordings, pretraining, start, .. } => {
                recordings.iter().chain(pretraining).chain(start).collect()
            }
            Self::Fuser { paths, interpolator, start, .. } => {
                paths.iter().chain(interpolator).chain(start).collect()
            }
            Self::Temperature { runs: PairedRuns::Recordings { visible, thermal, .. }, .. } => {
                visible.iter().chain(thermal).collect()
            }
            #[cfg(all(feature = "surface", feature = "sim"))]
            Self::Surface { rig } => rig.iter().collect(),
            _ => Vec::new(),
        }
    }
}
