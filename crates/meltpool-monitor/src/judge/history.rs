//! A bounded record of the run so far, and what is learned from it.

use meltpool_metrics::{EvenSample, median};

use super::band::{Band, LEAST_FRAMES, LogSeries, Tolerance, span, trimmed_mean};
use super::bank::Bank;
use super::change::{self, Change, Shift};
use super::ramp::{Goal, is_rising, reversed};
use super::rhythm::{self, Gap};
use super::signals::Signals;
use super::thumbnail::Thumbnail;
use super::{Limit, Stretch};
use crate::{AlarmSettings, Row};

/// The most frames that are kept to learn from.
const SAMPLES: usize = 1024;
/// A run's level is followed over about this many blocks.
const BLOCKS: usize = 16;
/// A pool is at its level once its area is within this share of it.
const NEARLY: f64 = 0.15;
/// A pool that grows from nothing begins at least this far below it, as a logarithm.
const SMALL: f64 = 0.5;
/// The limit on `unusual` lies this share of the rig's `spreads` above the usual score.
const UNUSUAL_SPREADS: f64 = 0.8;

/// One frame with a pool.
#[derive(Clone, Debug)]
struct Sample {
    when: Stretch,
    /// How many gaps came before it.
    gaps_before: usize,
    /// The logarithm of each signal, or NaN.
    values: Vec<f64>,
    /// The same, less those of the pool before.
    steps: Vec<f64>,
    thumbnail: Option<Thumbnail>,
}

/// What the run has shown so far.
#[derive(Debug)]
pub(super) struct History {
    samples: EvenSample<Sample>,
    gaps: EvenSample<Gap>,
    /// The signals of the last pool.
    last: Vec<f64>,
    /// The present pool's frames and the sum of their areas, and the frames without one since.
    lit: usize,
    lit_area: f64,
    dark: usize,
    /// In frames. It is kept once it is found, since thinner samples cannot show a fast beat.
    period: Option<usize>,
}

/// What is normal for a run, by its own frames.
#[derive(Clone, Debug)]
pub(super) struct Profile {
    /// The first frame of each block.
    pub(super) starts: Vec<usize>,
    /// For each signal, a band for each block. They differ only if the level changed.
    pub(super) bands: Vec<Option<Vec<Band>>>,
    pub(super) bank: Option<Bank>,
    pub(super) change: Option<Change>,
    pub(super) is_pulsing: bool,
    /// The pool had stopped growing by the last frame.
    pub(super) has_settled: bool,
    /// How many frames with a pool make a block.
    pub(super) block_frames: usize,
}

impl History {
    pub(super) fn new() -> Self {
        let (samples, gaps) = (EvenSample::new(SAMPLES), EvenSample::new(64));
        Self { samples, gaps, last: Vec::new(), lit: 0, lit_area: 0.0, dark: 0, period: None }
    }

    /// How many pools it has seen.
    pub(super) fn pools(&self) -> usize {
        self.samples.offered()
    }

    pub(super) fn push_dark(&mut self) {
        self.dark += usize::from(self.lit > 0);
    }

    /// `values` are the row's signals, the pool's area first.
    pub(super) fn push_pool(&mut self, row: &Row, values: Vec<f64>, thumbnail: Option<&Thumbnail>) {
        if self.dark > 0 {
            let faded = self.last[0] < 0.6 * self.lit_area / self.lit as f64;
            let gap = Gap { frames: self.dark, after: self.lit, faded };
            self.gaps.offer(|| gap);
            self.lit = 0;
            self.lit_area = 0.0;
            self.dark = 0;
        }
        self.lit += 1;
        self.lit_area += values[0];
        let step = |(index, value): (usize, &f64)| {
            self.last.get(index).map_or(f64::NAN, |last| (value / last).ln())
        };
        self.samples.offer(|| Sample {
            when: Stretch::at(row),
            gaps_before: self.gaps.offered(),
            values: values.iter().map(|value| value.ln()).collect(),
            steps: values.iter().enumerate().map(step).collect(),
            thumbnail: thumbnail.cloned(),
        });
        self.last = values;
    }

    /// How many frames the run's own pauses last, if it has any.
    pub(super) fn pauses(&self, settings: &AlarmSettings) -> Option<Limit> {
        let declared =
            span(self.gaps.iter().map(|gap| gap.frames as f64)).filter(|_| settings.pauses);
        let declared =
            declared.map(|seen| Limit { low: seen.low / 2.0, high: 2.0 * seen.high + 1.0 });
        declared.or_else(|| rhythm::regular_pauses(&self.gaps))
    }

    /// `None` with too few frames. With `pauses`, each gap has an ending before it and a start after.
    pub(super) fn profile(
        &mut self,
        signals: &Signals,
        spreads: f64,
        pauses: bool,
    ) -> Option<Profile> {
        let sizes = column(&self.running(pauses), |sample| sample.values[0]);
        let stride = self.samples.stride();
        self.period = self
            .period
            .or_else(|| Some(rhythm::period(&sizes)? * stride).filter(|_| is_swinging(&sizes)));

        let running = self.running(pauses);
        if running.len() < LEAST_FRAMES {
            return None;
        }
        let period = self.period.map_or(1, |frames| (frames / stride).max(1));
        let block = (running.len() / BLOCKS).max(4).next_multiple_of(period).min(running.len());
        let blocks = running.len() / block;
        let columns: Vec<_> = (0..signals.len())
            .map(|signal| {
                let values = column(&running, |sample| sample.values[signal]);
                (values, column(&running, |sample| sample.steps[signal]))
            })
            .collect();
        let all_series = columns.iter().enumerate().map(|(signal, (values, steps))| LogSeries {
            values,
            steps,
            block,
            kind: signals.kind(signal),
            pixel: signals.pixel(signal),
            is_pulsing: self.period.is_some(),
        });

        let shifts = all_series.clone().map(|series| change::within_run(&series));
        let change = largest(shifts, &running, signals);
        let bands = all_series.map(|series| match change {
            Some(_) => series.bands(&change::followed_levels(&series), spreads),
            None => series.bands(&vec![trimmed_mean(series.values); blocks], spreads),
        });
        let thumbnails = running
            .iter()
            .filter_map(|sample| Some((sample.when.frames[0], sample.thumbnail.as_ref()?)));
        // With two cameras, the few frames without an anomaly do not show what is usual.
        let thumbnails = Some(Vec::from_iter(thumbnails))
            .filter(|thumbnails| 2 * thumbnails.len() >= running.len());
        Some(Profile {
            starts: running.chunks_exact(block).map(|block| block[0].when.frames[0]).collect(),
            bands: bands.collect(),
            bank: thumbnails
                .and_then(|thumbnails| Bank::learn(&thumbnails, UNUSUAL_SPREADS * spreads)),
            change,
            is_pulsing: self.period.is_some(),
            has_settled: self.period.is_some() || !is_rising(&sizes),
            block_frames: block * stride,
        })
    }

    /// Where the run held a level that a reference did not, whose blocks were `block_frames` long.
    pub(super) fn offset_from(
        &self,
        bands: &[Option<Band>],
        block_frames: f64,
        signals: &Signals,
        pauses: bool,
    ) -> Option<Change> {
        let running = self.running(pauses);
        let short = (running.len() / BLOCKS).max(16).min(running.len().max(1));
        let long = short.max((block_frames / self.samples.stride() as f64) as usize);
        let shifts = bands.iter().enumerate().map(|(signal, band)| {
            let band = band.as_ref()?;
            let values = column(&running, |sample| sample.values[signal]);
            let slack = Tolerance::of(signals.kind(signal), band.centre).least_change;
            let usual =
                Limit { low: band.usual.low.ln() - slack, high: band.usual.high.ln() + slack };
            // Over less than one of its blocks, the reference may have been anywhere that is usual.
            change::from_reference(&values, long, band.centre.ln(), band.level.map(f64::ln))
                .or_else(|| change::from_reference(&values, short, band.centre.ln(), usual))
        });
        largest(shifts, &running, signals)
    }

    /// The samples that are not of a pool's growth or fading.
    fn running(&self, pauses: bool) -> Vec<&Sample> {
        let all: Vec<&Sample> = self.samples.iter().collect();
        let sizes = column(&all, |sample| sample.values[0]);
        // A log's layers may follow each other with no gap.
        if !pauses || self.gaps.offered() == 0 {
            let fade = if self.dark > 0 { ramp_length(&reversed(&sizes)) } else { 0 };
            let end = all.len() - fade;
            return all[ramp_length(&sizes[..end])..end].to_vec();
        }
        // A layer may have too few samples to show the shape of its ramps.
        let level = trimmed_mean(&sizes);
        let pools = all.chunk_by(|a, b| a.gaps_before == b.gaps_before).flat_map(|pool| {
            let own_level = trimmed_mean(&column(pool, |sample| sample.values[0]));
            let arrival = if pool.len() < BLOCKS { level } else { own_level } - NEARLY;
            let has_arrived = move |sample: &&Sample| sample.values[0] >= arrival;
            let first = pool.iter().position(has_arrived).unwrap_or(pool.len());
            &pool[first..pool.iter().rposition(has_arrived).map_or(first, |last| last + 1)]
        });
        pools.copied().collect()
    }
}

fn column(samples: &[&Sample], value: impl Fn(&Sample) -> f64) -> Vec<f64> {
    samples.iter().map(|sample| value(sample)).collect()
}

/// How many of `sizes` are the pool's growth. Growth for half of a run, or from little below the
/// level, is a drift.
fn ramp_length(sizes: &[f64]) -> usize {
    let Some(level) = median(sizes[sizes.len() / 2..].iter().copied()) else { return 0 };
    let goal = Goal { arrival: level - NEARLY, floor: level - 2.0 * NEARLY };
    let ramp = &sizes[..goal.frames_before(sizes.iter().copied())];
    let begins_small = trimmed_mean(&ramp[..ramp.len().div_ceil(4)]) < level - SMALL;
    let is_ramp =
        begins_small && 2 * ramp.len() < sizes.len() && goal.is_approached_by(ramp, sizes.len());
    if is_ramp { ramp.len() } else { 0 }
}

/// A beat that is small beside the least limits needs no room of its own.
fn is_swinging(sizes: &[f64]) -> bool {
    span(sizes.iter().copied()).is_some_and(|all| all.high - all.low > NEARLY)
}

/// The weightiest of each signal's shift, in words.
fn largest(
    shifts: impl Iterator<Item = Option<Shift>>,
    samples: &[&Sample],
    signals: &Signals,
) -> Option<Change> {
    let shifts =
        shifts.enumerate().filter_map(|(signal, shift)| Some((signals.judged(signal)?, shift?)));
    let (column, shift) = shifts.max_by(|a, b| a.1.weight.total_cmp(&b.1.weight))?;
    let (factor, unit) = column.shown_in(&signals.setup);
    Some(Change {
        kind: shift.kind,
        column: column.name().into(),
        words: column.words().into(),
        when: samples[shift.samples.start].when.until(samples[shift.samples.end - 1].when),
        from: shift.from.exp() * factor,
        to: shift.to.exp() * factor,
        unit: unit.into(),
    })
}
