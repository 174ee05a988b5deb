//! From a band's sums to the layer's output: pooling, residual and activation.
#![expect(unsafe_code, reason = "threads write interleaved rows of one uninitialised buffer")]

use std::mem::MaybeUninit;
use std::ops::Range;

use super::band::Band;
use super::geometry::Geometry;
use crate::Activation;
use crate::parallel::{for_each, threads};
use crate::product::PANEL;
use crate::simd::Lanes;

/// The steps after the sums.
#[derive(Clone, Copy)]
pub(super) struct Finish<'a> {
    /// Shaped like the output. Not with pooling.
    pub(super) residual: Option<&'a [f32]>,
    pub(super) activation: Activation,
    /// Divides the phases of each axis.
    pub(super) pool: [usize; 3],
}

/// The part of the output that one call computes.
pub(super) struct Task<'a> {
    pub(super) sample: usize,
    /// Blocks along the depth.
    pub(super) depths: Range<usize>,
    pub(super) band: usize,
    /// Starts on a panel.
    pub(super) channels: Range<usize>,
    /// How many planes of blocks are yet to be written.
    unwritten: usize,
    output: &'a Output<'a>,
}

struct Output<'a> {
    slots: *mut MaybeUninit<f32>,
    len: usize,
    channels: usize,
    /// After pooling.
    size: [usize; 3],
    phases: [usize; 3],
    layout: &'a Band,
    finish: Finish<'a>,
}

// SAFETY: each task writes only rows of its own, and nothing reads any until all have ended.
unsafe impl Sync for Output<'_> {}

/// Splits the output into tasks of `depths` blocks in depth, and collects what they write.
pub(super) fn compute(
    geometry: &Geometry,
    layout: &Band,
    (samples, depths): (usize, usize),
    finish: Finish,
    run: &(dyn Fn(&mut Task) + Sync),
) -> Vec<f32> {
    let (channels, blocks) = (geometry.outputs, geometry.axes[0].blocks());
    let size = [0, 1, 2].map(|axis| geometry.axes[axis].output / finish.pool[axis]);
    let phases = geometry.axes.each_ref().map(|axis| axis.phases.len());
    let len = samples * channels * size.iter().product::<usize>();
    let mut values = Vec::with_capacity(len);
    let slots = values.spare_capacity_mut().as_mut_ptr();
    let output = Output { slots, len, channels, size, phases, layout, finish };

    let (work, slabs, bands) = (samples * geometry.work(), blocks.div_ceil(depths), layout.count());
    let (places, threads) = (samples * slabs * bands, threads(work));
    // Splitting the channels repeats the copying, so it is only for when threads would idle.
    let even = places.is_multiple_of(threads) || places >= 4 * threads;
    let group = channels.div_ceil(if even { 1 } else { threads }).next_multiple_of(PANEL);
    let groups = channels.div_ceil(group);
    for_each(0..places * groups, work, |index| {
        let (place, channel) = (index / groups, index % groups * group);
        let depth = place % slabs * depths;
        let (depths, channels) =
            (depth..blocks.min(depth + depths), channel..channels.min(channel + group));
        let (sample, band) = (place / slabs / bands, place / slabs % bands);
        let unwritten = depths.len() * channels.len();
        let mut task = Task { sample, depths, band, channels, unwritten, output: &output };
        run(&mut task);
        assert_eq!(task.unwritten, 0, "a task left part of its output unwritten");
    });
    // SAFETY: the tasks cover the output, and each wrote all of its part.
    unsafe { values.set_len(len) };
    values
}

impl Task<'_> {
    /// Writes one block in depth of `channels`; call it once for each of the task's.
    ///
    /// `sums` holds, for each phase, a row of the band's width for each channel.
    #[inline(never)]
    pub(super) fn write(&mut self, depth: usize, channels: Range<usize>, sums: &mut [f32]) {
        assert!(self.depths.contains(&depth));
        assert!(self.channels.start <= channels.start && channels.end <= self.channels.end);
        self.unwritten -= channels.len();
        let Output { mut phases, finish, layout, .. } = *self.output;
        let sheet = channels.len() * layout.width();
        let mut strides = [phases[1] * phases[2] * sheet, phases[2] * sheet, sheet];
        for axis in (0..3).filter(|&axis| finish.pool[axis] > 1) {
            let (window, stride) = (finish.pool[axis], strides[axis]);
            phases[axis] /= window;
            strides[axis] *= window;
            for phase in 0..phases.iter().product() {
                let [_, rows, columns] = phases;
                let at = [phase / columns / rows, phase / columns % rows, phase % columns];
                let start: usize = at.iter().zip(strides).map(|(at, stride)| at * stride).sum();
                let (best, others) = sums[start..].split_at_mut(stride);
                for other in others.chunks(stride).take(window - 1) {
                    dispatch!(|simd| keep_greater(simd, &mut best[..sheet], other));
                }
            }
        }
        with_step!(phases[2], |STEP| {
            dispatch!(|simd| self.rows::<_, STEP>(simd, depth, channels, sums, phases, strides));
        });
    }

    #[inline(always)]
    fn rows<S: Lanes, const STEP: usize>(
        &self,
        simd: S,
        block: usize,
        channels: Range<usize>,
        sums: &[f32],
        phases: [usize; 3],
        strides: [usize; 3],
    ) {
        let Output { slots, len, size: [depth, height, width], layout, finish, .. } = *self.output;
        let blocks = layout.rows(self.band);
        let rows = blocks.start * phases[1]..height.min(blocks.end * phases[1]);
        for (channel, first) in channels.zip((0..).step_by(layout.width())) {
            let volume = self.sample * self.output.channels + channel;
            for z in block * phases[0]..depth.min((block + 1) * phases[0]) {
                let start = ((volume * depth + z) * height + rows.start) * width;
                assert!(start + rows.len() * width <= len);
                // SAFETY: in bounds, and these rows of this plane belong to this task alone.
                let band =
                    unsafe { std::slice::from_raw_parts_mut(slots.add(start), rows.len() * width) };
                let (mut phase, mut line) = (0, first + (z - block * phases[0]) * strides[0]);
                for row in 0..rows.len() {
                    let out = &mut band[row * width..][..width];
                    let (mut from, mut x) = (line + phase * strides[1], 0);
                    while x < width {
                        let mut vectors = [simd.splat(0.0); STEP];
                        for (i, vector) in vectors.iter_mut().enumerate() {
                            *vector = simd.load(&sums[from + i * strides[2]..]);
                        }
                        let joined = simd.join(vectors);
                        macro_rules! write {
                            ($($i:literal)*) => {$(
                                if let Some(&(mut sum)) = joined.get($i) && x < width {
                                    if let Some(residual) = finish.residual {
                                        sum = sum + simd.load(&residual[start + row * width + x..]);
                                    }
                                    simd.store(&mut out[x..], finish.activation.apply(simd, sum));
                                    x += S::LANES;
                                }
                            )*};
                        }
                        write!(0 1 2 3 4 5 6 7);
                        from += S::LANES;
                    }
                    phase += 1;
                    if phase == phases[1] {
                        (phase, line) = (0, line + layout.pitch);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn keep_greater<S: Lanes>(simd: S, best: &mut [f32], other: &[f32]) {
    for (best, other) in best.chunks_exact_mut(S::LANES).zip(other.chunks_exact(S::LANES)) {
        let greater = simd.load(best).max(simd.load(other));
        simd.store(best, greater);
    }
}
