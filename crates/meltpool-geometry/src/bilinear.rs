//! The inner loop of a warp: bilinear samples along a line, a vector of pixels at a time.
//!
//! Fetching four pixels for each sample is what takes the time. But neighbouring samples mostly fall
//! in a few short stretches of the source, so each is loaded whole and shuffled into place.

/// Room for rounding around the samples of one vector, in pixels.
const SLACK: f32 = 0.01;

/// An image of at least 2×2 pixels, row after row, and the value beyond it.
pub(crate) struct Source<'a> {
    pub(crate) pixels: &'a [f32],
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) fill: f32,
}

impl Source<'_> {
    /// Fills `row` from the homogeneous points `start`, `start + step`, and so on.
    pub(crate) fn sample_row(&self, row: &mut [f32], start: [f32; 3], step: [f32; 3]) {
        match meltpool_core::simd::instruction_set() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => simd.vectorize(once(
                #[inline(always)]
                || {
                    self.sample_lanes::<16>(
                        row,
                        start,
                        step,
                        #[inline(always)]
                        |values, lanes| {
                            pulp::cast(
                                simd.avx512f
                                    ._mm512_permutexvar_ps(pulp::cast(lanes), pulp::cast(values)),
                            )
                        },
                    );
                },
            )),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => {
                simd.vectorize(once(
                    #[inline(always)]
                    || {
                        self.sample_lanes::<8>(
                            row,
                            start,
                            step,
                            #[inline(always)]
                            |values, lanes| {
                                pulp::cast(simd.avx2._mm256_permutevar8x32_ps(
                                    pulp::cast(values),
                                    pulp::cast(lanes),
                                ))
                            },
                        );
                    },
                ));
            }
            _ => self.sample_lanes::<8>(row, start, step, |values, lanes| {
                lanes.map(|lane| values[lane as usize % 8])
            }),
        }
    }

    #[inline(always)]
    fn sample_lanes<const N: usize>(
        &self,
        row: &mut [f32],
        start: [f32; 3],
        step: [f32; 3],
        shuffle: impl Fn([f32; N], [u32; N]) -> [f32; N] + Copy,
    ) {
        // Under perspective the points are not evenly spaced.
        let even = step[2] == 0.0;
        for shuffling in [even, false] {
            if self.try_row(row, start, step, shuffling, shuffle) {
                return;
            }
        }
    }

    /// With `shuffling` it fails on NaN, which may have come from a pixel without weight.
    #[inline(always)]
    fn try_row<const N: usize>(
        &self,
        row: &mut [f32],
        start: [f32; 3],
        step: [f32; 3],
        shuffling: bool,
        shuffle: impl Fn([f32; N], [u32; N]) -> [f32; N] + Copy,
    ) -> bool {
        let dx = step[0] / start[2];
        let dy = step[1] / start[2];
        let last = (N - 1) as f32;
        let (x0, y0) = (start[0] / start[2], start[1] / start[2]);
        let (width, height) = (dx.abs() * last + 2.0 * SLACK, dy.abs() * last + 2.0 * SLACK);
        let close = shuffling && width < last && height < (N / 2) as f32;
        let (to_left, to_top) = ((dx * last).min(0.0) - SLACK, (dy * last).min(0.0) - SLACK);
        // The same number of stretches for every vector, so that the loop over them is predicted.
        let stretches = if close { height as usize + 3 } else { 0 };
        let (rows, columns) = (self.rows as f32, self.columns as f32);
        let mut total = [0.0; N];
        let (most_left, most_top) = (columns - 1.0 - width, rows - 1.0 - height);
        // The last few go through a whole vector too: a copy of varying length is a call for each.
        let (blocks, rest) = row.as_chunks_mut::<N>();
        let mut spare = [[0.0; N]];
        let spares = &mut spare[..rest.len().min(1)];
        for (block, out) in blocks.iter_mut().chain(spares).enumerate() {
            let first = (block * N) as i32 as f32;
            let (left, top) = (x0 + dx * first + to_left, y0 + dy * first + to_top);
            let mut values = [self.fill; N];
            let corner = whole(top.floor()) as usize * self.columns + whole(left.floor()) as usize;
            if close
                && left >= 0.0
                && top >= 0.0
                && left < most_left
                && top < most_top
                && let Some(near) =
                    self.pixels.get(corner..=corner + (stretches - 1) * self.columns + N)
            {
                let [mut x, mut y] = [[0.0; N]; 2];
                for lane in 0..N {
                    x[lane] = (left - left.floor() - to_left) + dx * lane as f32;
                    y[lane] = (top - top.floor() - to_top) + dy * lane as f32;
                }
                values = self.sample_near(near, &x, y, shuffle);
                for lane in 0..N {
                    total[lane] += values[lane];
                }
            } else if !(close
                && (left + width < -1.0 || top + height < -1.0 || left > columns || top > rows))
            {
                let [mut x, mut y] = [[0.0; N]; 2];
                for lane in 0..N {
                    let along = first + lane as f32;
                    let depth = 1.0 / (start[2] + step[2] * along);
                    (x[lane], y[lane]) = (
                        (start[0] + step[0] * along) * depth,
                        (start[1] + step[1] * along) * depth,
                    );
                }
                values = self.sample_anywhere(&x, &y);
            }
            *out = values;
        }
        rest.copy_from_slice(&spare[0][..rest.len()]);
        !total.iter().any(|sum| sum.is_nan())
    }

    /// Samples within a stretch at the start of each row of `near`, which `x` and `y` count from.
    #[inline(always)]
    fn sample_near<const N: usize>(
        &self,
        mut near: &[f32],
        x: &[f32; N],
        mut y: [f32; N],
        shuffle: impl Fn([f32; N], [u32; N]) -> [f32; N],
    ) -> [f32; N] {
        let (mut lanes, mut u, mut values) = ([0; N], [0.0; N], [0.0; N]);
        for lane in 0..N {
            (lanes[lane], u[lane]) = (whole(x[lane].floor()), x[lane] - x[lane].floor());
        }
        while let Some((&from, &to)) =
            near.get(..=N).and_then(|s| s.first_chunk().zip(s.last_chunk()))
        {
            let (from, to) = (shuffle(from, lanes), shuffle(to, lanes));
            for lane in 0..N {
                let weight = 1.0 - y[lane].abs();
                let weight = if weight > 0.0 { weight } else { 0.0 };
                let along = (to[lane] - from[lane]).mul_add(u[lane], from[lane]);
                values[lane] = weight.mul_add(along, values[lane]);
                y[lane] -= 1.0;
            }
            let Some(below) = near.get(self.columns..) else { break };
            near = below;
        }
        values
    }

    /// Only the middle loop is scalar.
    #[inline(always)]
    fn sample_anywhere<const N: usize>(&self, x: &[f32; N], y: &[f32; N]) -> [f32; N] {
        #[inline(always)]
        fn split(at: f32, count: f32) -> (u32, f32, bool) {
            let within = (at >= -0.5) & (at <= count - 0.5);
            let at = if within & (at > 0.0) { at } else { 0.0 };
            let low = if at < count - 2.0 { at.floor() } else { count - 2.0 };
            (whole(low), at - low, within)
        }
        let (mut index, mut reached, mut u, mut v) = ([0; N], [0_u32; N], [0.0; N], [0.0; N]);
        for lane in 0..N {
            let (column, right, in_row) = split(x[lane], self.columns as i32 as f32);
            let (row, down, in_column) = split(y[lane], self.rows as i32 as f32);
            (index[lane], u[lane], v[lane]) = (row * self.columns as u32 + column, right, down);
            reached[lane] = u32::from(in_row & in_column);
        }
        // Neighbours move as one word, which is one load here and splits by vector shifts below.
        let pair =
            |pixels: &[f32]| u64::from(pixels[0].to_bits()) | u64::from(pixels[1].to_bits()) << 32;
        let (above, below) =
            (&self.pixels[..self.pixels.len() - self.columns], &self.pixels[self.columns..]);
        let (mut upper, mut lower, mut values) = ([0; N], [0; N], [0.0; N]);
        for lane in 0..N {
            let at = index[lane] as usize;
            (upper[lane], lower[lane]) = (pair(&above[at..at + 2]), pair(&below[at..at + 2]));
        }
        for lane in 0..N {
            let along = |pair: u64| {
                blend(f32::from_bits(pair as u32), f32::from_bits((pair >> 32) as u32), u[lane])
            };
            let value = blend(along(upper[lane]), along(lower[lane]), v[lane]);
            values[lane] = if reached[lane] == 1 { value } else { self.fill };
        }
        values
    }
}

/// Makes a closure `FnOnce` alone, for the reason that [`meltpool_core::simd::vectorised`] gives.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn once<T, F: FnOnce() -> T>(body: F) -> F {
    body
}

/// A whole number below 2²³. Adding 2²³ leaves it in the low bits, without a cast's range checks.
#[inline(always)]
fn whole(value: f32) -> u32 {
    (value + 8_388_608.0).to_bits() & 0x7f_ffff
}

/// A neighbour with no weight is left out, so that its NaN does not spread.
#[inline(always)]
pub(crate) fn blend(from: f32, to: f32, share: f32) -> f32 {
    let mixed = if share < 1.0 { from + (to - from) * share } else { to };
    if share > 0.0 { mixed } else { from }
}
