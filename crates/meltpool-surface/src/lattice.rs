//! Numbers the dots by row and column, without yet knowing which beam is which.
//!
//! The numbering grows outwards from a central dot. A smooth map from row and column to position,
//! updated with every dot, says where to look for the next, so it steps round holes and past
//! false dots.

use std::collections::VecDeque;

use meltpool_core::nalgebra::{Matrix2, Point2, SMatrix, SVector, Vector2};
use meltpool_geometry::median;

use crate::{Error, Rig};

/// The share of a frame's dots that must be the pool's.
pub(crate) const LEAST_SHARE: f64 = 0.6;
/// Terms of the map: a quartic in row and column.
const TERMS: usize = 15;
/// How far each degree of the map may bend the lattice four rows from the seed, in cells.
const BEND: [f64; 5] = [0.1, 0.6, 0.5, 0.3, 0.15];
/// How far a dot may lie from even a perfect map, in cells.
const SCATTER: f64 = 0.07;

/// For each dot its row and column, counted from any one of them, or `None` off the lattice.
pub(crate) type Numbering = Vec<Option<Vector2<i32>>>;

/// Sorts dots as a page is read: rows from the top of the screen, each by rising y.
///
/// The rows are arched, so each is followed along its own curve. A dot between rows joins the row
/// of its nearest neighbour. Dots that do not form rows are an error.
pub fn reading_order(rig: &Rig, dots: &[Point2<f64>]) -> Result<Vec<Point2<f64>>, Error> {
    let numbering = number(rig, dots)?;
    let row_near = |dot: &Point2<f64>| {
        let rows = dots.iter().zip(&numbering).filter_map(|(other, place)| {
            place.map(|place| ((other - dot).norm_squared(), place.x))
        });
        rows.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, row)| row)
    };
    let mut rows: Vec<_> = (dots.iter().zip(&numbering))
        .map(|(dot, place)| (place.map_or_else(|| row_near(dot), |place| place.x), *dot))
        .collect();
    rows.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.x.total_cmp(&b.1.x)));
    Ok(rows.into_iter().map(|(_, dot)| dot).collect())
}

pub(crate) fn number(rig: &Rig, dots: &[Point2<f64>]) -> Result<Numbering, Error> {
    rig.check_dots(dots)?;
    let leans: Vec<_> = dots.iter().map(|&dot| rig.lean(dot)).collect();
    let middle =
        Point2::from([0, 1].map(|axis| median(leans.iter().map(|p| p[axis])).unwrap_or(0.0)));
    let mut central: Vec<_> = (0..dots.len()).collect();
    let remoteness = |&dot: &usize| (leans[dot] - middle).norm_squared();
    central.sort_unstable_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
    central.truncate(24);

    let count = |numbering: &Numbering| numbering.iter().flatten().count();
    let mut best = vec![None; dots.len()];
    if let Some(to_cells) = cell(rig, &leans, &central).and_then(|cell| cell.try_inverse()) {
        // The first seed may itself be a false dot.
        for &seed in &central[..6] {
            let cells: Vec<_> = leans.iter().map(|lean| to_cells * (lean - leans[seed])).collect();
            best = std::cmp::max_by_key(grow(rig, &cells), best, count);
            if count(&best) as f64 >= 0.87 * dots.len() as f64 {
                break;
            }
        }
    }
    match count(&best) {
        found if found >= Rig::FEWEST_DOTS && found as f64 >= LEAST_SHARE * dots.len() as f64 => {
            Ok(best)
        }
        found => Err(Error::Unexplained(format!(
            "only {found} of {} lie in the rows and columns that a convex pool gives",
            dots.len()
        ))),
    }
}

/// The steps to the next row and to the next column, as columns, among the `central` dots.
fn cell(rig: &Rig, leans: &[Point2<f64>], central: &[usize]) -> Option<Matrix2<f64>> {
    let (row, column) = (usual_step(leans, central, 0)?, usual_step(leans, central, 1)?);
    // In a sheared lattice the nearest dot may be a diagonal one. The true steps are second
    // derivatives of one surface, so their cross terms agree.
    let pitch = rig.pitch_mm();
    let twist = |[row, column]: &[Vector2<f64>; 2]| (row.y / pitch.x - column.x / pitch.y).abs();
    let choices = [
        [row, column],
        [row + column, column],
        [row - column, column],
        [row, column + row],
        [row, column - row],
    ];
    let steps = choices.into_iter().min_by(|a, b| twist(a).total_cmp(&twist(b)))?;
    Some(Matrix2::from_columns(&steps))
}

/// The commonest step from a central dot to its nearest neighbour roughly along `axis`.
fn usual_step(leans: &[Point2<f64>], central: &[usize], axis: usize) -> Option<Vector2<f64>> {
    let nearest = |&dot: &usize| {
        let steps = leans.iter().map(|other| other - leans[dot]);
        let ahead = steps.filter(|step| step[1 - axis].abs() < 0.7 * step[axis]);
        ahead.min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))
    };
    let steps: Vec<_> = central.iter().filter_map(nearest).collect();
    let like = |step: Vector2<f64>| {
        steps
            .iter()
            .filter(move |&other| (other - step).norm_squared() < 0.06 * step.norm_squared())
    };
    let usual = *steps.iter().max_by_key(|&&step| like(step).count())?;
    Some(like(usual).sum::<Vector2<f64>>() / like(usual).count() as f64)
}

/// Numbers `dots`, given in cells from the seed, by recursive least squares.
fn grow(rig: &Rig, dots: &[Vector2<f64>]) -> Numbering {
    let (reach, pitch) = (rig.grid(), rig.pitch_mm());
    let slot = |place: Vector2<i32>| {
        (place.x.abs() < reach.x && place.y.abs() < reach.y)
            .then(|| ((place.x + reach.x) * 2 * reach.y + place.y + reach.y) as usize)
    };
    let mut busy = vec![false; (4 * reach.x * reach.y) as usize];
    let mut free: Vec<_> = dots.iter().copied().enumerate().collect();
    let mut numbering = vec![None; dots.len()];
    let mut map = SMatrix::<f64, TERMS, 2>::zeros();
    let mut doubt = SMatrix::<f64, TERMS, TERMS>::identity();
    let mut queue = VecDeque::from([Vector2::zeros()]);

    while let Some(place) = queue.pop_front() {
        let Some(here) = slot(place) else { continue };
        let terms = terms(f64::from(place.x) / 4.0, f64::from(place.y) * pitch.y / pitch.x / 4.0);
        let expected = place.cast() + map.tr_mul(&terms);
        let gain = doubt * terms;
        let variance = terms.dot(&gain) + SCATTER * SCATTER;
        let mut nearest = (None, (12.0 * variance).min(0.35 * 0.35));
        for (at, (_, dot)) in free.iter().enumerate() {
            let distance = (dot - expected).norm_squared();
            if distance < nearest.1 {
                nearest = (Some(at), distance);
            }
        }
        // An empty place is tried again once another of its neighbours is found.
        busy[here] = nearest.0.is_some();
        let Some((index, dot)) = nearest.0.map(|at| free.swap_remove(at)) else { continue };
        numbering[index] = Some(place);
        map += gain * ((dot - expected) / variance).transpose();
        doubt.ger(-1.0 / variance, &gain, &gain, 1.0);
        for step in [[0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [-1, -1], [1, -1], [-1, 1]] {
            let next = place + Vector2::from(step);
            if slot(next).is_some_and(|slot| !std::mem::replace(&mut busy[slot], true)) {
                queue.push_back(next);
            }
        }
    }
    numbering
}

/// The monomials, each scaled so that its coefficient is expected to be about 1.
fn terms(u: f64, v: f64) -> SVector<f64, TERMS> {
    let [us, vs] = [u, v].map(|t| [1.0, t, t * t, t * t * t, t * t * t * t]);
    let of_degree = |d: usize| (0..=d).map(move |i| BEND[d] * us[d - i] * vs[i]);
    SVector::from_iterator((0..BEND.len()).flat_map(of_degree))
}
