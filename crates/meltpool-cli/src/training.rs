//! The options and the progress display that every `train` command shares.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use meltpool::models::train::{Budget, Outcome, Training};
use meltpool::models::{Device, Preset};
use meltpool::recipes::training::{self, Job, TrainingTask};
use meltpool::{Progress, Warnings};

use crate::console;

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub(crate) struct TrainingArgs {
    /// The model file to write. The loss curves go beside it, in MODEL.loss.csv
    #[arg(long, value_name = "MODEL")]
    pub(crate) out: PathBuf,
    /// How many minutes to train for
    #[arg(long, value_name = "N", default_value_t = 5.0, allow_negative_numbers = true)]
    minutes: f64,
    /// Train for this many steps instead; the same seed then gives the same model
    #[arg(long, value_name = "N", conflicts_with = "minutes")]
    steps: Option<u64>,
    /// Another seed gives another model
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// The size of the network: compact, or paper, which wants a GPU
    #[arg(long, default_value_t)]
    preset: Preset,
    /// Where to train: cpu, or cuda or wgpu in a build for GPUs
    #[arg(long, default_value_t)]
    device: Device,
    /// Insist on going on from MODEL.checkpoint. Without this, a killed command that is repeated does so if it can
    #[arg(long)]
    resume: bool,
    /// Print the scores, on data kept out of the training, as one JSON line
    #[arg(long)]
    pub(crate) json: bool,
}

impl TrainingArgs {
    /// Trains under a progress bar, and prints the scores.
    pub(crate) fn train(&self, task: TrainingTask) -> Result<()> {
        let job = Job { task, training: self.settings(), out: self.out.clone() };
        let warnings = Warnings::default();
        let mut told = 0;
        let mut tell_new_warnings = || {
            let all = warnings.to_vec();
            console::warn(&all[told..]);
            told = all.len();
        };
        let mut draw = display();
        let summary = training::run(&job, &warnings, &mut |progress| {
            tell_new_warnings();
            draw(progress);
        });
        drop(draw);
        tell_new_warnings();
        let summary = summary?;
        self.conclude(&summary.outcome, &summary.curves)?;
        match summary.scorecard {
            Some(matrix) if self.json => console::note(matrix),
            Some(matrix) => console::print(matrix)?,
            None => {}
        }
        if let Some(report) = summary.report {
            console::note(format_args!("the report is {}", report.display()));
        }
        Ok(())
    }

    fn settings(&self) -> Training {
        let Self { seed, preset, device, resume, .. } = *self;
        let budget = self.steps.map_or(Budget::Minutes(self.minutes), Budget::Steps);
        Training { budget, seed, preset, device, checkpoint: None, resume }
    }

    fn conclude(&self, outcome: &Outcome, curves: &Path) -> Result<()> {
        console::note(format_args!("wrote {} and {}", self.out.display(), curves.display()));
        if self.json {
            console::json(outcome)?;
        } else if !outcome.scores.is_empty() {
            console::print(format_args!("Held out: {}", outcome.held_out))?;
            console::list(&outcome.scores)?;
        }
        Ok(())
    }
}

/// Draws a bar on a terminal; in a log, writes a line for each tenth of the budget.
fn display() -> impl FnMut(&Progress) {
    let mut draw = console::progress_bar();
    let is_log = !std::io::stderr().is_terminal();
    let mut logged = None;
    move |now| {
        draw(now);
        let tenth = (now.fraction.unwrap_or(0.0) * 10.0) as u32;
        if is_log && now.counting == "steps" && logged.replace(tenth) != Some(tenth) {
            console::note(format_args!("{:3}% step {}, {}", tenth * 10, now.done, now.detail));
        }
    }
}
