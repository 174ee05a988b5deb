//! A least-squares line through a track's events. Lengths are pixels and times are milliseconds.

use meltpool_core::nalgebra::{Vector2, Vector3};
use meltpool_core::{Event, Time};

use super::millis;

#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub(super) first: Event,
    pub(super) events: u32,
    /// The mean of (x, y, time since the first event).
    mean: Vector3<f64>,
    /// Sums about that mean: of the squares of x and y, and of each of the three times the time.
    squares: Vector2<f64>,
    by_time: Vector3<f64>,
}

impl Line {
    pub(super) fn new(event: &Event) -> Self {
        Self {
            first: *event,
            events: 1,
            mean: event.position().coords.push(0.0),
            squares: Vector2::zeros(),
            by_time: Vector3::zeros(),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, event: &Event) {
        self.pool(1, event.position().coords.push(millis(event.time - self.first.time)));
    }

    pub(super) fn join(&mut self, other: &Self) {
        if other.first.time < self.first.time {
            self.mean.z += millis(self.first.time - other.first.time);
            self.first = other.first;
        }
        self.pool(
            other.events,
            other.mean + Vector3::z() * millis(other.first.time - self.first.time),
        );
        self.squares += other.squares;
        self.by_time += other.by_time;
    }

    /// Adds `count` events around `mean`, apart from their own sums.
    #[inline]
    fn pool(&mut self, count: u32, mean: Vector3<f64>) {
        let before = f64::from(self.events);
        let apart = mean - self.mean;
        self.events = self.events.saturating_add(count);
        let share = f64::from(count) / f64::from(self.events);
        self.mean += apart * share;
        self.squares += Vector2::new(apart.x * apart.x, apart.y * apart.y) * (before * share);
        self.by_time += apart * apart.z * (before * share);
    }

    pub(super) fn velocity(&self) -> Vector2<f64> {
        self.by_time.xy() / self.by_time.z
    }

    pub(super) fn position(&self, time: Time) -> Vector2<f64> {
        self.mean.xy() + self.velocity() * (millis(time - self.first.time) - self.mean.z)
    }

    /// The share of the events' spread that is due to steady motion, and not to size or flicker.
    pub(super) fn steadiness(&self) -> f64 {
        self.velocity().norm_squared() * self.by_time.z / self.squares.sum()
    }
}
