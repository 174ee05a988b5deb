//! A verdict on each window that needs no training: how it compares with the usual window.

use serde::Serialize;

use crate::Activity;

/// How a window compares with a [`Baseline`]. Steady does not mean sound: a weld that is faulty
/// from end to end is steady too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Much like the usual window.
    Steady,
    /// Far more spatters, as when oil boils off.
    Burst,
    /// Far fewer events, as over a gap, or with the laser off.
    Quiet,
}

impl Verdict {
    /// The word that marks it in every output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Steady => "steady",
            Self::Burst => "burst",
            Self::Quiet => "quiet",
        }
    }
}

/// The median window of a weld: of a sound one for a live stream, or else of the weld itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Baseline {
    events: f64,
    spatters: f64,
}

impl Baseline {
    /// The medians over windows of one length, or `None` if there are none.
    pub fn of<'a>(windows: impl IntoIterator<Item = &'a Activity>) -> Option<Self> {
        let (events, spatters): (Vec<_>, Vec<_>) =
            windows.into_iter().map(|window| (window.counts.total, window.spatters)).unzip();
        let median = |mut values: Vec<u64>| {
            values.sort_unstable();
            values.get(values.len() / 2).map(|&value| value as f64)
        };
        Some(Self { events: median(events)?, spatters: median(spatters)? })
    }

    /// A burst has over twice the usual spatters, and a quiet window under a third of the usual
    /// events. Either must also be three standard deviations beyond a chance count.
    pub fn verdict(&self, window: &Activity) -> Verdict {
        let chance = |usual: f64| 3.0 * (usual + 1.0).sqrt();
        let (events, spatters) = (window.counts.total as f64, window.spatters as f64);
        if spatters > self.spatters + self.spatters.max(chance(self.spatters)) {
            Verdict::Burst
        } else if events < (self.events / 3.0).min(self.events - chance(self.events)) {
            Verdict::Quiet
        } else {
            Verdict::Steady
        }
    }
}
