//! How far each figure may be from the truth.

use meltpool_core::nalgebra::{DVector, Point2, Vector2};

use super::fit::Judged;
use super::polynomial::Polynomial;
use crate::{Dimensions, Relief, Shape};

/// Half the width of each figure's 95 % interval.
///
/// It adds what the dots leave open at a given level, what the outline leaves open of the level,
/// the roughness of the edge, and the answers of rival placements by their probability.
pub(super) fn margins(best: &Judged<'_>, shape: &Shape, rivals: &[Judged<'_>]) -> Dimensions {
    let Judged { fit, posterior, level, score } = best;
    let mut variances = sensitivities(&fit.surface, shape).map(|by_term| {
        let by_rise = by_term.dot(&posterior.lift.coefficients);
        posterior.covary(by_term.as_slice(), by_term.as_slice())
            + by_rise * by_rise * level.variance
    });
    for width in &mut variances[2..] {
        *width += 2.0 * level.roughness.powi(2);
    }

    let (mut total, mut spread) = (1.0, [0.0; 4]);
    for rival in rivals.iter().filter(|rival| rival.score > score - 6.0) {
        let Ok(other) = Shape::of(&rival.fit.surface, rival.fit.surface.centre) else { continue };
        let weight = (rival.score - score).exp();
        let pairs = other.dimensions.into_array().into_iter().zip(shape.dimensions.into_array());
        spread.iter_mut().zip(pairs).for_each(|(sum, (a, b))| *sum += weight * (a - b).powi(2));
        total += weight;
    }
    std::array::from_fn(|i| 1.96 * (variances[i] + spread[i] / total).sqrt()).into()
}

/// How height, radius and the two widths change with each coefficient.
fn sensitivities(surface: &Polynomial, shape: &Shape) -> [DVector<f64>; 4] {
    let height_at = |at: Point2<f64>| surface.gradient(at, 1.0, Vector2::zeros());
    let bend_along = |axis: Vector2<f64>| {
        let slope_at = |offset: f64| surface.gradient(shape.apex + axis * offset, 0.0, axis);
        (slope_at(0.01) - slope_at(-0.01)) / 0.02
    };
    // An edge moves by the change in height over the slope.
    let edge = |at: Point2<f64>| height_at(at) / surface.slope(at).norm();
    let [left, right, lower, upper] = shape.boundary.extremes();
    let bend = bend_along(Vector2::x()) + bend_along(Vector2::y());
    [
        height_at(shape.apex),
        bend * (shape.dimensions.radius.powi(2) / 2.0),
        edge(left) + edge(right),
        edge(lower) + edge(upper),
    ]
}
