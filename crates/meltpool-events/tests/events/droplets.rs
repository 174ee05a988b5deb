//! Droplets of every size and speed, made without the simulator, and things that are no droplets.

use meltpool_events::nalgebra::{Point2, Rotation2, Vector2};
use meltpool_events::{Event, SensorSize, Spatter, SpatterTracker, Time, TrackerSettings};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

/// How far each droplet flies, in pixels.
const WAY: f64 = 250.0;

struct Scene {
    events: Vec<Event>,
    random: Pcg64Mcg,
}

/// Where a droplet fires.
#[derive(Clone, Copy, Debug)]
enum Look {
    /// All over, thinning out from its middle, as when it is out of focus.
    Blurred,
    /// Along its leading edge, twice in each pixel.
    Sharp,
}

impl Scene {
    fn new() -> Self {
        Self { events: Vec::new(), random: Pcg64Mcg::seed_from_u64(11) }
    }

    /// `at` is from the sensor's middle.
    fn emit(&mut self, ms: f64, at: Vector2<f64>) {
        let pixel = Point2::new(640.5, 360.5) + at;
        self.events.push(Event::new(
            Time::from_secs(ms / 1e3),
            pixel.x as u16,
            pixel.y as u16,
            true,
        ));
    }

    fn normal(&mut self) -> Vector2<f64> {
        Vector2::from_fn(|_, _| self.random.sample(StandardNormal))
    }

    /// One that leaves at `start`, outwards at `angle`, at `speed` in pixels per millisecond.
    fn droplet(&mut self, look: Look, diameter: f64, speed: f64, start: f64, angle: f64) {
        for _ in 0..(0.75 * diameter * WAY) as usize {
            let way = self.random.random_range(0.0..WAY);
            let (offset, repeats) = match look {
                Look::Blurred => (self.normal() * diameter / 4.0, 1),
                Look::Sharp => {
                    let side: f64 = self.random.random_range(-1.0..1.0);
                    (Vector2::new((1.0 - side * side).sqrt(), side) * diameter / 2.0, 2)
                }
            };
            let at = Rotation2::new(angle) * (Vector2::new(70.0 + way, 0.0) + offset);
            (0..repeats).for_each(|i| self.emit(start + way / speed + 0.03 * f64::from(i), at));
        }
    }

    fn noise(&mut self, per_pixel_and_second: f64, ms: f64) {
        for _ in 0..(per_pixel_and_second * SensorSize::HD.area() as f64 * ms / 1e3) as usize {
            let at = [640.0, 360.0].map(|half| self.random.random_range(-half..half - 1.0));
            let time = self.random.random_range(0.0..ms);
            self.emit(time, at.into());
        }
    }

    fn tracker(&mut self, found: &mut Vec<Spatter>) -> SpatterTracker {
        self.events.sort_by_key(|event| event.time);
        let mut tracker =
            SpatterTracker::new(SensorSize::HD, None, TrackerSettings::default()).unwrap();
        tracker.push(&self.events, found);
        tracker
    }

    fn spatters(mut self) -> Vec<Spatter> {
        let mut found = Vec::new();
        self.tracker(&mut found).finish(&mut found);
        found
    }
}

fn speed(spatter: &Spatter) -> f64 {
    spatter.velocity.norm() / 1e3
}

#[test]
fn each_droplet_is_counted_once_whatever_its_size_and_speed() {
    for look in [Look::Blurred, Look::Sharp] {
        for diameter in [2.0, 8.0, 20.0, 40.0] {
            for truth in [0.5, 2.0, 15.0, 100.0, 400.0] {
                let mut scene = Scene::new();
                for i in (0..8).map(f64::from) {
                    scene.droplet(look, diameter, truth, 5.0 * i, 2.4 * i);
                }
                scene.noise(0.02, 40.0 + WAY / truth);
                let found = scene.spatters();
                let whole = |one: &&Spatter| {
                    (speed(one) / truth - 1.0).abs() < 0.1 && one.length() > 0.7 * WAY
                };
                let counts = (found.iter().filter(whole).count(), found.len());
                assert_eq!(counts, (8, 8), "{look:?} {diameter} {truth}");
            }
        }
    }
}

/// Eight so wide would overlap as they leave, so these go one by one.
#[test]
fn ripples_on_the_rim_of_a_very_wide_droplet_are_no_spatters() {
    for (look, diameter) in [(Look::Blurred, 60.0), (Look::Sharp, 60.0), (Look::Sharp, 80.0)] {
        for truth in [0.5, 2.0, 15.0, 100.0, 400.0] {
            let mut scene = Scene::new();
            for i in (0..4).map(f64::from) {
                scene.droplet(look, diameter, truth, (5.0 + 150.0 / truth) * i, 1.57 * i + 0.7);
            }
            scene.noise(0.02, 40.0 + 3.0 * WAY / truth);
            let found = scene.spatters();
            let right = found.iter().filter(|one| (speed(one) / truth - 1.0).abs() < 0.1).count();
            assert_eq!((right, found.len()), (4, 4), "{look:?} {diameter} {truth}");
        }
    }
}

#[test]
fn unlike_droplets_are_told_apart_on_a_noisy_sensor() {
    let mut scene = Scene::new();
    scene.droplet(Look::Sharp, 30.0, 3.0, 0.0, 0.0);
    // It overtakes the first, and passes right through it.
    scene.droplet(Look::Blurred, 3.0, 120.0, 40.0, 0.02);
    scene.droplet(Look::Blurred, 4.0, 5.0, 10.0, 1.0);
    scene.noise(2.0, 90.0);
    let mut speeds: Vec<_> = scene.spatters().iter().map(|one| speed(one).round() as u32).collect();
    speeds.sort();
    assert_eq!(speeds, [3, 5, 120]);
}

#[test]
fn two_that_leave_together_are_two() {
    let mut scene = Scene::new();
    scene.droplet(Look::Blurred, 16.0, 20.0, 0.0, 0.0);
    scene.droplet(Look::Blurred, 16.0, 20.0, 0.0, 0.15);
    assert_eq!(scene.spatters().len(), 2);
}

#[test]
fn a_lamp_a_hot_pixel_and_a_passing_edge_are_no_spatter_and_hold_no_window_back() {
    let mut scene = Scene::new();
    for ms in (0..100_000).map(|step| f64::from(step) / 100.0) {
        let flicker = scene.normal() * 10.0;
        scene.emit(ms, flicker);
    }
    (0..1000).for_each(|ms| scene.emit(ms.into(), Vector2::new(300.0, -200.0)));
    for ms in (0..9000).map(|step| f64::from(step) / 300.0) {
        let along = scene.random.random_range(-75.0..75.0) + 25.0 * ms - 400.0;
        let glint = Vector2::new(along, 200.0) + scene.normal() * 2.0;
        scene.emit(ms, glint);
    }
    scene.noise(0.1, 1000.0);
    assert!(scene.tracker(&mut Vec::new()).settled().unwrap().secs() > 0.5);
    assert_eq!(scene.spatters(), []);
}
