//! Fits the network and the curve to the same frames, and scores both on the same others.

use meltpool_core::{Celsius, Frame, TemperatureEstimator, Warnings};
use meltpool_io::WholeFile;
use meltpool_metrics::{highest, median, quantile};
use meltpool_models::cae::{self, AutoencoderTrainingSet, CLIP, Framing, Settings};
use meltpool_models::train::{Block, Outcome, Score};
use meltpool_monitor::{CurveFit, Estimates, MapErrors};

use super::estimator::caveat;
use super::runs::{Pair, PairedRuns};
use crate::Error;
use crate::training_run::TrainingRun;

/// The framing is chosen from this many frames of deposition.
const SURVEYED: usize = 100;

/// The network and the curve both learn from every frame in the end. Their scores are from before
/// they saw the held-out ones.
pub(crate) fn train(
    source: &PairedRuns,
    framing: Option<Framing>,
    exact_deposition: bool,
    mut settings: Settings,
    run: &mut TrainingRun,
) -> Result<Outcome, Error> {
    let TrainingRun { out, training, warnings, .. } = *run;
    if !exact_deposition && let Some(hot) = hot_peak(source)? {
        settings.deposition = settings.deposition.min(hot - 0.2 * hot.abs());
    }
    let data = TrainingFrames { source, deposition: settings.deposition, warnings };
    let framing = framing.map_or_else(|| data.choose_framing(), Ok)?;
    let mut set = AutoencoderTrainingSet::new(framing)?;
    for index in 0..source.len() {
        set.add_run(source.read(index, warnings)?)?;
    }
    let mut trained = cae::train(&set, &settings, training, run.progress)?;
    trained.model.save(out)?;
    let short = set.lengths().into_iter().filter(|&length| length < CLIP).count();
    if short > 0 {
        warnings.push(format!("runs of under {CLIP} frames are left out: {short} in all"));
    }
    if !trained.model.notices_light() {
        warnings.push(
            "these frames are too few, or too varied, to tell the camera's exposure from the pool's heat; lock exposure, aperture and filters",
        );
    }
    warnings.extend(caveat(framing));

    let mut curve = CurveFit::default();
    let mut peaks = Vec::new();
    let mut registered = framing.is_to_scale();
    for block in &trained.split.training {
        for pair in data.pairs(block)? {
            let (visible, thermal) = pair?;
            if data.deposits(&thermal) {
                peaks.extend(highest(thermal.as_slice()).map(f64::from));
                registered = registered && curve.add(&visible, &thermal).is_ok();
            }
        }
    }
    let mut classical = curve.finish().ok().filter(|_| registered);
    let mut ours = MapErrors::default();
    let mut theirs = MapErrors::default();
    for block in &trained.split.validation {
        let frames = data.pairs(block)?.map(|pair| pair.map(|(visible, _)| visible));
        let estimates = Estimates::by_clip(&mut trained.before_refit, frames);
        for (estimate, pair) in estimates.zip(data.pairs(block)?) {
            let (visible, thermal) = pair?;
            if !data.deposits(&thermal) {
                continue;
            }
            ours.add(&estimate?, &thermal);
            if let Some(classical) = &mut classical {
                curve.add(&visible, &thermal)?;
                theirs.add(&classical.estimate(&[visible])?[0], &thermal);
            }
        }
    }

    let scores = scores(&ours, classical.as_ref().map(|_| &theirs), median(peaks));
    if scores.is_empty() {
        warnings.push("no frames of deposition were held out, so the model is not scored");
    }
    for score in scores.iter().filter(|score| score.model > score.baseline) {
        let Score { measure, baseline_name, .. } = score;
        warnings.push(format!("in {measure}, the model is behind the {baseline_name}; train for longer, or on more frames"));
    }
    let held_out = format!(
        "the last {} frames of deposition, before the refit on all frames",
        ours.peaks.len()
    );
    if let Some(curve) = classical.and_then(|_| curve.finish().ok()) {
        WholeFile::save(out.with_added_extension("curve.json"), &[], curve.to_json())?;
    }
    Ok(Outcome { held_out, scores, curves: trained.curves, ..Outcome::default() })
}

fn scores(ours: &MapErrors, curve: Option<&MapErrors>, usual_peak: Option<f64>) -> Vec<Score> {
    const PEAK: &str = "mean error of the peak (°C)";
    const MAP: &str = "RMS error of the map (°C)";
    let mut scores = Vec::new();
    if let Some(curve) = curve {
        scores.push(Score::new(PEAK, ours.of_peak(), "fitted curve", curve.of_peak()));
        scores.push(Score::new(MAP, ours.of_map(), "fitted curve", curve.of_map()));
    }
    if let Some(usual) = usual_peak {
        let errors = ours.peaks.iter().map(|&[truth, _]| (f64::from(truth) - usual).abs());
        let constant = errors.sum::<f64>() / ours.peaks.len() as f64;
        scores.push(Score::new(PEAK, ours.of_peak(), "constant peak", constant));
    }
    scores.retain(|score| score.model.is_finite());
    scores
}

/// The peak that one frame in twenty exceeds.
fn hot_peak(source: &PairedRuns) -> Result<Option<f32>, Error> {
    let mut peaks = Vec::new();
    for run in 0..source.len() {
        for pair in source.read(run, &Warnings::default())? {
            peaks.extend(highest(pair?.1.as_slice()));
        }
    }
    Ok(quantile(peaks.into_iter().map(f64::from), 0.95).map(|peak| peak as f32))
}

struct TrainingFrames<'a> {
    source: &'a PairedRuns,
    deposition: f32,
    warnings: &'a Warnings,
}

impl TrainingFrames<'_> {
    fn deposits(&self, thermal: &Frame<Celsius>) -> bool {
        highest(thermal.as_slice()).is_some_and(|peak| peak > self.deposition)
    }

    fn choose_framing(&self) -> Result<Framing, Error> {
        let runs = (0..self.source.len()).map(|run| self.source.read(run, self.warnings));
        // A frame that cannot be read is reported by the pass that follows.
        let pairs =
            runs.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().map_while(Result::ok);
        Ok(Framing::choose(pairs.filter(|(_, thermal)| self.deposits(thermal)).take(SURVEYED)))
    }

    fn pairs(
        &self,
        Block { run, items }: &Block,
    ) -> Result<impl Iterator<Item = Result<Pair, Error>>, Error> {
        Ok(self.source.read(*run, self.warnings)?.take(items.end).skip(items.start))
    }
}
