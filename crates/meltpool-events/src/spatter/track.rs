//! One track: a filter that says where its next event will be, and a line through all its events
//! that says what it was. Lengths are pixels and times are milliseconds.

use std::f64::consts::TAU;
use std::hint::select_unpredictable;

use meltpool_core::nalgebra::Vector2;
use meltpool_core::{Event, Time};

use super::covariance::Covariance;
use super::line::Line;
use super::motion::{Forecast, Motion};
use super::{Spatter, TrackerSettings, millis};

/// From this many events on, a track knows its direction and its size.
const GROWN: u32 = 10;
/// A track takes events within this square of a distance, in standard deviations.
const GATE: f64 = 10.0;
/// Those within this one are its fringe.
const FRINGE: f64 = 20.0;
/// Two tracks overlap within this one.
const OVERLAP: f64 = 6.0;
/// Events this near a track are its neighbours.
const NEAR: f64 = 20.0;
/// The longest silence that a slow track outlasts.
const LONGEST_SILENCE: f64 = 50.0;
/// What moves more slowly than this stands still, as a hot pixel or a lamp does.
const SLOWEST: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Young,
    Grown,
    Closed,
}

/// How well an event fits a grown track.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    /// The square of its distance, in standard deviations.
    distance: f64,
    /// The density of the track's events at its centre, per pixel and millisecond.
    peak: f64,
}

impl Fit {
    /// That density at the event, if the track may take it. It must be above `faintest`.
    #[inline]
    pub(super) fn density(self, faintest: f64) -> Option<f64> {
        // A cheap stand-in for the normal distribution's exp(-distance / 2).
        let density = || self.peak / (1.0 + self.distance / 32.0).powi(16);
        (self.distance < GATE).then(density).filter(|&density| density > faintest)
    }

    /// Whether it is too far out to take, but too near to be a new droplet.
    #[inline]
    pub(super) fn is_on_fringe(self, faintest: f64) -> bool {
        (GATE..FRINGE).contains(&self.distance) & (self.peak > faintest)
    }
}

/// A moving circle around a track. Only a piece whose circle it meets can be part of that track,
/// which is far quicker to tell than whether it is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    time: Time,
    position: Vector2<f64>,
    velocity: Vector2<f64>,
    radius: f64,
    /// Of the radius, per millisecond before or after `time`.
    growth: f64,
    /// The radius of its circle as a piece.
    size: f64,
}

impl Reach {
    #[inline]
    pub(super) fn meets(&self, piece: &Self) -> bool {
        let wait = millis(piece.time - self.time);
        let miss = piece.position - self.position - self.velocity * wait;
        miss.norm_squared() < (self.radius + self.growth * wait.abs() + piece.size).powi(2)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Track {
    pub(super) stage: Stage,
    motion: Motion,
    line: Line,
    /// The sum of the motion's scatter at each event.
    scatter: Covariance,
    /// The events that came near, taken or not.
    neighbours: u32,
}

impl Track {
    /// Whatever may begin at `event`. It ends soon unless more follow.
    pub(super) fn young(event: &Event) -> Self {
        Self {
            stage: Stage::Young,
            motion: Motion::new(event, 0.0),
            line: Line::new(event),
            scatter: Covariance::default(),
            neighbours: 1,
        }
    }

    /// A droplet whose events are known to come `interval` apart.
    pub(super) fn slow(event: &Event, interval: f64) -> Self {
        Self { stage: Stage::Grown, motion: Motion::new(event, interval), ..Self::young(event) }
    }

    /// One that follows nothing.
    pub(super) fn closed() -> Self {
        Self { stage: Stage::Closed, ..Self::young(&Event::default()) }
    }

    pub(super) fn first_event(&self) -> &Event {
        &self.line.first
    }

    /// Offers `event` to a young track. Lower is better, and infinity cannot belong.
    #[inline]
    pub(super) fn cost(&mut self, event: &Event) -> f64 {
        let forecast = self.motion.forecast(event.time);
        let miss = self.meet(event, &forecast) / (12.0 * forecast.covariance.trace()).min(200.0);
        select_unpredictable(miss < 1.0, miss, f64::INFINITY) - 0.1 * f64::from(self.line.events)
    }

    /// Offers `event` to a grown track.
    #[inline]
    pub(super) fn fit(&mut self, event: &Event) -> Fit {
        let forecast = self.motion.forecast(event.time);
        self.meet(event, &forecast);
        let area = TAU * forecast.covariance.determinant().sqrt();
        Fit {
            distance: forecast.distance_squared(event.position().coords),
            peak: 1.0 / (area * self.motion.interval.max(1e-4)),
        }
    }

    /// Counts `event` if it is a neighbour, and gives the square of its distance.
    #[inline]
    fn meet(&mut self, event: &Event, forecast: &Forecast) -> f64 {
        let miss = (event.position().coords - forecast.centre).norm_squared();
        self.neighbours = self.neighbours.saturating_add((miss < NEAR * NEAR).into());
        miss
    }

    #[inline]
    pub(super) fn add(&mut self, event: &Event) {
        let known = if self.stage == Stage::Grown { GROWN } else { 0 };
        self.motion.add(event, self.line.events.max(known));
        self.line.add(event);
        self.scatter = self.scatter + self.motion.scatter;
        if self.line.events >= GROWN {
            self.stage = Stage::Grown;
        }
    }

    pub(super) fn has_ended(&self, now: Time, timeout: Time) -> bool {
        let silence = millis(now - self.motion.time);
        match self.stage {
            Stage::Young => silence > 0.3 * millis(timeout),
            Stage::Grown => {
                // Long enough for a dozen events, and for a dozen pixels.
                let step = self.motion.interval.max(1.0 / self.line.velocity().norm());
                let patience = (12.0 * step).min(LONGEST_SILENCE).max(millis(timeout));
                let age = millis(now - self.line.first.time);
                silence > patience || self.length() + 10.0 < SLOWEST * age
            }
            Stage::Closed => true,
        }
    }

    pub(super) fn is_long_gone(&self, now: Time) -> bool {
        millis(now - self.motion.time) > LONGEST_SILENCE
    }

    fn length(&self) -> f64 {
        (self.motion.position - self.line.first.position().coords).norm()
    }

    /// Whether the events move on steadily, unlike a flickering patch.
    pub(super) fn flies(&self) -> bool {
        self.stage == Stage::Grown && self.line.events >= GROWN && self.line.steadiness() > 0.7
    }

    /// Whether the two follow parts of one droplet at `time`.
    pub(super) fn overlaps(&self, other: &Self, time: Time) -> bool {
        let (own, theirs) = (self.motion.forecast(time), other.motion.forecast(time));
        let both = Forecast { covariance: own.covariance + theirs.covariance, ..own };
        both.distance_squared(theirs.centre) < OVERLAP && self.motion.keeps_pace_with(&other.motion)
    }

    /// The bounds on distance in [`continues`](Self::continues), each at its widest.
    pub(super) fn reach(&self) -> Reach {
        let speed = self.motion.velocity.norm();
        let variance = self.motion.widest_forecast();
        Reach {
            time: self.motion.time,
            position: self.motion.position,
            velocity: self.motion.velocity,
            radius: (2.0 * FRINGE * variance).sqrt() + 0.14 * speed,
            growth: 0.1 * speed,
            size: (OVERLAP * variance).sqrt(),
        }
    }

    /// Whether `piece`, which has ended, followed this track's droplet.
    pub(super) fn continues(&self, piece: &Self) -> bool {
        let in_step = || {
            self.motion.keeps_pace_with(&piece.motion)
                && (self.overlaps(piece, piece.motion.time)
                    || self.has_on_its_path(piece) && self.flies())
        };
        self.stage == Stage::Grown && (in_step() || self.dwarfs(piece))
    }

    /// Whether `piece` is only a ripple at the rim of this far larger droplet.
    fn dwarfs(&self, piece: &Self) -> bool {
        let (first, last) = (piece.first_event(), &piece.motion);
        let ends_on_it =
            || self.motion.forecast(last.time).distance_squared(last.position) < 2.0 * FRINGE;
        // A wide droplet must go far before it is seen to fly, but no spatter stays within its reach.
        let is_in_reach = |time, place: Vector2<f64>| {
            let forecast = self.motion.forecast(time);
            (place - forecast.centre).norm_squared() < FRINGE * forecast.covariance.trace()
        };
        let stays_in_reach = || {
            is_in_reach(first.time, first.position().coords)
                && is_in_reach(last.time, last.position)
        };
        self.is_far_larger_than(piece) && (stays_in_reach() || ends_on_it() && self.flies())
    }

    /// The same with hindsight, by the line through all this track's events.
    pub(super) fn covers(&self, piece: &Self) -> bool {
        let is_in_reach = |time, place: Vector2<f64>| {
            let variance = self.scatter.trace() / f64::from(self.line.events);
            (place - self.line.position(time)).norm_squared() < FRINGE * variance
        };
        self.is_far_larger_than(piece)
            && is_in_reach(piece.line.first.time, piece.line.first.position().coords)
            && is_in_reach(piece.motion.time, piece.motion.position)
    }

    fn is_far_larger_than(&self, piece: &Self) -> bool {
        self.line.events / 30 > piece.line.events
    }

    fn has_on_its_path(&self, piece: &Self) -> bool {
        let wait = millis(piece.motion.time - self.motion.time).abs();
        let miss = piece.motion.position - self.motion.forecast(piece.motion.time).centre;
        let speed = self.motion.velocity.norm();
        let size = self.motion.scatter.trace().sqrt();
        let sideways = miss.perp(&self.motion.velocity).abs() / speed;
        sideways < 3.0 + size + 0.01 * speed * wait
            && miss.norm() < 8.0 + size + speed * (0.14 + 0.1 * wait)
    }

    /// Takes in a piece that has ended.
    pub(super) fn absorb(&mut self, piece: &Self) {
        let side_by_side =
            piece.motion.time > self.line.first.time && self.motion.time > piece.line.first.time;
        self.neighbours = if side_by_side {
            self.neighbours.max(piece.neighbours)
        } else {
            self.neighbours.saturating_add(piece.neighbours)
        };
        self.line.join(&piece.line);
        self.scatter = self.scatter + piece.scatter;
        if piece.motion.time > self.motion.time {
            self.motion = piece.motion;
        }
    }

    /// Takes in a track that follows another part of the same droplet, and closes it.
    pub(super) fn merge(&mut self, other: &mut Self) {
        let mut motions = [self.motion, other.motion];
        if other.line.events > self.line.events {
            motions.reverse();
        }
        let [mut joined, lesser] = motions;
        joined.join(&lesser);
        self.absorb(other);
        self.motion = joined;
        other.stage = Stage::Closed;
    }

    /// The spatter that it followed, unless it followed glints.
    pub(super) fn spatter(&self, settings: &TrackerSettings) -> Option<Spatter> {
        let events = f64::from(self.line.events);
        let velocity = self.line.velocity();
        let heading = velocity.normalize();
        let scatter = self.scatter.map(|sum| sum / events);
        let along = heading.dot(&scatter.times(heading)).max(0.0).sqrt();
        let across = (scatter.trace() - along * along).max(0.0).sqrt();

        let long =
            self.line.events >= settings.min_events && self.length() >= settings.min_length_px;
        // An edge that passes the camera is far longer one way than the other.
        let smear = 0.08 * velocity.norm();
        let round = along < 2.0 * across + 3.0 + smear && across < 3.0 * along + 6.0;
        // Some glints always line up, but a droplet fires much of its path, and flies alone.
        let solid = events > 0.2 * self.length() * across;
        let alone = events >= 0.5 * f64::from(self.neighbours);
        (long && round && solid && alone).then(|| Spatter {
            start: self.line.first.time,
            end: self.motion.time,
            from: self.line.first.position(),
            to: self.motion.position.into(),
            velocity: velocity * 1000.0,
            events: self.line.events,
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::*;

    #[test]
    fn no_track_continues_a_piece_beyond_its_reach() {
        let mut random = Pcg64Mcg::seed_from_u64(1);
        let mut track = || {
            let mut up_to = |most: f64| random.random_range(0.0..most);
            let speed = [2.0, 300.0][up_to(2.0) as usize] * (0.5 + up_to(0.5));
            let left = up_to(400.0);
            let top = up_to(150.0);
            let width = 1.0 + up_to(30.0);
            let events = [10, 400][up_to(2.0) as usize];
            let mut events = (0..events).map(|step| {
                let way = 60.0 * f64::from(step) / f64::from(events);
                let time = Time::from_secs((left + way) / speed / 1e3);
                Event::new(
                    time,
                    (left + way + up_to(width)) as u16,
                    (top + up_to(width)) as u16,
                    true,
                )
            });
            let mut track = Track::young(&events.next().unwrap());
            events.for_each(|event| track.add(&event));
            track
        };
        let tracks: Vec<_> = (0..400).map(|_| track()).collect();
        let pairs = tracks.iter().flat_map(|one| tracks.iter().map(move |piece| (one, piece)));
        let continued: Vec<_> = pairs.filter(|(one, piece)| one.continues(piece)).collect();
        assert!(continued.len() > 2 * tracks.len(), "{}", continued.len());
        assert!(continued.iter().all(|(one, piece)| one.reach().meets(&piece.reach())));
    }
}
