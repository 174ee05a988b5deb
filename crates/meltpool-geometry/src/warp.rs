//! Bilinear resampling through a transform.

use meltpool_core::ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::Transform;

/// Pixels handled together: few enough to stay in registers and the nearest cache.
const BLOCK: usize = 32;
/// Smaller outputs are done before a second thread could wake.
const PARALLEL: usize = 1 << 17;

/// The value at `(x, y)`, blended from the four pixels around it. NaN beyond the image's border,
/// which lies half a pixel outside the outermost centres.
pub fn sample(pixels: ArrayView2<f32>, x: f64, y: f64) -> f32 {
    let between = |at: f64, count: usize| {
        (count > 0 && at >= -0.5 && at <= count as f64 - 0.5).then(|| {
            let at = at.clamp(0.0, count as f64 - 1.0);
            let low = at as usize;
            (low, (low + 1).min(count - 1), (at - low as f64) as f32)
        })
    };
    match (between(x, pixels.ncols()), between(y, pixels.nrows())) {
        (Some((left, right, u)), Some((top, bottom, v))) => {
            let along = |row: usize| blend(pixels[[row, left]], pixels[[row, right]], u);
            blend(along(top), along(bottom), v)
        }
        _ => f32::NAN,
    }
}

/// A neighbour with no weight is left out, so that its NaN does not spread.
#[inline(always)]
fn blend(from: f32, to: f32, share: f32) -> f32 {
    let mixed = if share < 1.0 { from + (to - from) * share } else { to };
    if share > 0.0 { mixed } else { from }
}

/// Moves `source` through `transform` into an image of `(rows, columns)`, with `fill` where the
/// source does not reach.
///
/// To crop in the same pass, follow the transform with [`Roi::to_window`](crate::Roi::to_window).
/// It does not smooth, so shrink by more than half with [`resize`](crate::resize).
pub fn warp(
    source: ArrayView2<f32>,
    transform: &Transform,
    dim: (usize, usize),
    fill: f32,
) -> Array2<f32> {
    let mut target = Array2::zeros(dim);
    warp_into(source, transform, fill, &mut target);
    target
}

/// [`warp`], into an image that the caller owns.
pub fn warp_into(
    source: ArrayView2<f32>,
    transform: &Transform,
    fill: f32,
    target: &mut Array2<f32>,
) {
    let (back, (rows, columns), width) = (transform.inverse(), source.dim(), target.ncols());
    // The fast path counts pixels in 32 bits, and columns in the 23 bits of a float.
    let usual = rows.min(columns) >= 2 && rows.max(columns) < 1 << 22 && source.len() < 1 << 31;
    let Some(pixels) = target.as_slice_mut().filter(|pixels| usual && !pixels.is_empty()) else {
        for ((y, x), pixel) in target.indexed_iter_mut() {
            let at = back.apply([x as f64, y as f64].into());
            let within =
                |at: f64, count: usize| count > 0 && at >= -0.5 && at <= count as f64 - 0.5;
            let reached = within(at.x, columns) && within(at.y, rows);
            *pixel = if reached { sample(source, at.x, at.y) } else { fill };
        }
        return;
    };
    let source = source.as_standard_layout();
    let source = source.as_slice().expect("standard layout is contiguous");
    let (arch, matrix) = (pulp::Arch::new(), back.matrix());
    let step = [0, 1, 2].map(|i| matrix[(i, 0)] as f32);
    let fill_row = |(y, row): (usize, &mut [f32])| {
        arch.dispatch(
            #[inline(always)]
            || {
                for (block, out) in row.chunks_mut(BLOCK).enumerate() {
                    let (x, y) = ((block * BLOCK) as f64, y as f64);
                    let start = [0, 1, 2]
                        .map(|i| (matrix[(i, 0)] * x + matrix[(i, 1)] * y + matrix[(i, 2)]) as f32);
                    let values = sample_line(source, (rows, columns), start, step, fill);
                    match out.first_chunk_mut() {
                        Some(whole) => *whole = values,
                        None => out.copy_from_slice(&values[..out.len()]),
                    }
                }
            },
        );
    };
    if pixels.len() < PARALLEL {
        pixels.chunks_mut(width).enumerate().for_each(fill_row);
    } else {
        pixels.par_chunks_mut(width).enumerate().with_min_len(16).for_each(fill_row);
    }
}

/// Samples along a line of homogeneous points. Only the middle loop is scalar.
#[inline(always)]
fn sample_line(
    source: &[f32],
    (rows, columns): (usize, usize),
    start: [f32; 3],
    step: [f32; 3],
    fill: f32,
) -> [f32; BLOCK] {
    #[inline(always)]
    fn split(at: f32, count: f32) -> (u32, f32, bool) {
        let within = (at >= -0.5) & (at <= count - 0.5);
        let at = if within & (at > 0.0) { at } else { 0.0 };
        let low = if at < count - 2.0 { at.floor() } else { count - 2.0 };
        // Adding 2²³ leaves a whole number in the low bits, without a cast's range checks.
        ((low + 8_388_608.0).to_bits() & 0x7f_ffff, at - low, within)
    }
    let (mut index, mut reached) = ([0; BLOCK], [0_u32; BLOCK]);
    let (mut u, mut v) = ([0.0; BLOCK], [0.0; BLOCK]);
    for i in 0..BLOCK {
        let along = i as i32 as f32;
        let depth = 1.0 / (start[2] + step[2] * along);
        let (x, right, in_row) = split((start[0] + step[0] * along) * depth, columns as f32);
        let (y, down, in_column) = split((start[1] + step[1] * along) * depth, rows as f32);
        (index[i], u[i], v[i]) = (y * columns as u32 + x, right, down);
        reached[i] = u32::from(in_row & in_column);
    }
    let (mut upper, mut lower) = ([[0.0; 2]; BLOCK], [[0.0; 2]; BLOCK]);
    let (above, below) = (&source[..source.len() - columns], &source[columns..]);
    for i in 0..BLOCK {
        let at = index[i] as usize;
        upper[i].copy_from_slice(&above[at..at + 2]);
        lower[i].copy_from_slice(&below[at..at + 2]);
    }
    let mut values = [0.0; BLOCK];
    for i in 0..BLOCK {
        let (top, bottom) =
            (blend(upper[i][0], upper[i][1], u[i]), blend(lower[i][0], lower[i][1], u[i]));
        values[i] = if reached[i] == 1 { blend(top, bottom, v[i]) } else { fill };
    }
    values
}

#[cfg(test)]
mod tests {
    use meltpool_core::ndarray::array;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_whole_pixel_shift_copies_values_and_missing_ones_stay_put() {
        let source = array![[1.0, f32::NAN, 3.0], [4.0, 5.0, 6.0]];
        let moved = warp(source.view(), &Transform::shift(1.0, 0.0), (2, 4), -1.0);
        let moved = moved.mapv(|value| if value.is_nan() { 0.0 } else { value });
        assert_eq!(moved, array![[-1.0, 1.0, 0.0, 3.0], [-1.0, 4.0, 5.0, 6.0]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn warping_equals_sampling_each_pixel(
            (rows, columns, width) in (0..20usize, 0..50usize, 0..70usize),
            e in prop::array::uniform8(-0.4..0.4f64),
        ) {
            let source = Array2::from_shape_fn((columns, rows), |(x, y)| ((x * 7 + y * 3) % 11) as f32);
            let matrix = [[1.0 + e[0], e[1], 9.0 * e[2]], [e[3], 1.0 + e[4], 9.0 * e[5]], [e[6] / 99.0, e[7] / 99.0, 1.0]];
            let transform = Transform::try_from(matrix).unwrap();
            for ((y, x), &fast) in warp(source.t(), &transform, (9, width), f32::NAN).indexed_iter() {
                let at = transform.inverse().apply([x as f64, y as f64].into());
                let slow = sample(source.t(), at.x, at.y);
                prop_assert!((fast - slow).abs() < 1e-3 || fast.is_nan() && slow.is_nan(), "{fast} {slow}");
            }
        }
    }
}
