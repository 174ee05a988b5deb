//! How many events there are, in all and within and beyond a circle around the laser.

use std::ops::Add;

use meltpool_core::nalgebra::Point2;
use meltpool_core::{Event, SensorSize};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A circle around the laser's spot, which stays in one place in a coaxial view.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spot {
    /// Column and row.
    pub centre: Point2<f64>,
    /// In pixels. Within it is the keyhole; beyond it, spatter.
    pub radius: f64,
}

impl Spot {
    /// The radius that Dold and others chose for a 1280×720 sensor.
    pub const RADIUS: f64 = 60.0;

    /// The spot at column `x` and row `y`, with the usual [`RADIUS`](Self::RADIUS).
    pub fn at(x: f64, y: f64) -> Self {
        Self { centre: Point2::new(x, y), radius: Self::RADIUS }
    }

    /// Whether the event is within the circle, or on it.
    #[inline]
    pub fn contains(&self, event: &Event) -> bool {
        (event.position() - self.centre).norm_squared() <= self.radius * self.radius
    }

    pub(crate) fn check(&self, sensor: SensorSize) -> Result<(), Error> {
        let (x, y) = (self.centre.x, self.centre.y);
        let within = |value, side: usize| (0.0..side as f64).contains(&value);
        let on_sensor = within(x, sensor.width()) && within(y, sensor.height());
        let place = format!("at {x},{y} and the sensor is {sensor}");
        Error::unless(on_sensor, "the spot", place, "a column and a row of the sensor")?;
        Error::unless_positive("the spot's radius", self.radius)
    }
}

/// The events of one window. Divide by its length for a rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// All of them.
    pub total: u64,
    /// Those within the spot's circle, if there is a spot.
    pub inner: Option<u64>,
}

impl Counts {
    /// Counts `events`.
    pub fn of(events: &[Event], spot: Option<&Spot>) -> Self {
        let inner = |spot: &Spot| events.iter().filter(|event| spot.contains(event)).count() as u64;
        Self { total: events.len() as u64, inner: spot.map(inner) }
    }

    /// Those beyond the spot's circle, if there is a spot.
    pub fn outer(&self) -> Option<u64> {
        self.inner.map(|inner| self.total.saturating_sub(inner))
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let inner = self.inner.zip(other.inner).map(|(one, other)| one + other);
        Self { total: self.total + other.total, inner }
    }
}
