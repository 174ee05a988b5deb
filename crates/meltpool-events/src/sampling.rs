//! Cuts a stream into windows of equal length, or of equally many events.

use meltpool_core::{Event, Time};
use serde::{Deserialize, Serialize};

use crate::Error;

const LONGEST_SILENCE: i64 = 1_000_000;

/// When one window ends and the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sampling {
    /// After a fixed time. A window without events is still a window.
    Period(Time),
    /// After a fixed number of events, so that a quiet process makes few windows.
    Count(usize),
}

/// Every millisecond.
impl Default for Sampling {
    fn default() -> Self {
        Self::Period(Time::from_micros(1000))
    }
}

/// A stretch of the stream. Each window starts when the one before it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window<'a> {
    /// The first window starts with the first event.
    pub start: Time,
    /// A period's end belongs to the next window. Any other window ends with its last event.
    pub end: Time,
    /// In time order.
    pub events: &'a [Event],
    /// False if the stream ended before the window did.
    pub complete: bool,
}

/// Turns batches of any size into [`Window`]s. It holds at most one window's events.
///
/// ```
/// use meltpool_events::{Density, Event, Sampler, Sampling, SensorSize, Time};
///
/// let events: Vec<_> = (0..25).map(|i| Event::new(Time::from_micros(i), 3, 2, true)).collect();
/// let mut images = Vec::new();
/// Sampler::new(Sampling::Count(10))?.push(&events, |window| {
///     let mut density = Density::new(SensorSize::VGA);
///     density.add(window.events);
///     images.push(density.counts());
/// })?;
/// assert_eq!((images.len(), images[1][[2, 3]]), (2, 10));
/// # Ok::<(), meltpool_events::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sampler {
    sampling: Sampling,
    /// The open window's start, and the latest time seen.
    span: Option<(Time, Time)>,
    held: Vec<Event>,
}

impl Sampler {
    /// A sampler that has seen no events.
    ///
    /// # Errors
    /// [`Error::Setting`] unless a window is at least a microsecond long, or holds an event.
    pub fn new(sampling: Sampling) -> Result<Self, Error> {
        match sampling {
            Sampling::Period(period) => {
                let seconds = format!("{} s", period.secs());
                let name = "a window's or a step's time";
                Error::unless(period.micros() >= 1, name, seconds, "1 µs or more")?;
            }
            Sampling::Count(count) => {
                Error::unless(count > 0, "the number of events per window", count, "1 or more")?;
            }
        }
        Ok(Self { sampling, span: None, held: Vec::new() })
    }

    /// Takes the next events, and gives each window that they complete to `each`.
    ///
    /// # Errors
    /// [`Error::TimeRunsBackward`] for events out of order, which a [`TimeSorter`](crate::TimeSorter)
    /// mends if it is slight, and [`Error::TimeJumps`] after a million empty periods.
    pub fn push(
        &mut self,
        mut events: &[Event],
        mut each: impl FnMut(Window<'_>),
    ) -> Result<(), Error> {
        let Some(first) = events.first() else { return Ok(()) };
        let (mut start, mut latest) = self.span.unwrap_or((first.time, first.time));
        let longest = match self.sampling {
            Sampling::Period(period) => period.nanos().saturating_mul(LONGEST_SILENCE),
            Sampling::Count(_) => i64::MAX,
        };
        for event in events {
            let (from, to) = (std::mem::replace(&mut latest, event.time), event.time);
            if to < from {
                return Err(Error::TimeRunsBackward { from, to });
            } else if (to - from).nanos() > longest {
                return Err(Error::TimeJumps { from, to });
            }
        }
        while let Some((count, end)) = self.window_end(start, events) {
            let (last_part, rest) = events.split_at(count);
            if !self.held.is_empty() {
                self.held.extend_from_slice(last_part);
            }
            let whole = if self.held.is_empty() { last_part } else { &self.held };
            each(Window { start, end, events: whole, complete: true });
            self.held.clear();
            start = end;
            events = rest;
        }
        self.held.extend_from_slice(events);
        self.span = Some((start, latest));
        Ok(())
    }

    /// If the open window ends among `events`: how many of them it takes, and when it ends.
    fn window_end(&self, start: Time, events: &[Event]) -> Option<(usize, Time)> {
        match self.sampling {
            Sampling::Period(period) => {
                let count = events.partition_point(|event| event.time - start < period);
                (count < events.len()).then_some((count, start + period))
            }
            Sampling::Count(count) => {
                let missing = count - self.held.len();
                Some((missing, events.get(missing - 1)?.time))
            }
        }
    }

    /// The events after the last complete window. Call it when the stream has ended.
    pub fn rest(&self) -> Option<Window<'_>> {
        let (start, end) = self.span.filter(|_| !self.held.is_empty())?;
        Some(Window { start, end, events: &self.held, complete: false })
    }
}
