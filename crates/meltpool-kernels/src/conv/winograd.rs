//! 3×3 and 5×5 convolutions with a quarter and a third of the multiplications.
//!
//! A 6×6 patch of each input channel is transformed so that its convolution, 4×4 or 2×2 outputs,
//! takes 36 products. Summed over channels, these are 36 matrix products. Depth stays a plain sum.

use super::band::{Band, Window};
use super::direct::Direct;
use super::geometry::{Axis, Geometry};
use super::output::{Finish, Task, compute};
use super::plan::Weights;
use crate::parallel::with_scratch;
use crate::product::{Left, Onto, PANEL, Right, multiply};
use crate::simd::{Lanes, Vector, WIDEST};

/// The polynomials are evaluated at 0, ±A, ±B and infinity. These lose fewer digits than 1 and 2.
const A: f32 = 0.625;
const B: f32 = 1.5;
const POINTS: usize = 36;
/// Output channels whose products are kept at once.
const GROUP: usize = 4 * PANEL;
/// Numbers that a band's transformed inputs should fit in.
const CACHE: usize = 100_000;
/// What copying and transforming a vector of patches costs, in vector multiply-adds.
const TRANSFORM: usize = 600;

/// A convolution with its weights transformed and packed.
pub(super) struct Winograd {
    geometry: Geometry,
    band: Band,
    /// Where each pixel of a patch lies in a copied band.
    pixels: [[usize; 6]; 6],
    /// The rows of the transformed depths, twice over, since they are kept in a ring.
    ring: Vec<usize>,
    /// For each phase in depth, `[panel][point][depth tap][input channel][PANEL]`.
    weights: Vec<Vec<f32>>,
}

impl Winograd {
    /// `None` where it does not apply, or the direct sums would be faster.
    pub(super) fn new(plain: &Geometry, pool: [usize; 3], source: Weights) -> Option<Self> {
        let [z, y, x] = &plain.axes;
        let taps = x.phases[0].len();
        let suits = |axis: &Axis, pool: usize| {
            (axis.step, axis.phases.len(), axis.phases[0].len()) == (1, 1, taps)
                && axis.reach().len() == taps
                && matches!((taps, pool), (3, 1 | 2 | 4) | (5, 1 | 2))
        };
        if !suits(y, pool[1]) || !suits(x, pool[2]) {
            return None;
        }
        let mut geometry = plain.clone();
        geometry.axes = [z.in_runs_of(pool[0]), y.in_runs_of(7 - taps), x.in_runs_of(7 - taps)];
        let [z, y, x] = &geometry.axes;
        let (inputs, outputs, depths) = (plain.inputs, plain.outputs, z.reach().len());
        let columns = (CACHE / (POINTS * depths * inputs)).clamp(7 * WIDEST, 16 * WIDEST);
        let band = Band::new(Window::inputs(y), Window::inputs(x), columns);

        let pairs = inputs * outputs * z.phases[0].len();
        let vectors: usize = (0..band.count()).map(|i| band.columns(i).div_ceil(WIDEST)).sum();
        let cost = vectors * (POINTS * pairs + TRANSFORM * (inputs + outputs));
        if cost >= Direct::vectors(plain) * taps * taps * pairs {
            return None;
        }

        let mut pixels = [[0; 6]; 6];
        for (dy, row) in y.reach().zip(&mut pixels) {
            x.reach().zip(row).for_each(|(dx, pixel)| *pixel = band.start(dy, dx));
        }
        let rows = depths * inputs;
        let ring = (0..2 * rows).map(|row| row % rows * band.width()).collect();
        let weights = plain.phases().map(|phase| {
            let (indices, terms) = (plain.weights_of(phase), phase[0].len() * inputs);
            let mut weights = vec![[0.0; PANEL]; outputs.div_ceil(PANEL) * POINTS * terms];
            let mut kernels = vec![[0.0; PANEL]; terms * taps * taps];
            for (panel, out) in weights.chunks_mut(POINTS * terms.max(1)).enumerate() {
                kernels.fill([0.0; PANEL]);
                source.pack(plain, &indices, panel, &mut kernels);
                match taps {
                    3 => dispatch!(|_simd| transform_weights::<3>(&kernels, out)),
                    _ => dispatch!(|_simd| transform_weights::<5>(&kernels, out)),
                }
            }
            weights.into_flattened()
        });
        Some(Self { weights: weights.collect(), geometry, band, pixels, ring })
    }

    /// From one point's transformed inputs to the next's. The odd line spreads them over the cache.
    fn input_stride(&self) -> usize {
        (self.ring.len() / 2 * self.band.width()) | WIDEST
    }

    fn product_stride(&self) -> usize {
        (GROUP.min(self.geometry.outputs) * self.band.width()) | WIDEST
    }

    pub(super) fn run(
        &self,
        input: &[f32],
        samples: usize,
        bias: &[f32],
        finish: Finish,
    ) -> Vec<f32> {
        let Self { geometry, band, .. } = self;
        let lens = [
            PANEL * band.len(),
            POINTS * self.input_stride(),
            geometry.axes[0].phases.len() * POINTS * self.product_stride(),
            geometry.phases().count() * band.width(),
        ];
        compute(geometry, band, (samples, geometry.axes[0].blocks()), finish, &|task| {
            with_scratch(lens, |scratch| self.task(input, bias, task, scratch));
        })
    }

    fn task(&self, input: &[f32], bias: &[f32], task: &mut Task, scratch: [&mut [f32]; 4]) {
        let [copies, patches, products, sums] = scratch;
        let (z, side) = (&self.geometry.axes[0], self.geometry.axes[2].step);
        let (len, width) = (self.band.columns(task.band), self.band.width());
        let stride = self.product_stride();
        copies.fill(0.0);
        let mut next = 0;
        for depth in task.depths.clone() {
            for slice in z.reach().filter_map(|offset| z.input_at(depth, offset)) {
                if slice >= next {
                    self.transform_slice(input, task, slice, copies, patches);
                    next = slice + 1;
                }
            }
            for first in task.channels.clone().step_by(GROUP) {
                let count = GROUP.min(task.channels.end - first);
                for (phase, products) in products.chunks_mut(POINTS * stride).enumerate() {
                    self.multiply([depth, phase], [first, count], patches, len, products);
                }
                for channel in first..first + count {
                    let phases = products.chunks(POINTS * stride);
                    for (products, sums) in phases.zip(sums.chunks_mut(side * side * width)) {
                        let from = (&products[(channel - first) * width..], stride);
                        let bias = bias[channel];
                        match side {
                            4 => dispatch!(|simd| restore::<_, 4>(simd, from, len, bias, sums)),
                            _ => dispatch!(|simd| restore::<_, 2>(simd, from, len, bias, sums)),
                        }
                    }
                    task.write(depth, channel..channel + 1, sums);
                }
            }
        }
    }

    /// Transforms the task's band of every input channel at one depth, into its place in the ring.
    fn transform_slice(
        &self,
        input: &[f32],
        task: &Task,
        slice: usize,
        copies: &mut [f32],
        patches: &mut [f32],
    ) {
        let (inputs, [depths, height, width]) = (self.geometry.inputs, self.geometry.input_size());
        let (plane, len) = (height * width, self.band.columns(task.band));
        let rows = &self.ring[slice * inputs % (self.ring.len() / 2)..][..inputs];
        for (first, rows) in (0..).step_by(PANEL).zip(rows.chunks(PANEL)) {
            let planes = &input[((task.sample * inputs + first) * depths + slice) * plane..];
            let copies = &mut copies[..rows.len() * self.band.len()];
            self.band.copy(task.band, planes, depths * plane, copies);
            for (copy, &row) in copies.chunks(self.band.len()).zip(rows) {
                let to = (&mut patches[row..], self.input_stride());
                dispatch!(|simd| transform(simd, copy, &self.pixels, len, to));
            }
        }
    }

    /// The 36 products for `count` output channels at one depth.
    fn multiply(
        &self,
        [depth, phase]: [usize; 2],
        [first, count]: [usize; 2],
        patches: &[f32],
        len: usize,
        products: &mut [f32],
    ) {
        let (z, inputs) = (&self.geometry.axes[0], self.geometry.inputs);
        let (taps, live) = (&z.phases[phase], z.live_taps(depth, phase));
        let slice = taps.get(live.start).and_then(|tap| z.input_at(depth, tap.offset));
        let starts = &self.ring[slice.unwrap_or(0) * inputs % (self.ring.len() / 2)..];
        let (starts, terms) = (&starts[..live.len() * inputs], taps.len() * inputs);
        let weights = &self.weights[phase % self.weights.len()][first * POINTS * terms..];
        let points =
            patches.chunks(self.input_stride()).zip(products.chunks_mut(self.product_stride()));
        for (point, (values, out)) in points.enumerate() {
            let weights = &weights[(point * terms + live.start * inputs) * PANEL..];
            let left = Left::panels(weights, count, POINTS * terms * PANEL);
            multiply(left, Right { values, starts, len }, Onto::Zero, out, self.band.width());
        }
    }
}

/// From `[term][TAPS][TAPS]` to `[point][term]`.
#[inline(always)]
fn transform_weights<const TAPS: usize>(kernels: &[[f32; PANEL]], out: &mut [[f32; PANEL]]) {
    let mut matrix = [[0.0; TAPS]; 6];
    matrix[0][0] = 1.0 / (A * A * B * B);
    matrix[5][TAPS - 1] = 1.0;
    for (row, (point, other)) in matrix[1..].iter_mut().zip([(A, B), (-A, B), (B, A), (-B, A)]) {
        let divisor = 2.0 * point * point * (point * point - other * other);
        (0..).zip(row).for_each(|(power, factor)| *factor = point.powi(power) / divisor);
    }
    let terms = out.len() / POINTS;
    for (term, kernel) in kernels.chunks_exact(TAPS * TAPS).enumerate() {
        for i in 0..6 {
            let mut row = [[0.0; PANEL]; TAPS];
            for x in 0..TAPS {
                for y in 0..TAPS {
                    for lane in 0..PANEL {
                        row[x][lane] += matrix[i][y] * kernel[y * TAPS + x][lane];
                    }
                }
            }
            for j in 0..6 {
                let mut sum = [0.0; PANEL];
                for x in 0..TAPS {
                    for lane in 0..PANEL {
                        sum[lane] += matrix[j][x] * row[x][lane];
                    }
                }
                out[(6 * i + j) * terms + term] = sum;
            }
        }
    }
}

/// Transforms `len` patches of one channel; each point's go `stride` after the last's.
#[inline(always)]
fn transform<S: Lanes>(
    simd: S,
    copy: &[f32],
    pixels: &[[usize; 6]; 6],
    len: usize,
    (out, stride): (&mut [f32], usize),
) {
    #[inline(always)]
    fn line<S: Lanes>(d: [Vector<S>; 6]) -> [Vector<S>; 6] {
        let (sum, product) = (A * A + B * B, A * A * B * B);
        let (even_a, odd_a) = (d[2].scale_add(-B * B, d[4]), d[1].scale_add(-B * B, d[3]));
        let (even_b, odd_b) = (d[2].scale_add(-A * A, d[4]), d[1].scale_add(-A * A, d[3]));
        [
            d[0].scale_add(product, d[2].scale_add(-sum, d[4])),
            odd_a.scale_add(A, even_a),
            odd_a.scale_add(-A, even_a),
            odd_b.scale_add(B, even_b),
            odd_b.scale_add(-B, even_b),
            d[1].scale_add(product, d[3].scale_add(-sum, d[5])),
        ]
    }
    for at in (0..len).step_by(S::LANES) {
        let mut rows = [[simd.splat(0.0); 6]; 6];
        for y in 0..6 {
            let mut row = [simd.splat(0.0); 6];
            for x in 0..6 {
                row[x] = simd.load(&copy[at + pixels[y][x]..][..S::LANES]);
            }
            rows[y] = line(row);
        }
        for x in 0..6 {
            let column =
                line([rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]]);
            for y in 0..6 {
                simd.store(&mut out[at + (6 * y + x) * stride..][..S::LANES], column[y]);
            }
        }
    }
}

/// From one channel's products, `stride` apart, to its sums: a row for each of `SIDE²` phases.
#[inline(always)]
fn restore<S: Lanes, const SIDE: usize>(
    simd: S,
    (products, stride): (&[f32], usize),
    len: usize,
    bias: f32,
    sums: &mut [f32],
) {
    #[inline(always)]
    fn line<S: Lanes, const SIDE: usize>(m: [Vector<S>; 6]) -> [Vector<S>; 4] {
        let (even_a, odd_a, even_b, odd_b) = (m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]);
        let second = if SIDE == 2 { odd_b.scale_add(B, m[5]) } else { odd_b * B };
        [
            m[0] + even_a + even_b,
            odd_a.scale_add(A, second),
            even_a.scale_add(A * A, even_b * (B * B)),
            odd_a.scale_add(A * A * A, odd_b.scale_add(B * B * B, m[5])),
        ]
    }
    let width = sums.len() / (SIDE * SIDE);
    for at in (0..len).step_by(S::LANES) {
        let mut rows = [[simd.splat(0.0); 4]; 6];
        for y in 0..6 {
            let mut row = [simd.splat(0.0); 6];
            for x in 0..6 {
                row[x] = simd.load(&products[at + (6 * y + x) * stride..][..S::LANES]);
            }
            rows[y] = line::<S, SIDE>(row);
        }
        for x in 0..SIDE {
            let column = [rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]];
            let column = line::<S, SIDE>(column);
            for y in 0..SIDE {
                simd.store(&mut sums[at + (SIDE * y + x) * width..][..S::LANES], column[y] + bias);
            }
        }
    }
}
