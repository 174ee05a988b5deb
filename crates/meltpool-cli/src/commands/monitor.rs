use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use indicatif::ProgressBar;
use meltpool::models::{Device, SIMULATED};
use meltpool::recipes::monitor::{self, Job, Observer, Stages, Summary};
use meltpool::recipes::twin;
use meltpool::{FrameRate, Reading, Rig, Row};

use crate::{console, reading, serving};

const TIMES: &str = "Times";
const STAGES: &str = "Learned stages (a model file, or `simulated` for the bundled weights)";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("cameras").args(["thermal", "visible"]).required(true).multiple(true))]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// The thermal recording: a file, a folder of frames, or `-` for raw frames on standard input
    #[arg(long, value_name = "REC")]
    thermal: Option<PathBuf>,
    /// The visible recording
    #[arg(long, value_name = "REC")]
    visible: Option<PathBuf>,
    /// The pool's edge: in °C where there is a temperature, and otherwise in grey levels
    #[arg(long, value_name = "T", required_unless_present = "rig")]
    threshold: Option<f32>,
    /// The pool is darker than its surroundings
    #[arg(long)]
    dark: bool,
    /// The folder for pool.csv, summary.json and report.html
    #[arg(long, value_name = "DIR", default_value = "meltpool-results")]
    out: PathBuf,
    /// Settings in TOML; options given here replace them
    #[arg(long, value_name = "FILE")]
    rig: Option<PathBuf>,
    /// The size of a pixel; with two cameras, of a thermal one
    #[arg(long, value_name = "MM_PER_PX")]
    scale: Option<f64>,
    /// The size of a visible pixel, which with two cameras also serves an oblique thermal one
    #[arg(long, value_name = "MM_PER_PX")]
    visible_scale: Option<f64>,
    /// The travel speed, for the cooling rate
    #[arg(long, value_name = "MM_PER_S")]
    speed: Option<f64>,
    /// The output folder of a good run, to judge this one by
    #[arg(long, value_name = "DIR")]
    reference: Option<PathBuf>,
    /// With two cameras, also save corrected.npy, anomalies.npy and fused.npy
    #[arg(long, requires_all = ["thermal", "visible"])]
    maps: bool,
    /// Print each frame's measurements as a line of JSON
    #[arg(long)]
    json: bool,
    /// Frames per second, in place of any times in the recording
    #[arg(long, help_heading = TIMES, value_name = "N", value_parser = rate)]
    fps: Option<FrameRate>,
    /// The thermal camera's own rate
    #[arg(long, help_heading = TIMES, value_name = "N", value_parser = rate)]
    thermal_fps: Option<FrameRate>,
    /// The visible camera's own rate
    #[arg(long, help_heading = TIMES, value_name = "N", value_parser = rate)]
    visible_fps: Option<FrameRate>,
    /// A table with a time for each frame, in a column such as time_s or time_ms
    #[arg(long, help_heading = TIMES, value_name = "FILE")]
    times: Option<PathBuf>,
    /// The visible camera's own table of times
    #[arg(long, help_heading = TIMES, value_name = "FILE")]
    visible_times: Option<PathBuf>,
    /// What to add to thermal times to get visible ones [default: found from laser-on]
    #[arg(long, help_heading = TIMES, value_name = "SECONDS")]
    clock_offset: Option<f64>,
    /// Makes thermal frames at the visible camera's rate [default: a linear blend]
    #[arg(long, help_heading = STAGES, value_name = "MODEL")]
    interpolator: Option<PathBuf>,
    /// Joins the two cameras' frames [default: their maximum]
    #[arg(long, help_heading = STAGES, value_name = "MODEL")]
    fuser: Option<PathBuf>,
    /// Estimates temperature from the visible camera
    #[arg(long, help_heading = STAGES, value_name = "MODEL")]
    temperature_model: Option<PathBuf>,
    /// Gives each frame a defect class
    #[arg(long, help_heading = STAGES, value_name = "MODEL")]
    classifier: Option<PathBuf>,
    /// Where the networks run
    #[arg(long, help_heading = STAGES, default_value_t)]
    device: Device,
    #[command(flatten)]
    reading: reading::Reading,
    #[command(flatten)]
    serving: serving::Serving,
    #[command(flatten)]
    bead: serving::Bead,
}

fn rate(text: &str) -> Result<FrameRate> {
    Ok(FrameRate::new(text.parse()?)?)
}

impl Args {
    fn job(self) -> Result<Job> {
        let mut rig = self.rig.as_deref().map(monitor::read_rig).transpose()?.unwrap_or_default();
        rig.threshold = self.threshold.or(rig.threshold);
        rig.dark |= self.dark;
        rig.speed = self.speed.or(rig.speed);
        rig.thermal.fps = self.thermal_fps.or(self.fps).or(rig.thermal.fps);
        rig.visible.fps = self.visible_fps.or(self.fps).or(rig.visible.fps);
        let scaled = if self.thermal.is_some() { &mut rig.thermal } else { &mut rig.visible };
        scaled.scale = self.scale.or(scaled.scale);
        rig.visible.scale = self.visible_scale.or(rig.visible.scale);
        rig.alignment.clock_offset = self.clock_offset.or(rig.alignment.clock_offset);
        let own_rate = self.visible_fps.is_some() && self.thermal.is_some();
        Ok(Job {
            visible_times: self.visible_times.or(self.times.clone().filter(|_| !own_rate)),
            thermal_times: self.times.filter(|_| self.thermal_fps.is_none()),
            thermal: self.thermal,
            visible: self.visible,
            reading: self.reading.options(),
            rig,
            reference: self.reference,
            stages: Stages {
                interpolator: self.interpolator,
                fuser: self.fuser,
                temperature: self.temperature_model,
                classifier: self.classifier,
                device: self.device,
            },
            maps: self.maps,
            out: self.out,
            ..Job::default()
        })
    }
}

/// Draws progress, and prints rows if asked to.
struct Console {
    bar: ProgressBar,
    json: bool,
}

impl Console {
    fn new(json: bool) -> Self {
        Self { bar: ProgressBar::hidden(), json }
    }
}

impl Observer for Console {
    fn begin(&mut self, frames: Option<usize>, _: &Rig) {
        if !self.json {
            self.bar = console::progress(frames, "frames");
        }
    }

    fn reading(&mut self, _: &Reading) {
        self.bar.inc(1);
    }

    fn row(&mut self, row: &Row) {
        // The files are still wanted after the reader of the lines has left.
        self.json = self.json && console::json(row).is_ok();
    }
}

/// The first Ctrl-C ends the run with complete results, and the second ends it at once.
fn stop_on_interrupt(stop: Arc<AtomicBool>) -> Result<()> {
    Ok(ctrlc::set_handler(move || {
        if stop.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    })?)
}

fn note_report(out: &Path) {
    console::note(format_args!("Open {}", out.join("report.html").display()));
}

fn conclude(summary: &Summary, json: bool, out: &Path) -> Result<()> {
    console::warn(&summary.warnings);
    if json {
        console::note(summary);
    } else {
        console::print(summary)?;
    }
    note_report(out);
    Ok(())
}

pub(super) fn run(args: Args) -> Result<()> {
    let (serving, settings) = (args.serving.clone(), args.bead.settings(&args.serving)?);
    let (json, job) = (args.json, args.job()?);
    stop_on_interrupt(job.stop.clone())?;
    if !serving.serve {
        let summary = monitor::run(&job, &mut Console::new(json))?;
        return conclude(&summary, json, &job.out);
    }
    let shown = twin::run(&job, settings, serving::announce, &mut Console::new(json))?;
    conclude(&shown.summary, json, &job.out)?;
    serving.linger(shown, &job.stop);
    Ok(())
}

pub(super) fn serve_demo(args: &super::demo::Args) -> Result<()> {
    let (stop, settings) = (Arc::<AtomicBool>::default(), args.serving.settings());
    stop_on_interrupt(stop.clone())?;
    let shown = twin::demo(
        args.seed,
        &args.out,
        settings,
        stop.clone(),
        serving::announce,
        &mut Console::new(false),
    )?;
    conclude(&shown.summary, false, &args.out)?;
    args.serving.linger(shown, &stop);
    Ok(())
}

pub(super) fn demo(args: &super::demo::Args) -> Result<()> {
    let model = Some(PathBuf::from(SIMULATED));
    let stages = Stages { interpolator: model.clone(), fuser: model, ..Stages::default() };
    let demo = monitor::demo(args.seed, &stages, &args.out, &mut Console::new(false))?;
    console::print(demo)?;
    note_report(&args.out);
    Ok(())
}
