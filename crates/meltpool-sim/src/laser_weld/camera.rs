//! The event camera, which looks along the beam. Times are milliseconds since the laser started.

use meltpool_core::nalgebra::{Point2, Vector2};
use meltpool_core::{Event, SensorSize, Time};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::Configuration;
use super::process::{arrivals, factor};
use super::seam::Seam;
use crate::noise::normal;

/// How long the camera records before the laser starts, and after it stops.
const MARGIN: f64 = 2.0;

pub(super) struct Camera {
    pub(super) sensor: SensorSize,
    pub(super) spot: Point2<f64>,
    pub(super) mm_per_px: f64,
    /// About 1 at the standard threshold.
    pub(super) sensitivity: f64,
    seam: Seam,
    /// The camera's clock, in microseconds, when the laser starts.
    zero: i64,
    events: Vec<Event>,
}

fn scatter(random: &mut Pcg64Mcg) -> Vector2<f64> {
    Vector2::new(normal(random), normal(random)).cast()
}

impl Camera {
    pub(super) fn new(configuration: Configuration, seam: Seam, random: &mut Pcg64Mcg) -> Self {
        let (sensor, mm_per_px) = match configuration {
            Configuration::OtherSystem => (SensorSize::VGA, 0.028),
            _ => (SensorSize::HD, 0.02),
        };
        let threshold = if configuration == Configuration::Sensitive { 0.55 } else { 1.0 };
        Self {
            sensor,
            spot: Point2::new(sensor.width() as f64, sensor.height() as f64) / 2.0,
            mm_per_px,
            sensitivity: factor(0.12, random) / threshold,
            seam,
            zero: random.random_range(100_000..2_000_000),
            events: Vec::new(),
        }
    }

    pub(super) fn clock(&self, ms: f64) -> Time {
        Time::from_micros(self.zero + (ms * 1000.0) as i64)
    }

    /// The pixel that sees a point of the workpiece, and the velocity of the view.
    pub(super) fn view(&self, point: Point2<f64>, ms: f64) -> (Point2<f64>, Vector2<f64>) {
        let (laser, heading) = self.seam.at(ms);
        let speed = if ms < self.seam.duration() { self.seam.speed } else { 0.0 };
        (self.spot + (point - laser) / self.mm_per_px, heading * speed)
    }

    /// Whether `pixel` is on the sensor.
    pub(super) fn covers(&self, pixel: Point2<f64>) -> bool {
        let within = |value: f64, side: usize| (-0.5..side as f64 - 0.5).contains(&value);
        within(pixel.x, self.sensor.width()) && within(pixel.y, self.sensor.height())
    }

    pub(super) fn emit(&mut self, ms: f64, pixel: Point2<f64>, on: bool) {
        if self.covers(pixel) {
            let (x, y) = ((pixel.x + 0.5) as u16, (pixel.y + 0.5) as u16);
            self.events.push(Event::new(self.clock(ms), x, y, on));
        }
    }

    /// The flicker of the keyhole and of the pool behind it, `glow` times the usual.
    pub(super) fn see_keyhole(&mut self, glow: impl Fn(f64) -> f64, random: &mut Pcg64Mcg) {
        const STEP: f64 = 0.25;
        for step in 0..(self.seam.duration() / STEP) as usize {
            let start = step as f64 * STEP;
            let heading = self.seam.at(start).1;
            let rate = 250.0 * glow(start) * self.sensitivity * (0.02 / self.mm_per_px).powi(2);
            for ms in arrivals(start..start + STEP, rate, random) {
                let behind = heading * -0.9 * random.random::<f64>().powi(3);
                let pixel = self.spot + (scatter(random) * 0.2 + behind) / self.mm_per_px;
                self.emit(ms, pixel, random.random());
            }
        }
    }

    /// The edges of the clamps, which glint as the laser passes each corner. A sensitive camera
    /// sees them from far along the sides too.
    pub(super) fn see_clamps(&mut self, strength: f64, random: &mut Pcg64Mcg) {
        for side in 0..4 {
            let passing = self.seam.corner(side);
            let (laser, heading) = self.seam.at(passing);
            let edge = laser + Vector2::new(heading.y, -heading.x) * random.random_range(2.5..3.5);
            let reach = 1.5 * self.sensitivity.powi(2) / self.seam.speed;
            let count = 1500.0 * strength * self.sensitivity.powi(2) * factor(0.3, random);
            for _ in 0..count as usize {
                let ms = passing + reach * f64::from(normal(random));
                let glint =
                    edge + heading * random.random_range(-1.5..1.5) + scatter(random) * 0.06;
                if (0.0..self.seam.duration()).contains(&ms) {
                    self.emit(ms, self.view(glint, ms).0, random.random());
                }
            }
        }
    }

    /// Background activity everywhere, and a few hot pixels.
    pub(super) fn add_noise(&mut self, random: &mut Pcg64Mcg) {
        let recording = -MARGIN..self.seam.duration() + MARGIN;
        let size = Vector2::new(self.sensor.width() as f64, self.sensor.height() as f64);
        let anywhere = |random: &mut Pcg64Mcg| size.map(|side| random.random::<f64>() * side - 0.5);
        let per_pixel_and_second = 0.02 * self.sensitivity.powi(3) * factor(0.3, random);
        let rate = per_pixel_and_second * self.sensor.area() as f64 / 1000.0;
        for ms in arrivals(recording.clone(), rate, random) {
            self.emit(ms, anywhere(random).into(), random.random());
        }
        for _ in 0..3 {
            let pixel = anywhere(random).into();
            for ms in arrivals(recording.clone(), factor(0.5, random), random) {
                self.emit(ms, pixel, true);
            }
        }
    }

    /// In the order in which a sensor reads them out.
    pub(super) fn into_events(mut self) -> Vec<Event> {
        self.events.sort_unstable_by_key(|event| (event.time, event.y, event.x, event.is_on()));
        self.events
    }
}
