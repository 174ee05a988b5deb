//! Invents pools, traces their dots, and recovers them.

mod detection;
mod extension;
mod refinement;
mod rig;

use meltpool_surface::nalgebra::Point2;
use meltpool_surface::{Relief, Rig};

/// The published test surface: 8.75 mm wide, of radius 29 mm.
fn cap(x: f64, y: f64) -> f64 {
    (29.0 * 29.0 - x * x - y * y).sqrt() - (29.0 * 29.0 - 4.375 * 4.375_f64).sqrt()
}

/// An elliptic paraboloid with these half widths.
fn ellipse([cx, cy]: [f64; 2], [a, b]: [f64; 2], height: f64) -> impl Fn(f64, f64) -> f64 {
    move |x, y| height * (1.0 - ((x - cx) / a).powi(2) - ((y - cy) / b).powi(2))
}

fn dots(rig: &Rig, pool: &impl Relief) -> Vec<Point2<f64>> {
    rig.trace(pool).iter().map(|ray| ray.dot).collect()
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(6);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
