//! Rates, spatters and each window's activity, in one pass over a live or recorded stream.

use std::collections::VecDeque;

use meltpool_core::{Event, SensorSize, Time};
use serde::{Deserialize, Serialize};

use crate::{
    Activity, Counts, Error, Sampler, Sampling, Spatter, SpatterTracker, Spot, TimeSorter,
    TrackerSettings, Window,
};

/// How a stream is analysed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AnalysisSettings {
    /// Without it there are no inner and outer counts.
    pub spot: Option<Spot>,
    /// The steps of the event rate.
    pub sampling: Sampling,
    /// The length of the windows that get a verdict.
    pub window: Time,
    /// What counts as a spatter.
    pub tracker: TrackerSettings,
}

impl Default for AnalysisSettings {
    fn default() -> Self {
        Self {
            spot: None,
            sampling: Sampling::default(),
            window: Time::from_micros(10_000),
            tracker: TrackerSettings::default(),
        }
    }
}

/// One step of the event rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RateSample {
    /// When it starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// Its events.
    pub counts: Counts,
}

impl RateSample {
    /// One of its counts as events per second, or `None` if no time passed.
    pub fn per_second(&self, count: u64) -> Option<f64> {
        (self.end > self.start).then(|| count as f64 / (self.end - self.start).secs())
    }
}

/// One window's events and the spatters that started in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WindowActivity {
    /// When it starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// False for the last window, which is too short to compare with the others.
    pub complete: bool,
    /// What happened.
    pub activity: Activity,
}

impl WindowActivity {
    /// Halfway from its start to its end.
    pub fn middle(&self) -> Time {
        self.start + Time::from_nanos((self.end - self.start).nanos() / 2)
    }
}

/// Results that are final. The [`Analyser`] only appends: keep them, or drain them as they come.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// In time order.
    pub rates: Vec<RateSample>,
    /// In the order in which they ended.
    pub spatters: Vec<Spatter>,
    /// In time order. A window is final once every spatter that started in it has ended.
    pub windows: Vec<WindowActivity>,
}

/// Joins the [`TimeSorter`], the [`Sampler`]s and the [`SpatterTracker`].
///
/// The findings do not depend on how the stream is cut into batches.
#[derive(Clone, Debug)]
pub struct Analyser {
    sorter: TimeSorter,
    stages: Stages,
}

#[derive(Clone, Debug)]
struct Stages {
    spot: Option<Spot>,
    rates: Sampler,
    windows: Sampler,
    tracker: SpatterTracker,
    /// Windows that may yet gain a spatter.
    open: VecDeque<WindowActivity>,
    whole: Activity,
}

impl Analyser {
    /// An analyser that has seen no events.
    ///
    /// # Errors
    /// [`Error::Setting`] for a spot off the sensor, or a step or a window of nothing.
    pub fn new(sensor: SensorSize, settings: &AnalysisSettings) -> Result<Self, Error> {
        let stages = Stages {
            spot: settings.spot,
            rates: Sampler::new(settings.sampling)?,
            windows: Sampler::new(Sampling::Period(settings.window))?,
            tracker: SpatterTracker::new(sensor, settings.spot, settings.tracker)?,
            open: VecDeque::new(),
            whole: Activity::of(&[], settings.spot.as_ref()),
        };
        Ok(Self { sorter: TimeSorter::default(), stages })
    }

    /// Takes the next events. Time may step back by up to 5 ms.
    ///
    /// # Errors
    /// [`Error::TimeRunsBackward`] if it steps back further, and [`Error::TimeJumps`] if it leaps.
    pub fn push(&mut self, events: &[Event], findings: &mut Findings) -> Result<(), Error> {
        self.stages.push(self.sorter.push(events)?, findings)
    }

    /// Ends the stream, and gives the activity of all of it.
    ///
    /// # Errors
    /// [`Error::TimeJumps`], as for [`push`](Self::push).
    pub fn finish(self, findings: &mut Findings) -> Result<Activity, Error> {
        let Self { sorter, mut stages } = self;
        stages.push(sorter.rest(), findings)?;
        findings.rates.extend(stages.rates.rest().map(|rest| rate(rest, stages.spot)));
        let Stages { windows, tracker, open, spot, .. } = &mut stages;
        let known = findings.spatters.len();
        if let Some(rest) = windows.rest() {
            open.push_back(activity(rest, *spot));
            tracker.push(rest.events, &mut findings.spatters);
        }
        tracker.finish(&mut findings.spatters);
        stages.settle(known, None, findings);
        Ok(stages.whole)
    }
}

fn rate(window: Window<'_>, spot: Option<Spot>) -> RateSample {
    let Window { start, end, events, .. } = window;
    RateSample { start, end, counts: Counts::of(events, spot.as_ref()) }
}

fn activity(window: Window<'_>, spot: Option<Spot>) -> WindowActivity {
    let Window { start, end, events, complete } = window;
    WindowActivity { start, end, complete, activity: Activity::of(events, spot.as_ref()) }
}

impl Stages {
    fn push(&mut self, events: &[Event], findings: &mut Findings) -> Result<(), Error> {
        self.rates.push(events, |window| findings.rates.push(rate(window, self.spot)))?;
        let known = findings.spatters.len();
        let open = self.open.len();
        self.windows.push(events, |window| {
            self.open.push_back(activity(window, self.spot));
            self.tracker.push(window.events, &mut findings.spatters);
        })?;
        if self.open.len() > open {
            self.settle(known, self.tracker.settled(), findings);
        }
        Ok(())
    }

    /// Books the spatters after the first `known`, and hands over the windows that end by `until`.
    fn settle(&mut self, known: usize, until: Option<Time>, findings: &mut Findings) {
        for spatter in &findings.spatters[known..] {
            let after = self.open.partition_point(|window| window.start <= spatter.start);
            if let Some(window) = self.open.get_mut(after.saturating_sub(1)) {
                window.activity.add_spatter(spatter);
            }
        }
        let is_final = |window: &mut WindowActivity| until.is_none_or(|until| window.end <= until);
        while let Some(window) = self.open.pop_front_if(is_final) {
            self.whole = self.whole + window.activity;
            findings.windows.push(window);
        }
    }
}
