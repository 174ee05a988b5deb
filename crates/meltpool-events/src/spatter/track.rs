//! One track: a Kalman filter that says where its next event will be, and a straight-line fit of
//! all its events that says what it was. Lengths are pixels and times are milliseconds.

use meltpool_core::nalgebra::{Matrix3, Vector2, Vector3};
use meltpool_core::{Event, Time};

use super::{Spatter, TrackerSettings};

/// The variance of an event's position about the droplet's centre.
const SCATTER: f64 = 4.0;
/// The variance of a new track's unknown velocity.
const ANY_VELOCITY: f64 = 150.0 * 150.0;
/// How fast the variance of the velocity grows, through drag and the scanner's turns.
const SWERVE: f64 = 60.0;
/// How late a pixel may answer. It smears a fast spatter along its path.
const LATENCY: f64 = 0.07;
/// From this many events on, a track knows its direction.
const GROWN: u32 = 10;
/// The widest spatter, as the root mean square distance of its events from its line.
const WIDEST: f64 = 3.0;
/// Events this near a track are its neighbours.
const NEAR: f64 = 20.0;
/// The share of its neighbours that a spatter's track must have taken.
const ALONE: f64 = 0.67;
/// No spatter stays in view for longer.
const LONGEST: Time = Time::from_micros(50_000);

fn millis(time: Time) -> f64 {
    time.nanos() as f64 * 1e-6
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Track {
    /// The time of the latest event, which `position` and `velocity` are for.
    end: Time,
    position: Vector2<f64>,
    velocity: Vector2<f64>,
    /// The variance of the position, its covariance with the velocity, and the velocity's
    /// variance. Both axes share them.
    doubt: [f64; 3],
    /// Zero once the track is closed.
    events: u32,
    /// The events that came near, taken or not, and the serial number of the last.
    nearby: u32,
    offered: u32,
    start: Time,
    from: Vector2<f64>,
    /// The mean of (x, y, time since `start`), and the sums of products about it.
    mean: Vector3<f64>,
    moments: Matrix3<f64>,
}

impl Track {
    pub(super) fn new(event: &Event) -> Self {
        let position = event.position().coords;
        Self {
            end: event.time,
            position,
            velocity: Vector2::zeros(),
            doubt: [SCATTER, 0.0, ANY_VELOCITY],
            events: 1,
            nearby: 1,
            offered: 0,
            start: event.time,
            from: position,
            mean: position.push(0.0),
            moments: Matrix3::zeros(),
        }
    }

    pub(super) fn start(&self) -> Time {
        self.start
    }

    #[inline]
    fn doubt_after(&self, wait: f64) -> [f64; 3] {
        let [position, both, velocity] = self.doubt;
        [
            position + wait * (2.0 * both + wait * (velocity + wait * SWERVE / 3.0)),
            both + wait * (velocity + wait * SWERVE / 2.0),
            velocity + wait * SWERVE,
        ]
    }

    /// How badly `event` fits, or `None` if it cannot belong. A grown track beats any young one.
    #[inline]
    pub(super) fn offer(&mut self, event: &Event, serial: u32) -> Option<f64> {
        (self.events > 0 && std::mem::replace(&mut self.offered, serial) != serial).then_some(())?;
        let wait = millis(event.time - self.end);
        let miss = event.position().coords - self.position - self.velocity * wait;
        self.nearby = self.nearby.saturating_add((miss.norm_squared() < NEAR * NEAR).into());
        let variance = self.doubt_after(wait)[0] + SCATTER;
        if self.events < GROWN {
            let cost = miss.norm_squared() / (16.0 * variance).min(200.0);
            return (cost < 1.0).then_some(2.0 + cost - f64::from(self.events) * 0.1);
        }
        let speed = self.velocity.norm_squared().max(1e-9);
        let along = miss.dot(&self.velocity).powi(2) / speed;
        let width = 6.0 * variance.min(4.0 * SCATTER);
        let cost =
            (miss.norm_squared() - along) / width + along / (width + speed * LATENCY * LATENCY);
        (cost < 1.0).then_some(cost)
    }

    #[inline]
    pub(super) fn add(&mut self, event: &Event) {
        let (seen, wait) = (event.position().coords, millis(event.time - self.end));
        let [position, both, velocity] = self.doubt_after(wait);
        let expected = self.position + self.velocity * wait;
        let weight = 1.0 / (position + SCATTER);
        self.position = expected + (seen - expected) * (position * weight);
        self.velocity += (seen - expected) * (both * weight);
        let kept = SCATTER * weight;
        self.doubt = [position * kept, both * kept, velocity - both * both * weight];
        self.end = event.time;
        self.pool(1, seen.push(millis(event.time - self.start)));
    }

    /// Adds `count` events around `mean` to the fit, apart from their own moments.
    #[inline]
    fn pool(&mut self, count: u32, mean: Vector3<f64>) {
        let (before, apart) = (f64::from(self.events), mean - self.mean);
        self.events = self.events.saturating_add(count);
        let share = f64::from(count) / f64::from(self.events);
        self.mean += apart * share;
        self.moments += apart * apart.transpose() * (before * share);
    }

    pub(super) fn has_ended(&self, now: Time, timeout: Time) -> bool {
        let patience = if self.events < GROWN { 0.3 } else { 1.0 } * millis(timeout);
        millis(now - self.end) > patience || now - self.start > LONGEST
    }

    /// Stops taking events, and gives the track as it was.
    pub(super) fn close(&mut self) -> Self {
        let track = *self;
        self.events = 0;
        track
    }

    fn mean_velocity(&self) -> Vector2<f64> {
        self.moments.column(2).xy() / self.moments.m33
    }

    /// Whether the events move steadily along a narrow path, unlike a flickering patch.
    pub(super) fn is_a_line(&self) -> bool {
        self.events >= GROWN && self.moments.m33 > 0.0 && {
            let (velocity, m) = (self.mean_velocity(), &self.moments);
            let spread = m.m11 + m.m22;
            let explained = velocity.norm_squared() * m.m33;
            let along = velocity.dot(&(m.fixed_view::<2, 2>(0, 0) * velocity));
            let across = spread - along / velocity.norm_squared();
            // A long track may also bend a little.
            let allowed = WIDEST * WIDEST * f64::from(self.events) + 0.01 * spread;
            explained > 0.7 * spread && across < allowed
        }
    }

    /// Whether `piece`, which has ended, was part of this spatter.
    pub(super) fn continues(&self, piece: &Self) -> bool {
        let wait = millis(piece.end - self.end);
        let miss = piece.position - self.position - self.velocity * wait;
        let speed = self.velocity.norm();
        self.events > 0
            && miss.perp(&self.velocity).abs() < (4.0 + 0.01 * speed * wait.abs()) * speed
            && miss.norm() < 8.0 + speed * (2.0 * LATENCY + 0.1 * wait.abs())
            && (piece.velocity - self.velocity).norm() < 0.3 * speed + 3.0 * piece.doubt[2].sqrt()
    }

    pub(super) fn absorb(&mut self, piece: &Self) {
        let start = self.start;
        if piece.start < start {
            self.mean.z += millis(self.start - piece.start);
            (self.start, self.from) = (piece.start, piece.from);
        }
        self.pool(piece.events, piece.mean + Vector3::z() * millis(piece.start - self.start));
        self.moments += piece.moments;
        // Pieces that ran side by side have counted the same neighbours.
        self.nearby = if piece.end > start {
            self.nearby.max(piece.nearby)
        } else {
            self.nearby.saturating_add(piece.nearby)
        };
        if piece.end > self.end {
            (self.end, self.position, self.velocity) = (piece.end, piece.position, piece.velocity);
        }
    }

    pub(super) fn spatter(&self, settings: &TrackerSettings) -> Option<Spatter> {
        let spatter = Spatter {
            start: self.start,
            end: self.end,
            from: self.from.into(),
            to: self.position.into(),
            velocity: self.mean_velocity() * 1000.0,
            events: self.events,
        };
        // Some of a glinting patch's events always line up, but a spatter flies alone.
        let alone = f64::from(self.events) >= ALONE * f64::from(self.nearby);
        (alone && self.events >= settings.min_events && spatter.length() >= settings.min_length_px)
            .then_some(spatter)
    }
}
