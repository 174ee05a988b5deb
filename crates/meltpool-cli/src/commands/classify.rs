use std::path::PathBuf;

use anyhow::Result;
use meltpool::Warnings;
use meltpool::models::Device;
use meltpool::models::classifier::{Architecture, Augmentation, ImageClassifier, Settings};
use meltpool::recipes::defects::{self, Line};
use meltpool::view::Source;

use crate::console;
use crate::reading::Reading;
use crate::training::TrainingArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A recording: an image, a file of frames, or a folder of them
    #[arg(value_name = "REC")]
    recording: PathBuf,
    /// A model from `train classifier`, or `simulated` for the bundled one
    #[arg(long)]
    model: PathBuf,
    /// Also write an HTML report, with the probabilities over time and feature maps
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Where the model runs
    #[arg(long, default_value_t)]
    device: Device,
    /// Print a JSON line for each frame, with every class's probability
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn run(args: Args) -> Result<()> {
    let classifier = ImageClassifier::load(&args.model, args.device)?;
    let report = args.report.as_deref();
    report.map(|report| meltpool::io::check_not_input(report, &[&args.model])).transpose()?;
    let mut show =
        |line: &Line| Ok(if args.json { console::json(line) } else { console::print(line) }?);
    console::warn(defects::classify(
        &args.recording,
        &args.reading.options(),
        &classifier,
        report,
        &mut show,
    )?);
    Ok(())
}

#[derive(clap::Args)]
pub(crate) struct TrainArgs {
    /// A folder with a folder of images for each class. Folders within those are runs
    #[arg(value_name = "DIR", required_unless_present = "simulated")]
    classes: Option<PathBuf>,
    /// Train on this many simulated CO₂ welds of each class instead
    #[arg(long, value_name = "N", conflicts_with = "classes")]
    simulated: Option<usize>,
    /// The network: cnn-lstm, cnn, cnn-3 or lstm
    #[arg(long, default_value_t)]
    architecture: Architecture,
    /// The side that images are resized to [default: 64, or their own if they are smaller]
    #[arg(long, value_name = "PIXELS")]
    size: Option<usize>,
    /// The share of each class that is scored before it is trained on
    #[arg(long, value_name = "SHARE", default_value_t = Settings::default().held_out)]
    held_out: f64,
    /// Also train on mirror images; right unless a class depends on left and right
    #[arg(long)]
    mirror: bool,
    /// Do not move or relight the images; for classes that differ by little but place, size or brightness
    #[arg(long)]
    no_augmentation: bool,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn train(args: TrainArgs) -> Result<()> {
    let mut augmentation = Augmentation { mirror: args.mirror, ..Augmentation::default() };
    if args.no_augmentation {
        augmentation.share = 0.0;
    }
    let settings =
        Settings { architecture: args.architecture, augmentation, held_out: args.held_out };
    let mut matrix = None;
    args.training.run(args.classes.as_slice(), |training, progress| {
        let warnings = Warnings::default();
        let (dataset, source) = match &args.classes {
            Some(root) => (
                defects::read_classes(root, args.size, &args.reading.options(), &warnings),
                Source::Recorded,
            ),
            None => (
                defects::training_welds(args.simulated.unwrap_or(0), args.size.unwrap_or(64)),
                Source::Simulated,
            ),
        };
        // Now, since they may explain an error that follows, or be worth stopping for.
        console::warn(warnings.to_vec());
        let (outcome, scored) =
            defects::train(&dataset?, source, &settings, &args.training.out, training, progress)?;
        matrix = Some(scored).filter(|scored| scored.model.total() > 0);
        Ok(outcome)
    })?;
    if let Some(matrix) = matrix {
        if args.training.json {
            console::note(matrix);
        } else {
            console::print(matrix)?;
        }
        console::note(format_args!("the report is {}.report.html", args.training.out.display()));
    }
    Ok(())
}

pub(super) fn demo(args: &super::demo::Args) -> Result<()> {
    let scored = defects::demo(args.seed, &args.out)?;
    console::print(format_args!("{} frames of simulated CO₂ welds", scored.model.total()))?;
    scored.scores().iter().try_for_each(|score| console::print(format_args!("  {score}")))?;
    console::print(scored)?;
    console::note(format_args!("wrote {}", args.out.join("report.html").display()));
    Ok(())
}
