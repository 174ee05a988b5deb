//! The smooth closed line that best fits the edges in both frames.

use std::array::from_fn;
use std::f64::consts::TAU;

use meltpool_core::nalgebra::{Point2, Vector2};
use meltpool_core::{Celsius, Frame};

use super::fan::{Fan, RAYS};
use super::kelvin;
use crate::Regions;
use crate::moments::Moments;

/// Places tried along each ray, at equal ratios.
const STEPS: usize = 64;
/// Smaller hot regions, in pixels, have no shape to judge.
const LEAST_AREA: usize = 30;

// A whole step from liquid to solid in another camera scores 1. The weights beside that were chosen
// on simulated cladding.

/// What enclosing a solid reading costs, over a factor of e in radius. It may be a dip.
const COLD_COST: f32 = 0.15;
/// A wrong emissivity does not lower the absolute temperature by more than this share.
const DEEPEST_DIP: f32 = 0.3;
/// The weight of the thermal frame's own edge, which decides where no other camera shows one.
const THERMAL_EDGE: f32 = 0.04;

struct Pass {
    /// The outline lies within this factor of the guess.
    range: f32,
    /// Steps on each side of a place that its edge is measured over.
    reach: usize,
    /// What enclosing a liquid reading earns, over a factor of e in radius.
    hot_gain: f32,
    /// The cost of the squared change in the logarithm of the radius, from one ray to the next.
    stiffness: f32,
}

/// Finds the centre and the proportions for the next.
const ROUGH: Pass = Pass { range: 3.0, reach: 3, hot_gain: 1.0, stiffness: 20.0 };
const FINE: Pass = Pass { range: 1.5, reach: 2, hot_gain: 0.5, stiffness: 40.0 };

/// Adding this to a number leaves its nearest whole number in the low bits.
const ROUND: f32 = 12_582_912.0;

type Polar = [[f32; STEPS]; RAYS];

/// `witnesses` are the other images of the pool, each of `thermal`'s size.
pub(super) fn find(
    thermal: &Frame<Celsius>,
    hot: &Regions,
    witnesses: &[&[f32]],
    threshold: f32,
) -> Option<Fan> {
    let largest = hot.largest().filter(|region| region.area() >= LEAST_AREA)?;
    // Dips can cut the pool into pieces.
    let (middle, near) = (largest.centre(), 1.5 * (largest.area() as f64).sqrt());
    let pieces = hot.iter().filter(|region| (region.centre() - middle).norm() <= near);
    let mut fan = ellipse(Moments::of_runs(pieces.flat_map(|region| region.runs())));
    fan = search(&fan, ROUGH, thermal, witnesses, threshold);
    fan = ellipse(Moments::of_outline(&fan.contour()));
    Some(search(&fan, FINE, thermal, witnesses, threshold))
}

/// The ellipse with these moments' area, centre and proportions.
fn ellipse(moments: Moments) -> Fan {
    let (major, minor) = moments.variances();
    // A pixel's own extent keeps a line from having no width.
    let stretch = ((major + 1.0) / (minor + 1.0)).powf(0.25);
    let axis = moments.axis() * (2.0 * moments.area / TAU).sqrt();
    let (long, short) = (axis * stretch, Vector2::new(-axis.y, axis.x) / stretch);
    let rays = from_fn(|ray| {
        let (sin, cos) = (TAU * ray as f64 / RAYS as f64).sin_cos();
        (long * cos + short * sin).cast()
    });
    Fan { centre: moments.centre.cast(), rays }
}

/// The best outline near `guess`.
fn search(
    guess: &Fan,
    Pass { range, reach, hot_gain, stiffness }: Pass,
    thermal: &Frame<Celsius>,
    witnesses: &[&[f32]],
    threshold: f32,
) -> Fan {
    let pitch = 2.0 * range.ln() / STEPS as f32;
    let factor = |step: f32| (pitch * step).exp() / range;
    let factors: [f32; STEPS] = from_fn(|step| factor(step as f32));
    let (rows, columns) = (thermal.height() as u32, thermal.width() as u32);
    // Rounds, and vectorises where a cast does not. A negative place wraps beyond the frame.
    let nearest = |at: f32| (at + ROUND).to_bits().wrapping_sub(ROUND.to_bits());
    let pixel = |at: Point2<f32>| {
        let (x, y) = (nearest(at.x), nearest(at.y));
        if (x < columns) & (y < rows) { y.wrapping_mul(columns).wrapping_add(x) } else { u32::MAX }
    };
    let places = guess.rays.map(|ray| factors.map(|factor| pixel(guess.centre + ray * factor)));
    let polar = |image: &[f32]| -> Polar {
        places.map(|ray| ray.map(|place| image.get(place as usize).copied().unwrap_or(f32::NAN)))
    };

    let share = polar(thermal.as_slice())
        .map(|ray| ray.map(|t| known((t - threshold) * kelvin(threshold).recip())));
    // From -1 for solid to 1 for liquid; a pixel without a value is 0.
    let heat = share.map(|ray| ray.map(|share| (50.0 * share).clamp(-1.0, 1.0)));
    let mut scores = [[0.0; STEPS]; RAYS];
    for (scores, (heat, share)) in scores.iter_mut().zip(heat.iter().zip(&share)) {
        let mut enclosed = 0.0;
        for (score, (&heat, &share)) in scores.iter_mut().zip(heat.iter().zip(share)) {
            let beyond_a_dip = (share + DEEPEST_DIP).min(0.0);
            enclosed += pitch * ((hot_gain * heat).max(COLD_COST * heat) + 30.0 * beyond_a_dip);
            *score = enclosed;
        }
    }
    add_edges(&mut scores, &heat, THERMAL_EDGE, reach);
    for witness in witnesses {
        let values = polar(witness);
        add_edges(&mut scores, &values, 0.5 * slope(&values, &heat), reach);
    }

    let steps = best_loop(&scores, stiffness * pitch * pitch);
    let smooth = |ray: usize| {
        let around = (ray + RAYS - 2..).map(|ray| steps[ray % RAYS]);
        let sum: usize = around.zip([1, 4, 6, 4, 1]).map(|(step, weight)| step * weight).sum();
        // An edge lies between its step and the next, and straight sides cut a little off a curve.
        sum as f32 / 16.0 + 0.65
    };
    Fan { centre: guess.centre, rays: from_fn(|ray| guess.rays[ray] * factor(smooth(ray))) }
}

fn known(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

/// The least-squares slope of `heat` against `values`. It turns a camera's levels into heat's,
/// whether its pool is bright or dark, and is near zero for a camera that shows no pool.
fn slope(values: &Polar, heat: &Polar) -> f32 {
    let pairs = values.as_flattened().iter().zip(heat.as_flattened()).step_by(3);
    let mut sums = [0.0; 5];
    for (&x, &y) in pairs.filter(|(x, _)| x.is_finite()) {
        let (x, y) = (f64::from(x), f64::from(y));
        sums.iter_mut().zip([1.0, x, y, x * x, x * y]).for_each(|(sum, term)| *sum += term);
    }
    let [count, x, y, xx, xy] = sums;
    let variance = count * xx - x * x;
    // Below this the image is flat, and the variance is rounding.
    if variance > 1e-9 * count * xx { ((count * xy - x * y) / variance) as f32 } else { 0.0 }
}

/// Adds how far `values` fall outwards across each place, up to a limit, or sparks would win.
fn add_edges(scores: &mut Polar, values: &Polar, weight: f32, reach: usize) {
    for (scores, values) in scores.iter_mut().zip(values) {
        for (score, around) in scores[reach - 1..].iter_mut().zip(values.windows(2 * reach)) {
            let fall: f32 = (0..reach).map(|i| around[i] - around[reach + i]).sum();
            *score += known(weight / reach as f32 * fall).clamp(-0.5, 0.5);
        }
    }
}

/// The step on each ray that gives the highest total score, less `stiffness` times the squares of
/// the jumps between rays.
fn best_loop(scores: &Polar, stiffness: f32) -> [usize; RAYS] {
    const JUMP: usize = 4;
    // A lead-in and a lead-out let the line settle, so that its ends meet.
    const LEAD: usize = RAYS / 4;
    let costs: [f32; 2 * JUMP + 1] = from_fn(|i| stiffness * i.abs_diff(JUMP).pow(2) as f32);
    let mut totals = [[f32::MIN; STEPS + 2 * JUMP]; RAYS + 2 * LEAD];
    let mut reached = [0.0; STEPS];
    for (turn, total) in totals.iter_mut().enumerate() {
        let score = &scores[(turn + RAYS - LEAD) % RAYS];
        (0..STEPS).for_each(|step| total[JUMP + step] = reached[step] + score[step]);
        reached = [f32::MIN; STEPS];
        for (from, cost) in total.windows(STEPS).zip(costs) {
            for (best, from) in reached.iter_mut().zip(from) {
                *best = if from - cost > *best { from - cost } else { *best };
            }
        }
    }
    let mut step = highest(reached.into_iter());
    let mut steps = [0; RAYS];
    for (turn, total) in totals.iter().enumerate().skip(LEAD).rev() {
        let jump = highest(total[step..].iter().zip(costs).map(|(from, cost)| from - cost));
        step = (step + jump).saturating_sub(JUMP).min(STEPS - 1);
        steps[(turn - LEAD) % RAYS] = step;
    }
    steps
}

fn highest(values: impl Iterator<Item = f32>) -> usize {
    values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}
