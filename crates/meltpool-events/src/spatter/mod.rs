//! Follows each spatter across the sensor, event by event.
//!
//! A glowing droplet makes each pixel brighter as it arrives, so its ON events lie on a line in
//! space and time. Each event joins the track that best predicts it, or starts a new one. A coarse
//! grid remembers which tracks passed nearby, so an event costs the same however many there are.

mod track;

use meltpool_core::nalgebra::{Point2, Vector2};
use meltpool_core::{Event, SensorSize, Time};
use serde::{Deserialize, Serialize};

use self::track::Track;
use crate::{Error, Spot};

/// The side of a grid cell, in pixels.
const CELL: usize = 10;
/// How often ended tracks are looked for.
const SWEEP: Time = Time::from_micros(200);
/// With more tracks than this the scene is not spatter, and no more are started.
const MOST_TRACKS: usize = 1 << 15;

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
    /// A track ends after this long without an event.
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
    tracks: Vec<Track>,
    /// Indices into `tracks`: those in use, and the others.
    live: Vec<u32>,
    free: Vec<u32>,
    /// For each cell, with a border all round, the track of its latest event. An entry may be
    /// stale, which is harmless: a track only takes events that it predicts.
    grid: Vec<u32>,
    stride: usize,
    swept: Option<Time>,
    /// Numbers the events, so that a track in several cells is offered each only once.
    serial: u32,
}

impl SpatterTracker {
    /// Events within the `spot`'s circle are ignored, since the keyhole's flicker hides tracks.
    pub fn new(
        sensor: SensorSize,
        spot: Option<Spot>,
        settings: TrackerSettings,
    ) -> Result<Self, Error> {
        spot.map_or(Ok(()), |spot| spot.check(sensor))?;
        Error::unless_positive("the shortest track", settings.min_length_px)?;
        Error::unless_positive("the tracker's timeout", settings.timeout.secs())?;
        let stride = sensor.width() / CELL + 3;
        let grid = vec![u32::MAX; stride * (sensor.height() / CELL + 3)];
        let (tracks, live, free) = Default::default();
        Ok(Self {
            settings,
            sensor,
            spot,
            tracks,
            live,
            free,
            grid,
            stride,
            swept: None,
            serial: 0,
        })
    }

    /// Takes the next events, and appends the spatters that have ended to `found`.
    pub fn push(&mut self, events: &[Event], found: &mut Vec<Spatter>) {
        for event in events {
            if self.swept.is_none_or(|swept| event.time - swept >= SWEEP) {
                self.sweep(Some(event.time), found);
            }
            let outside = self.spot.is_none_or(|spot| !spot.contains(event));
            if event.is_on() && outside && self.sensor.index(event).is_some() {
                self.assign(event);
            }
        }
    }

    /// Ends every track, as when the stream has ended.
    pub fn finish(&mut self, found: &mut Vec<Spatter>) {
        self.sweep(None, found);
    }

    /// Every spatter that started before this time has been given out.
    pub fn settled(&self) -> Option<Time> {
        self.live.iter().map(|&id| self.tracks[id as usize].start()).chain(self.swept).min()
    }

    fn assign(&mut self, event: &Event) {
        let corner = usize::from(event.y) / CELL * self.stride + usize::from(event.x) / CELL;
        let mut best = None;
        self.serial = self.serial.wrapping_add(1);
        for row in 0..3 {
            for &id in &self.grid[corner + row * self.stride..][..3] {
                if let Some(track) = self.tracks.get_mut(id as usize)
                    && let Some(cost) = track.offer(event, self.serial)
                    && best.is_none_or(|(least, _)| cost < least)
                {
                    best = Some((cost, id));
                }
            }
        }
        let id = if let Some((_, id)) = best {
            self.tracks[id as usize].add(event);
            id
        } else if let Some(id) = self.free.pop() {
            self.tracks[id as usize] = Track::new(event);
            self.live.push(id);
            id
        } else if self.tracks.len() < MOST_TRACKS {
            self.live.push(self.tracks.len() as u32);
            self.tracks.push(Track::new(event));
            self.tracks.len() as u32 - 1
        } else {
            return;
        };
        self.grid[corner + self.stride + 1] = id;
    }

    /// Closes the tracks that have ended by `now`, or all of them.
    fn sweep(&mut self, now: Option<Time>, found: &mut Vec<Spatter>) {
        self.swept = now;
        let (tracks, timeout) = (&mut self.tracks, self.settings.timeout);
        let mut lines: Vec<u32> = Vec::new();
        lines.extend(self.live.iter().filter(|&&id| tracks[id as usize].is_a_line()));
        self.live.retain(|&id| {
            if now.is_some_and(|now| !tracks[id as usize].has_ended(now, timeout)) {
                return true;
            }
            let ended = tracks[id as usize].close();
            self.free.push(id);
            if ended.is_a_line() {
                // Crossing another track, or a faint stretch, can break one spatter into pieces.
                match lines.iter().find(|&&other| tracks[other as usize].continues(&ended)) {
                    Some(&other) => tracks[other as usize].absorb(&ended),
                    None => found.extend(ended.spatter(&self.settings)),
                }
            }
            false
        });
    }
}
