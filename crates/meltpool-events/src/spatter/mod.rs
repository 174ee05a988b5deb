//! Follows each spatter across the sensor, event by event.
//!
//! A glowing droplet makes each pixel brighter as it arrives, so its ON events lie along a path in
//! space and time. Each event joins the track that best predicts it, or starts a young one. Tracks
//! learn their droplet's size and pace, and those that turn out to share a droplet merge.

mod covariance;
mod grid;
mod line;
mod motion;
mod track;

use std::hint::select_unpredictable;

use meltpool_core::nalgebra::{Point2, Vector2};
use meltpool_core::{Event, SensorSize, Time};
use serde::{Deserialize, Serialize};

use self::grid::Grid;
use self::track::{Reach, Stage, Track};
use crate::{Error, Spot};

/// How often ended tracks are looked for.
const SWEEP: Time = Time::from_micros(200);
/// With more tracks than this the scene is not spatter, and no more are started. The grid keeps
/// their numbers in 16 bits.
const MOST_TRACKS: usize = 1 << 15;

fn millis(time: Time) -> f64 {
    time.nanos() as f64 * 1e-6
}

/// One spatter's track, in the camera's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spatter {
    /// When it was first seen.
    pub start: Time,
    /// When it was last seen.
    pub end: Time,
    /// Where it was first seen.
    pub from: Point2<f64>,
    /// Where it was last seen.
    pub to: Point2<f64>,
    /// Its mean velocity in pixels per second. This includes the camera's own motion, which
    /// [`Workpiece::flight`](crate::Workpiece::flight) takes out.
    pub velocity: Vector2<f64>,
    /// Its ON events. Per pixel of track, they grow with its size and brightness.
    pub events: u32,
}

impl Spatter {
    /// The track's length in pixels.
    pub fn length(&self) -> f64 {
        (self.to - self.from).norm()
    }

    /// The direction in the image: 0° towards rising columns, 90° towards rising rows.
    pub fn direction_deg(&self) -> f64 {
        self.velocity.y.atan2(self.velocity.x).to_degrees()
    }
}

/// What counts as a spatter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrackerSettings {
    /// The shortest track.
    pub min_length_px: f64,
    /// The fewest ON events.
    pub min_events: u32,
    /// A track ends after this long without an event, or longer if its droplet is slow.
    pub timeout: Time,
}

impl Default for TrackerSettings {
    fn default() -> Self {
        Self { min_length_px: 25.0, min_events: 14, timeout: Time::from_micros(1000) }
    }
}

/// Finds spatters in a stream in time order. Its memory follows the tracks in flight.
#[derive(Clone, Debug)]
pub struct SpatterTracker {
    settings: TrackerSettings,
    sensor: SensorSize,
    spot: Option<Spot>,
    /// The first is never used. It stands for none in the cells that no track has passed.
    tracks: Vec<Track>,
    /// Indices into `tracks`: those in use, and the others.
    live: Vec<usize>,
    free: Vec<usize>,
    /// Ended tracks wait here, since a wide droplet begins as many and is only later seen to be one.
    held: Vec<Track>,
    grid: Grid,
    swept: Option<Time>,
}

impl SpatterTracker {
    /// Events within the `spot`'s circle are ignored, since the keyhole's flicker hides tracks.
    ///
    /// # Errors
    /// [`Error::Setting`] if the spot is off the sensor, or a length or a time is not above zero.
    pub fn new(
        sensor: SensorSize,
        spot: Option<Spot>,
        settings: TrackerSettings,
    ) -> Result<Self, Error> {
        spot.map_or(Ok(()), |spot| spot.check(sensor))?;
        Error::unless_positive("the shortest track", settings.min_length_px)?;
        Error::unless_positive("the tracker's timeout", settings.timeout.secs())?;
        Ok(Self {
            settings,
            sensor,
            spot,
            tracks: vec![Track::closed()],
            live: Vec::new(),
            free: Vec::new(),
            held: Vec::new(),
            grid: Grid::new(sensor),
            swept: None,
        })
    }

    /// Takes the next events, and appends to `found` the spatters that ended 50 ms ago.
    pub fn push(&mut self, mut events: &[Event], found: &mut Vec<Spatter>) {
        while let Some(first) = events.first() {
            if self.swept.is_none_or(|swept| first.time - swept >= SWEEP) {
                self.sweep(Some(first.time), found);
            }
            let swept = self.swept.unwrap_or(first.time);
            let count = events.partition_point(|event| event.time - swept < SWEEP).max(1);
            self.follow(&events[..count]);
            events = &events[count..];
        }
    }

    /// Ends every track, as when the stream has ended.
    pub fn finish(&mut self, found: &mut Vec<Spatter>) {
        self.sweep(None, found);
    }

    /// Every spatter that started before this time has been given out.
    pub fn settled(&self) -> Option<Time> {
        let open = self.live.iter().map(|&id| &self.tracks[id]).chain(&self.held);
        open.map(|track| track.first_event().time).chain(self.swept).min()
    }

    /// Assigns the events that may be a spatter's.
    fn follow(&mut self, events: &[Event]) {
        for events in events.chunks(64) {
            let mut counts = [false; 64];
            for (counts, event) in counts.iter_mut().zip(events) {
                let outside = self.spot.is_none_or(|spot| !spot.contains(event));
                *counts = event.is_on() & outside & self.sensor.index(event).is_some();
            }
            for index in indices_where(&counts) {
                self.assign(&events[index]);
            }
        }
    }

    /// A grown track beats any young one.
    fn assign(&mut self, event: &Event) {
        let cell = self.grid.cell(event);
        self.grid.count(cell, event.time);
        let faintest = self.grid.faintest();
        let mut best = None;
        let mut second = None;
        let mut on_fringe = false;
        for id in self.near(cell, Stage::Grown) {
            let fit = self.tracks[id].fit(event);
            on_fringe |= fit.is_on_fringe(faintest);
            let bid = fit.density(faintest).map(|density| (density, id));
            if bid > best {
                second = std::mem::replace(&mut best, bid);
            } else if bid > second {
                second = bid;
            }
        }
        if let (Some((_, one)), Some((_, other))) = (best, second)
            && let Ok([one, other]) = self.tracks.get_disjoint_mut([one, other])
            && one.overlaps(other, event.time)
        {
            one.merge(other);
        }
        if let Some(id) = best.map(|(_, id)| id).or_else(|| self.best_young(cell, event)) {
            self.tracks[id].add(event);
            self.grid.enter(cell, id, self.tracks[id].stage);
        } else if !on_fringe {
            self.open(cell, Track::young(event));
        }
    }

    fn best_young(&mut self, cell: usize, event: &Event) -> Option<usize> {
        let mut best = 0;
        let mut least = f64::INFINITY;
        for id in self.near(cell, Stage::Young) {
            let cost = self.tracks[id].cost(event);
            best = select_unpredictable((cost < least) | (cost == least) & (id > best), id, best);
            least = least.min(cost);
        }
        least.is_finite().then_some(best)
    }

    /// Each track at `stage` near `cell`, once.
    #[inline(always)]
    fn near(&self, cell: usize, stage: Stage) -> impl Iterator<Item = usize> + use<> {
        let ids = self.grid.tracks_near(cell, stage);
        let counts: [bool; 9] = std::array::from_fn(|at| {
            let is_new = ids[..at].iter().fold(true, |is_new, &id| is_new & (id != ids[at]));
            is_new & (self.tracks[ids[at]].stage == stage)
        });
        indices_where(&counts).map(move |at| ids[at])
    }

    fn open(&mut self, cell: usize, track: Track) {
        let id = self.free.pop().unwrap_or(self.tracks.len());
        match self.tracks.get_mut(id) {
            Some(closed) => *closed = track,
            None if id <= MOST_TRACKS => self.tracks.push(track),
            None => return,
        }
        self.live.push(id);
        self.grid.enter(cell, id, track.stage);
    }

    /// Closes the tracks that have ended by `now`, or all of them.
    fn sweep(&mut self, now: Option<Time>, found: &mut Vec<Spatter>) {
        self.swept = now;
        let tracks = &self.tracks;
        let timeout = self.settings.timeout;
        let is_over = |id: &mut usize| now.is_none_or(|now| tracks[*id].has_ended(now, timeout));
        let over: Vec<usize> = self.live.extract_if(.., is_over).collect();
        let mut strays = Vec::new();
        let mut reaches = None;
        for &id in &over {
            let ended = self.tracks[id];
            self.tracks[id].stage = Stage::Closed;
            self.free.push(id);
            if ended.stage == Stage::Young {
                strays.push(*ended.first_event());
                continue;
            }
            self.held.retain(|piece| !ended.covers(piece));
            if ended.flies() {
                // Crossing another track, or a faint stretch, can break one spatter into pieces.
                let reaches = reaches.get_or_insert_with(|| self.reaches(&over));
                let piece = ended.reach();
                let mut near = reaches.iter_mut().filter(|(_, reach)| reach.meets(&piece));
                match near.find(|(other, _)| self.tracks[*other].continues(&ended)) {
                    Some((other, reach)) => {
                        self.tracks[*other].absorb(&ended);
                        *reach = self.tracks[*other].reach();
                    }
                    None => self.hold(ended),
                }
            }
        }
        self.release(now, found);
        // A slow droplet's events are too far apart for a young track to join them.
        for stray in strays.iter().filter(|_| now.is_some()) {
            let cell = self.grid.cell(stray);
            if let Some(interval) = self.grid.add_stray(cell, stray.time) {
                self.open(cell, Track::slow(stray, interval));
            }
        }
    }

    fn hold(&mut self, ended: Track) {
        if ended.spatter(&self.settings).is_some()
            && !self.held.iter().any(|held| held.covers(&ended))
        {
            self.held.push(ended);
        }
    }

    /// Gives out the held tracks that have waited long enough by `now`, or all of them.
    fn release(&mut self, now: Option<Time>, found: &mut Vec<Spatter>) {
        let is_due = |piece: &mut Track| now.is_none_or(|now| piece.is_long_gone(now));
        for piece in self.held.extract_if(.., is_due) {
            if !self.live.iter().any(|&id| self.tracks[id].covers(&piece)) {
                found.extend(piece.spatter(&self.settings));
            }
        }
    }

    /// Each grown track and its reach: first the live ones, then those that are `over`.
    fn reaches(&self, over: &[usize]) -> Vec<(usize, Reach)> {
        let all = self.live.iter().chain(over).copied();
        let grown = all.filter(|&id| self.tracks[id].stage == Stage::Grown);
        grown.map(|id| (id, self.tracks[id].reach())).collect()
    }
}

/// The indices of up to 64 `flags` that are set. Nobody can predict them, so they are gathered
/// without a branch for each.
#[inline(always)]
fn indices_where(flags: &[bool]) -> impl Iterator<Item = usize> + use<> {
    let mut bits = flags.iter().zip(0..).fold(0, |bits, (&flag, at)| bits | u64::from(flag) << at);
    std::iter::from_fn(move || {
        let index = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}
