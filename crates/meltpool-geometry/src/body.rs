//! Cuts spatter off the outline of the pool that it touches.
//!
//! An opening finds the parts of the outline that are much thinner than the pool. A pointed tail is
//! thin too, but it leaves the pool smoothly, while spatter meets it in a concave corner.

use meltpool_core::nalgebra::{Point2, Vector2};

use crate::Contour;

/// The opening runs on a grid of 64 by 64 nodes, a word per row, whatever the pool's size.
type Grid = [u64; 64];

/// Parts thinner than this share of the pool's width may be spatter.
const THIN: f64 = 0.45;
/// A corner counts once it is this deep, as a share of the chord across it.
const CORNER: f64 = 0.08;
/// Shallower corners, in pixels, are the pixel grid's own.
const JAGGED: f64 = 0.75;
/// Notches up to twice this many pixels wide are noise.
const NOTCH: f64 = 2.0;

/// The outline without its spatter, or `None` if it has none.
pub(crate) fn without_spatter(contour: &Contour) -> Option<Contour> {
    let points = contour.points();
    let ((left, right), (top, bottom)) =
        (contour.extent(Vector2::x()), contour.extent(Vector2::y()));
    let cell = ((right - left).max(bottom - top) / 54.0).max(0.5);
    let (origin, density) = (Point2::new(left - 4.5 * cell, top - 4.5 * cell), 1.0 / cell);
    let mut grid = [0; 64];
    contour.crossings(origin, density, 64, |row, column| grid[row] ^= u64::MAX << column);

    // Noise notches a soft edge, and an opening would widen each notch into a bay.
    let steps = ((NOTCH * density) as usize).clamp(1, 4);
    let closed = (0..steps)
        .fold((0..steps).fold(grid, |grid, step| grow(&grid, step)), |grid, step| {
            shrink(&grid, step)
        });
    let (opened, radius) = open(closed)?;
    let in_body = |point: &Point2<f64>| {
        let node = (point - origin) * density;
        opened[(node.y + 0.5) as u32 as usize] >> (node.x + 0.5) as u32 & 1 == 1
    };
    let first = points.iter().position(in_body)?;
    // The outline has about 1.3 points per pixel of its length.
    let span = (1.3 * cell * radius as f64) as usize + 2;
    let root = (2.0 * cell) as usize + 1;
    let count = points.len();
    // Indices start a turn in, so that stepping back over the start never goes below zero.
    let at = |index: usize| points[index % count];
    let mut spatter = vec![false; count];
    let (mut start, end) = (count + first, 2 * count + first);
    while start < end {
        let wrapped =
            |index: usize| if index < 2 * count { index - count } else { index - 2 * count };
        let thin = (start..end).take_while(|&index| !in_body(&points[wrapped(index)])).count();
        if thin > 0 && span.max(root) < count {
            let (last, reach) = (start + thin - 1, (thin / 2).min(2 * span));
            if is_corner(start - span..=start + reach, at)
                || is_corner(last - reach..=last + span, at)
            {
                (start - root..=last + root).for_each(|index| spatter[index % count] = true);
            }
        }
        start += thin + 1;
    }
    let kept: Vec<_> =
        points.iter().zip(spatter).filter(|(_, cut)| !cut).map(|(p, _)| *p).collect();
    (kept.len() < count && kept.len() >= 8).then(|| kept.into())
}

/// Whether the outline falls well inside the chord across a stretch of it.
fn is_corner(stretch: std::ops::RangeInclusive<usize>, at: impl Fn(usize) -> Point2<f64>) -> bool {
    let from = at(*stretch.start());
    let chord = at(*stretch.end()) - from;
    let length = chord.norm();
    let least = length * JAGGED.max(CORNER * length);
    stretch.into_iter().any(|index| chord.perp(&(at(index) - from)) > least)
}

/// The shape without its thin parts, grown by a node for slack, and the radius that did it.
fn open(shape: Grid) -> Option<(Grid, usize)> {
    let mut eroded = vec![shape];
    while let Some(grid) = eroded.last().filter(|grid| grid.iter().any(|&row| row != 0)) {
        eroded.push(shrink(grid, eroded.len()));
    }
    let radius = (THIN * (eroded.len() - 1) as f64) as usize;
    let regrown = (1..=radius).fold(eroded[radius], |grid, step| grow(&grid, step));
    (radius > 0).then(|| (grow(&regrown, 0), radius))
}

fn shrink(grid: &Grid, step: usize) -> Grid {
    grow(&grid.map(|row| !row), step).map(|row| !row)
}

/// Grows by a square on even steps and a cross on odd ones, which add up to an octagon.
fn grow(grid: &Grid, step: usize) -> Grid {
    let mut grown = grid.map(|row| row | row << 1 | row >> 1);
    let beside = if step.is_multiple_of(2) { grown } else { *grid };
    for row in 0..63 {
        grown[row] |= beside[row + 1];
    }
    for row in 0..63 {
        grown[row + 1] |= beside[row];
    }
    grown
}
