//! How far apart two distributions are, and the directions in which samples vary most.

use std::collections::BTreeMap;

use meltpool_core::Span;
use meltpool_core::nalgebra::DMatrix;
use meltpool_core::ndarray::{Array1, Array2, ArrayView2, Axis};

/// The Jensen-Shannon divergence of two histograms, in bits: 0 if alike, 1 if they do not overlap.
///
/// Each is scaled to sum to 1. `None` if their lengths differ, either is all zero, or a count is
/// negative or not finite. SciPy's `jensenshannon` with `base=2` is the square root of this.
pub fn jensen_shannon(first: &[f64], second: &[f64]) -> Option<f64> {
    let total = |counts: &[f64]| {
        let sum: f64 = counts.iter().sum();
        (sum > 0.0 && sum.is_finite() && counts.iter().all(|&count| count >= 0.0)).then_some(sum)
    };
    let (first_total, second_total) = (total(first)?, total(second)?);
    let bits = |p: f64, q: f64| if p > 0.0 { p * (2.0 * p / (p + q)).log2() } else { 0.0 };
    let shares = first.iter().zip(second).map(|(p, q)| (p / first_total, q / second_total));
    let divergence: f64 = shares.map(|(p, q)| (bits(p, q) + bits(q, p)) / 2.0).sum();
    (first.len() == second.len()).then_some(divergence.clamp(0.0, 1.0))
}

/// [`jensen_shannon`] of two sets of points, a row each, counted on one grid that spans both.
///
/// The grid has `bins` cells along each column. With few points per cell any two sets look
/// different, so reduce to one or two columns first, with [`Pca`].
/// `None` if a set is empty, the numbers of columns differ, or a value is not finite.
pub fn jensen_shannon_of_points(
    first: ArrayView2<f32>,
    second: ArrayView2<f32>,
    bins: usize,
) -> Option<f64> {
    if first.ncols() != second.ncols() || !first.iter().chain(second).all(|v| v.is_finite()) {
        return None;
    }
    let last = bins.checked_sub(1)?;
    let spans: Vec<_> = (0..first.ncols())
        .map(|axis| Span::of(first.column(axis).into_iter().chain(second.column(axis)).copied()))
        .collect();
    let bin = |(&value, span): (&f32, &Option<Span>)| {
        span.map_or(0, |span| ((span.fraction(value) * bins as f32) as usize).min(last))
    };
    let mut cells = BTreeMap::<Vec<usize>, [f64; 2]>::new();
    for (set, points) in [first.view(), second.view()].into_iter().enumerate() {
        for point in points.rows() {
            cells.entry(point.iter().zip(&spans).map(bin).collect()).or_default()[set] += 1.0;
        }
    }
    let (first, second): (Vec<_>, Vec<_>) = cells.into_values().map(|[a, b]| (a, b)).unzip();
    jensen_shannon(&first, &second)
}

/// The leading principal components of a set of samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Pca {
    mean: Array1<f32>,
    axes: Array2<f32>,
    explained: Vec<f64>,
}

impl Pca {
    /// Finds `components` axes of `samples`, a row each, in time proportional to their size.
    ///
    /// `None` unless there are more samples than components, at least as many columns, and every
    /// value is finite.
    pub fn fit(samples: ArrayView2<f32>, components: usize) -> Option<Self> {
        let (count, width) = samples.dim();
        if count <= components || width < components.max(1) {
            return None;
        }
        let mean = samples.mapv(f64::from).mean_axis(Axis(0))?;
        let centred = DMatrix::from_fn(count, width, |i, j| f64::from(samples[[i, j]]) - mean[j]);
        let total = Some(centred.norm_squared()).filter(|total| total.is_finite())?;
        let transposed = centred.transpose();

        // Subspace iteration. The spare columns keep it quick when two variances nearly tie.
        let columns = (components + 8).min(width);
        let scattered = |i: usize, j: usize| (((i + 1) * (j + 1)) as f64).powf(1.5).sin();
        let mut basis = DMatrix::from_fn(width, columns, scattered);
        for _ in 0..24 {
            basis = (&transposed * (&centred * basis)).qr().q();
        }
        let scores = &centred * &basis;
        let eigen = scores.tr_mul(&scores).symmetric_eigen();
        let mut order: Vec<usize> = (0..columns).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        order.truncate(components);

        let directions = basis * &eigen.eigenvectors;
        let mut axes = Array2::zeros((components, width));
        for (mut axis, &index) in axes.rows_mut().into_iter().zip(&order) {
            let direction = directions.column(index);
            // An axis has no sign of its own; fix one, so that plots do not flip between runs.
            let sign = direction[direction.iamax()].signum();
            axis.iter_mut().zip(&direction).for_each(|(to, from)| *to = (sign * from) as f32);
        }
        let share =
            |&index: &usize| eigen.eigenvalues[index].max(0.0) / total.max(f64::MIN_POSITIVE);
        let explained = order.iter().map(share).collect();
        Some(Self { mean: mean.mapv(|value| value as f32), axes, explained })
    }

    /// The share of the samples' variance along each axis, largest first.
    pub fn explained(&self) -> &[f64] {
        &self.explained
    }

    /// Each sample's coordinates along the axes, or `None` if the number of columns differs.
    pub fn project(&self, samples: ArrayView2<f32>) -> Option<Array2<f32>> {
        (samples.ncols() == self.mean.len()).then(|| (&samples - &self.mean).dot(&self.axes.t()))
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use meltpool_core::ndarray::array;

    use super::*;

    #[test]
    fn divergence_runs_from_alike_to_disjoint() {
        assert_eq!(jensen_shannon(&[1.0, 3.0], &[2.0, 6.0]), Some(0.0));
        assert_eq!(jensen_shannon(&[1.0, 0.0], &[0.0, 5.0]), Some(1.0));
        // The entropy of (3/4, 1/4), less the mean of the entropies 0 and 1.
        let half = jensen_shannon(&[1.0, 0.0], &[1.0, 1.0]).unwrap();
        assert_abs_diff_eq!(half, 0.811_278_124 - 0.5, epsilon = 1e-9);
        for bad in [&[0.0, 0.0][..], &[1.0], &[2.0, -1.0], &[1.0, f64::NAN]] {
            assert_eq!(jensen_shannon(&[1.0, 1.0], bad), None);
        }
    }

    #[test]
    fn points_share_one_grid() {
        let (left, right) = (array![[0.0, 7.0], [0.1, 7.0]], array![[0.9, 7.0], [1.0, 7.0]]);
        assert_eq!(jensen_shannon_of_points(left.view(), right.view(), 2), Some(1.0));
        assert_eq!(jensen_shannon_of_points(left.view(), right.view(), 1), Some(0.0));
        assert_eq!(jensen_shannon_of_points(left.view(), right.view(), 0), None);
    }

    #[test]
    fn pca_recovers_two_planted_directions() {
        let along = |sample: usize| [[3.0, 1.0], [3.0, -1.0], [-3.0, 1.0], [-3.0, -1.0]][sample];
        // The first direction is spread over 25 columns and the second over the next 16.
        let samples = Array2::from_shape_fn((4, 41), |(sample, column)| {
            10.0 + if column < 25 { along(sample)[0] / 5.0 } else { along(sample)[1] / 4.0 }
        });
        let pca = Pca::fit(samples.view(), 2).unwrap();
        assert_abs_diff_eq!(pca.explained(), &[0.9, 0.1][..], epsilon = 1e-5);
        for ((sample, axis), &score) in pca.project(samples.view()).unwrap().indexed_iter() {
            assert_abs_diff_eq!(score, along(sample)[axis], epsilon = 1e-4);
        }
    }

    #[test]
    fn pca_of_too_little_is_none_and_of_a_constant_explains_nothing() {
        assert_eq!(Pca::fit(Array2::zeros((2, 5)).view(), 2), None);
        assert_eq!(Pca::fit(Array2::from_elem((5, 5), f32::NAN).view(), 2), None);
        assert_eq!(Pca::fit(Array2::ones((5, 3)).view(), 1).unwrap().explained(), [0.0]);
    }
}
