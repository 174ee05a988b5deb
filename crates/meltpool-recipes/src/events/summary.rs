use std::fmt;

use meltpool_core::{SensorSize, Warning};
use meltpool_events::{VerdictSpan, WindowVerdict};
use meltpool_monitor::Class;
use serde::Serialize;

/// The content of `summary.json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WeldSummary {
    /// The size of the projections.
    pub sensor: SensorSize,
    /// After the filters.
    pub events: u64,
    /// Those within the spot's circle.
    pub inner: Option<u64>,
    /// Those beyond it.
    pub outer: Option<u64>,
    /// The first event's time, on the camera's clock.
    pub start_s: Option<f64>,
    /// The last event's.
    pub end_s: Option<f64>,
    /// Tracks found.
    pub spatters: u64,
    /// How many pixels the hot-pixel filter silenced.
    pub hot_pixels: Option<usize>,
    /// How many windows got a verdict.
    pub windows: usize,
    /// Where the weld is unlike the rest of itself.
    pub stretches: Vec<VerdictSpan>,
    /// The model's class for the whole weld.
    pub class: Option<Class>,
    /// The centre of cell `[0, 0]` of the `seam` arrays, as x and y in millimetres.
    pub seam_origin_mm: Option<[f64; 2]>,
    /// The side of their cells.
    pub seam_mm_per_cell: Option<f64>,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// The finding in a few words, such as `Steady` or `2 bursts of spatter, 1 quiet stretch`.
impl fmt::Display for WeldSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |verdict, one: &str, many: &str| {
            let count = self.stretches.iter().filter(|stretch| stretch.verdict == verdict).count();
            (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { many }))
        };
        let found = [
            count(WindowVerdict::Burst, "burst of spatter", "bursts of spatter"),
            count(WindowVerdict::Quiet, "quiet stretch", "quiet stretches"),
        ];
        let finding = match found.into_iter().flatten().collect::<Vec<_>>() {
            _ if self.events == 0 => "No events".into(),
            found if !found.is_empty() => found.join(", "),
            _ if self.windows < 3 => "Too short to compare its windows".into(),
            _ => "Steady".into(),
        };
        match &self.class {
            Some(class) => write!(f, "{finding}; classed as {}", class.label),
            None => f.write_str(&finding),
        }
    }
}
