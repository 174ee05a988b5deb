//! Frames to train a point mapper on, and the published cases to test it with.

use meltpool_core::nalgebra::{Point2, Point3, Vector2};
use meltpool_surface::{Rig, reading_order};
use rand::RngExt;

use super::{Family, Flaws, Pool};
use crate::noise::generator;

/// A random pool's dots in reading order, each with the point that it came from.
///
/// One pool in three is a spherical cap right under the electrode, as a standing torch makes; the
/// rest are of the [`Family::USUAL`]. All are scaled to the rig's spread of beams. Half of the
/// frames have dots missing or added, and a false dot is given its nearest true neighbour's point.
/// There is no frame if the rig does not show the pool's rows.
pub fn lesson(rig: &Rig, seed: u64) -> Option<Vec<(Point2<f64>, Point3<f64>)>> {
    let mut random = generator(seed, 2);
    let standing = random.random_bool(1.0 / 3.0);
    let family = if standing { Family::Cap } else { Family::USUAL[random.random_range(0..3)] };
    let pool = Pool::random(family, seed).scaled_to(rig);
    let pool = if standing { Pool { centre: Point2::origin(), ..pool } } else { pool };

    let mut flaws = Flaws { noise_mm: random.random_range(0.0..0.07), ..Flaws::default() };
    // Squaring makes a few flaws commoner than many.
    let share = random.random::<f64>().powi(2);
    match random.random_range(0..8) {
        0 => flaws.missing = 0.2 * share,
        1 => flaws.missing_together = 0.15 * share,
        2 => flaws.added = 0.15 * share,
        3 => (flaws.missing, flaws.added) = (0.2 * share, random.random_range(0.0..0.08)),
        _ => {}
    }
    let dots = flaws.observe(rig, &pool, seed);
    let source = |at: Point2<f64>| {
        let sources =
            dots.iter().filter_map(|dot| Some(((dot.at - at).norm_squared(), dot.source?)));
        Some((at, sources.min_by(|a, b| a.0.total_cmp(&b.0))?.1))
    };
    let places: Vec<_> = dots.iter().map(|dot| dot.at).collect();
    reading_order(rig, &places).ok()?.into_iter().map(source).collect()
}

/// The dots of [`Pool::published_cap`] without noise, then in the six spoilt forms of its paper.
///
/// The seed chooses which dots are lost and where the false ones fall.
pub fn published_cases(seed: u64) -> [(&'static str, Vec<Point2<f64>>); 7] {
    let (rig, exact) = (Rig::default(), Flaws { noise_mm: 0.0, ..Flaws::default() });
    let spoilt = |flaws: Flaws| -> Vec<_> {
        flaws.observe(&rig, &Pool::published_cap(), seed).iter().map(|dot| dot.at).collect()
    };
    let whole = reading_order(&rig, &spoilt(exact)).expect("a cap's dots form rows");
    let without = |lost: &[usize]| {
        (1..).zip(&whole).filter(|(nth, _)| !lost.contains(nth)).map(|(_, dot)| *dot).collect()
    };
    let fifteen = 15.0 / whole.len() as f64;
    // Before the first dot, but not where the next beam's would be.
    let early = whole[0] + Vector2::new(-3.0, 1.0);
    [
        ("clean", whole.clone()),
        ("15 % missing", spoilt(Flaws { missing: 0.15, ..exact })),
        ("15 missing together", spoilt(Flaws { missing_together: fifteen, ..exact })),
        ("15 added", spoilt(Flaws { added: fifteen, ..exact })),
        ("2nd and 3rd missing", without(&[2, 3])),
        ("5th, 7th, 8th and 10th missing", without(&[5, 7, 8, 10])),
        ("one added first", [&[early], &whole[..]].concat()),
    ]
}
