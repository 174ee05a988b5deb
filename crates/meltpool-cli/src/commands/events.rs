use std::path::PathBuf;

use anyhow::Result;
use meltpool::events::{AnalysisSettings, Feature, Roi, Sampling, ScannerOptics, Spot};
use meltpool::io::events::{EventFormat, ReadOptions};
use meltpool::recipes::events::{self as recipe, Job, LabelledWelds, Projection, WeldSummary};
use meltpool::recipes::training::TrainingTask;
use meltpool::{SensorSize, Time};

use crate::console;
use crate::training::TrainingArgs;
use crate::values::numbers;

const SCANNER: &str = "Scanner";
const FILTERS: &str = "Filters";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A RAW, DAT, AEDAT4, CSV, NPY, NPZ or HDF5 file of events
    file: PathBuf,
    /// The folder for the projections, the tables and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write only these projections: binary, density, first or last, with commas between
    #[arg(long, value_name = "WHICH", value_delimiter = ',', conflicts_with_all = ["model", "scanner"])]
    only: Vec<Projection>,
    /// A model from `train events`, or `simulated`
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    #[command(flatten)]
    analysis: AnalysisArgs,
    /// The step of the event rate
    #[arg(long, value_name = "MS", default_value = "1", value_parser = millis)]
    period: Time,
    /// Step the event rate by this many events instead
    #[arg(long, value_name = "N", conflicts_with = "period")]
    every_events: Option<usize>,
    /// Also write these projections for each step of the event rate, with commas between
    #[arg(long, value_name = "WHICH", value_delimiter = ',', conflicts_with = "only")]
    per_step: Vec<Projection>,
    /// Print the summary as one JSON line
    #[arg(long, conflicts_with = "only")]
    json: bool,

    /// The scanner's log: a table of time_s, x_mm and y_mm
    #[arg(long, value_name = "FILE", help_heading = SCANNER)]
    scanner: Option<PathBuf>,
    /// The camera's time at the log's time zero [default: the first rising trigger]
    #[arg(long, value_name = "SECONDS", help_heading = SCANNER, requires = "scanner")]
    #[arg(value_parser = finite, allow_negative_numbers = true)]
    scanner_start: Option<f64>,
    /// The camera's input that the scanner's trigger arrives on [default: any]
    #[arg(long, value_name = "N", help_heading = SCANNER, requires = "scanner")]
    #[arg(conflicts_with = "scanner_start")]
    trigger_channel: Option<u8>,
    /// The size of a pixel on the workpiece
    #[arg(long, value_name = "MM_PER_PX", help_heading = SCANNER)]
    scale: Option<f64>,
    /// The direction of rising columns, from the scanner's x towards its y
    #[arg(long, value_name = "DEGREES", help_heading = SCANNER, requires = "scale")]
    #[arg(default_value_t = 0.0, allow_negative_numbers = true)]
    rotation: f64,
    /// Rows run against the scanner's y
    #[arg(long, help_heading = SCANNER, requires = "scale")]
    mirror: bool,

    /// Keep only this region
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", help_heading = FILTERS, value_parser = numbers::<usize, 4>)]
    roi: Option<[usize; 4]>,
    /// Leave out pixels that fire by themselves
    #[arg(long, help_heading = FILTERS)]
    hot_pixels: bool,
    /// Leave out events that no neighbouring pixel preceded within this time
    #[arg(long, value_name = "MS", help_heading = FILTERS, value_parser = millis)]
    denoise: Option<Time>,
}

// What measuring a recording and training on it have to agree on.
#[derive(clap::Args)]
struct AnalysisArgs {
    /// The pixel that the laser hits. Without it there are no inner and outer rates
    #[arg(long, value_name = "X,Y", value_parser = numbers::<f64, 2>)]
    spot: Option<[f64; 2]>,
    /// The inner circle's radius [default: the model's, or 60]
    #[arg(long, value_name = "PIXELS", requires = "spot")]
    radius: Option<f64>,
    /// The length of the windows that get a verdict [default: the model's, or 10]
    #[arg(long, value_name = "MS", value_parser = millis)]
    window: Option<Time>,
    /// The sensor's size, for a file that does not state it
    #[arg(long, value_name = "WIDTHxHEIGHT")]
    sensor: Option<SensorSize>,
    /// The format of a file without a header, such as evt3
    #[arg(long)]
    format: Option<EventFormat>,
    /// HDF5 and NPZ: the array or group to read, where several hold events
    #[arg(long, value_name = "NAME")]
    dataset: Option<String>,
    /// Start a RAW file's times near zero, as Metavision does
    #[arg(long)]
    shift_time: bool,
}

impl AnalysisArgs {
    fn options(&self) -> ReadOptions {
        let Self { sensor, format, shift_time, .. } = *self;
        let dataset = self.dataset.clone();
        ReadOptions { sensor, format, dataset, shift_time, ..ReadOptions::default() }
    }

    /// For training, where there is no model to take the defaults from.
    fn settings(&self) -> AnalysisSettings {
        let usual = AnalysisSettings::default();
        let radius = self.radius.unwrap_or(Spot::RADIUS);
        let spot = self.spot.map(|centre| Spot { centre: centre.into(), radius });
        AnalysisSettings { spot, window: self.window.unwrap_or(usual.window), ..usual }
    }
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or("give a number")
}

fn millis(text: &str) -> Result<Time, &'static str> {
    finite(text).map(|ms| Time::from_secs(ms / 1000.0))
}

pub(super) fn run(args: Args) -> Result<()> {
    let job = Job {
        recording: args.file,
        out: args.out.clone(),
        reading: args.analysis.options(),
        spot: args.analysis.spot.map(Into::into),
        spot_radius: args.analysis.radius,
        window: args.analysis.window,
        sampling: args.every_events.map_or(Sampling::Period(args.period), Sampling::Count),
        per_step: args.per_step,
        model: args.model,
        scanner: args.scanner,
        scanner_start: args.scanner_start.map(Time::from_secs),
        trigger_channel: args.trigger_channel,
        optics: args.scale.map(|mm_per_px| ScannerOptics {
            mm_per_px,
            rotation_deg: args.rotation,
            mirror: args.mirror,
        }),
        roi: args.roi.map(|[left, top, width, height]| Roi { left, top, width, height }),
        hot_pixels: args.hot_pixels,
        denoise: args.denoise,
        ..Job::default()
    };
    if !args.only.is_empty() {
        console::warn(recipe::project(&job, &args.only, &mut console::progress_bar())?);
        return Ok(());
    }
    let summary = recipe::run(&job, &mut console::progress_bar())?;
    console::warn(&summary.warnings);
    console::note(format_args!("wrote {}", args.out.join("report.html").display()));
    if args.json {
        return Ok(console::json(&summary)?);
    }
    let WeldSummary { events, spatters, .. } = summary;
    Ok(console::print(format_args!("{summary}. {events} events, {spatters} spatters."))?)
}

#[derive(clap::Args)]
pub(crate) struct TrainArgs {
    /// A folder with a folder of recordings for each class
    #[arg(required_unless_present = "simulated")]
    dir: Option<PathBuf>,
    /// Train on this many simulated welds instead
    #[arg(long, value_name = "N", conflicts_with_all = ["dir", "AnalysisArgs"])]
    simulated: Option<usize>,
    /// Train a CNN on this projection (binary, density, first or last), and no trees. Only a CNN takes time
    #[arg(long, value_name = "PROJECTION")]
    cnn: Option<Projection>,
    /// Let the trees ask only about total, inner and outer events, and not about spatter
    #[arg(long, conflicts_with = "cnn")]
    rates_only: bool,
    #[command(flatten)]
    analysis: AnalysisArgs,
    #[command(flatten)]
    training: TrainingArgs,
}

pub(super) fn train(args: TrainArgs) -> Result<()> {
    let TrainArgs { dir, simulated, cnn, rates_only, analysis, training } = args;
    let welds = match dir {
        Some(root) => LabelledWelds::Folder {
            root,
            reading: analysis.options(),
            analysis: analysis.settings(),
        },
        None => {
            LabelledWelds::Simulated { count: simulated.unwrap_or_default(), seed: training.seed }
        }
    };
    if let Some(projection) = cnn {
        return training.train(TrainingTask::Events { welds, projection });
    }
    let features = if rates_only { Feature::RATES } else { Feature::ALL };
    let scores = recipe::train(
        &welds,
        features,
        training.seed,
        &training.out,
        &mut console::progress_bar(),
    )?;
    console::warn(&scores.warnings);
    console::note(format_args!("wrote {}", training.out.display()));
    Ok(if training.json { console::json(&scores) } else { console::print(&scores) }?)
}
