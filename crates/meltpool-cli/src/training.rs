//! The options and the progress display that every `train` command shares.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use meltpool::models::train::{Budget, Outcome, Progress, Training};
use meltpool::models::{Device, Preset};

use crate::console;

const BAR_STEPS: u64 = 1000;

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub(crate) struct TrainingArgs {
    /// The model file to write. The loss curves go beside it, in MODEL.loss.csv
    #[arg(long, value_name = "MODEL")]
    pub(crate) out: PathBuf,
    /// How long to train
    #[arg(long, value_name = "N", default_value_t = 5.0, allow_negative_numbers = true)]
    minutes: f64,
    /// Train for this many steps instead; the same seed then gives the same model
    #[arg(long, value_name = "N", conflicts_with = "minutes")]
    steps: Option<u64>,
    /// Decides the first weights and the batches
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// The size of the network: compact, or paper, which wants a GPU
    #[arg(long, default_value_t)]
    preset: Preset,
    /// Where to train
    #[arg(long, default_value_t)]
    device: Device,
    /// Fail unless MODEL.checkpoint can be continued. Repeating a killed command continues it anyway
    #[arg(long)]
    resume: bool,
    /// Print the held-out scores as one JSON line
    #[arg(long)]
    pub(crate) json: bool,
}

impl TrainingArgs {
    /// Runs `recipe`, which trains on `inputs` and saves the model to `--out`, under a progress
    /// bar. Then writes the loss curves and prints the scores.
    pub(crate) fn run(
        &self,
        inputs: &[impl AsRef<Path>],
        recipe: impl FnOnce(&Training, &mut dyn FnMut(&Progress)) -> Result<Outcome, meltpool::Error>,
    ) -> Result<()> {
        let training = Training {
            budget: self.steps.map_or(Budget::Minutes(self.minutes), Budget::Steps),
            seed: self.seed,
            preset: self.preset,
            device: self.device,
            checkpoint: None,
            resume: self.resume,
        };
        let outcome = recipe(&training.beside(&self.out, inputs)?, &mut display())?;
        let curves = outcome.save_beside(&self.out)?;
        console::warn(&outcome.warnings);
        console::note(format_args!("wrote {} and {}", self.out.display(), curves.display()));
        if self.json {
            console::json(&outcome)?;
        } else if !outcome.scores.is_empty() {
            console::print(format_args!("Held out: {}", outcome.held_out))?;
            outcome
                .scores
                .iter()
                .try_for_each(|score| console::print(format_args!("  {score}")))?;
        }
        Ok(())
    }
}

/// Draws a bar on a terminal; in a log, writes a line for each tenth of the budget.
fn display() -> impl FnMut(&Progress) {
    let style = ProgressStyle::with_template("{wide_bar} {percent}% {msg}");
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(style.expect("the template is well formed"))
        .with_finish(ProgressFinish::AndClear);
    let mut logged = None;
    move |now| {
        let Progress { stage, step, loss, .. } = now;
        if logged.is_none() && now.resumed {
            console::note(format_args!("resuming {stage} from the checkpoint, at step {step}"));
        }
        let best = now.best.map(|best| format!(", best validation {best:.5}")).unwrap_or_default();
        let message = format!("{stage}, step {step}, loss {loss:.5}{best}");
        let tenth = (now.fraction * 10.0) as u32;
        if logged.replace(tenth) != Some(tenth) && bar.is_hidden() {
            console::note(format_args!("{:3}% {message}", tenth * 10));
        }
        bar.set_message(message);
        bar.set_position((now.fraction * BAR_STEPS as f64) as u64);
    }
}
