//! Blurring and halving, in single or double precision.

use meltpool_core::ndarray::{Array2, ArrayView2, NdFloat};
use meltpool_core::simd::vectorised;

/// The taps for [`blur`] of a Gaussian of `sigma` pixels, cut off `reach` pixels from its centre.
pub fn gaussian_taps(sigma: f64, reach: usize) -> Vec<f64> {
    let bell = |offset: usize| (-0.5 * (offset as f64 / sigma).powi(2)).exp();
    let total = 1.0 + 2.0 * (1..=reach).map(bell).sum::<f64>();
    std::iter::once(1.0).chain((1..=reach).map(bell)).map(|tap| tap / total).collect()
}

/// Blurs along both axes. `taps` weighs a pixel itself, then those one away, two away and so on.
/// Beyond the border, the outermost pixels repeat.
///
/// ```
/// use meltpool_metrics::{blur, ndarray::array};
///
/// assert_eq!(blur(array![[0.0, 8.0, 0.0, 0.0]].view(), &[0.5, 0.25]), array![[2.0, 4.0, 2.0, 0.0]]);
/// ```
pub fn blur<T: NdFloat>(pixels: ArrayView2<'_, T>, taps: &[f64]) -> Array2<T> {
    let (rows, columns) = pixels.dim();
    let mut blurred = Array2::zeros((rows, columns));
    if pixels.is_empty() || taps.is_empty() {
        return blurred;
    }
    // Taps are applied in pairs, so the middle one is applied twice.
    let halved_first = std::iter::once(taps[0] / 2.0).chain(taps[1..].iter().copied());
    let weights: Vec<T> = halved_first.map(number).collect();
    let pixels = pixels.as_standard_layout();
    let source = pixels.as_slice().expect("the layout is standard");
    let line = |row: usize| &source[row.min(rows - 1) * columns..][..columns];
    let reach = taps.len() - 1;
    let mut padded = vec![T::zero(); columns + 2 * reach];
    let target = blurred.as_slice_mut().expect("a new array is contiguous");
    for (row, sums) in target.chunks_exact_mut(columns).enumerate() {
        padded.fill(T::zero());
        for (offset, &weight) in weights.iter().enumerate() {
            add_pair(
                &mut padded[reach..],
                weight,
                line(row.saturating_sub(offset)),
                line(row + offset),
            );
        }
        let (first, last) = (padded[reach], padded[reach + columns - 1]);
        padded[..reach].fill(first);
        padded[reach + columns..].fill(last);
        for (offset, &weight) in weights.iter().enumerate() {
            add_pair(sums, weight, &padded[reach - offset..], &padded[reach + offset..]);
        }
    }
    blurred
}

/// Adds `weight` times the sum of two lines to `sums`.
fn add_pair<T: NdFloat>(sums: &mut [T], weight: T, a: &[T], b: &[T]) {
    vectorised(
        #[inline(always)]
        || {
            for (sum, (&a, &b)) in sums.iter_mut().zip(a.iter().zip(b)) {
                *sum += weight * (a + b);
            }
        },
    );
}

/// The mean of each 2×2 block. An odd last row or column stands alone.
pub fn halve<T: NdFloat>(pixels: ArrayView2<'_, T>) -> Array2<T> {
    let (rows, columns) = pixels.dim();
    let dim = (rows.div_ceil(2), columns.div_ceil(2));
    let (half, quarter): (T, T) = (number(0.5), number(0.25));
    let pixels = pixels.as_standard_layout();
    let mut means = Vec::with_capacity(dim.0 * dim.1);
    for band in pixels.as_slice().expect("the layout is standard").chunks(2 * columns.max(1)) {
        let (upper, upper_odd) = band[..columns].as_chunks::<2>();
        let (lower, lower_odd) = band[band.len() - columns..].as_chunks::<2>();
        means.extend(
            upper.iter().zip(lower).map(|(&[a, b], &[c, d])| quarter * ((a + c) + (b + d))),
        );
        means.extend(upper_odd.iter().zip(lower_odd).map(|(&a, &b)| half * (a + b)));
    }
    Array2::from_shape_vec(dim, means).expect("there is one mean a block")
}

fn number<T: NdFloat>(value: f64) -> T {
    T::from(value).expect("floats convert to floats")
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use meltpool_core::ndarray::array;

    use super::*;

    #[test]
    fn a_gaussian_spreads_a_point_by_its_sigma_and_keeps_its_light() {
        let point = Array2::from_shape_fn((21, 25), |at| f64::from(at == (10, 12)));
        let spread = blur(point.t(), &gaussian_taps(1.5, 9));
        let variance: f64 =
            spread.indexed_iter().map(|((y, _), v)| v * (y as f64 - 12.0).powi(2)).sum();
        assert_abs_diff_eq!(spread.sum(), 1.0, epsilon = 1e-12);
        assert_abs_diff_eq!(variance, 2.25, epsilon = 1e-6);
    }

    #[test]
    fn halving_takes_odd_and_empty_images() {
        let pixels = array![[0.0, 2.0, 9.0], [4.0, 6.0, 1.0], [1.0, 3.0, 7.0_f32]];
        assert_eq!(halve(pixels.view()), array![[3.0, 5.0], [2.0, 7.0]]);
        assert_eq!(halve(Array2::<f32>::zeros((3, 0)).view()).dim(), (2, 0));
    }
}
