//! The LSTM's kernels. A thread takes a few sequences through all of their steps.

use crate::array::Array;
use crate::parallel::{Aligned, for_each, threads, with_scratch};
use crate::product::{Left, Matrix, Onto, PANEL, Right, multiply};
use crate::simd::{Lanes, Vector, WIDEST};

/// In inference, the inputs of this many steps are multiplied together, ahead of the recurrence.
const AHEAD: usize = 16;

/// A right factor in strips of columns, each of which is read from memory in one run.
struct Strips {
    values: Aligned,
    /// Where the rows of a whole strip start, and those of the last.
    starts: [Vec<usize>; 2],
    len: usize,
}

impl Strips {
    const WIDTH: usize = 8 * WIDEST;

    fn new([rows, len]: [usize; 2], element: impl Fn(usize, usize) -> f32) -> Self {
        let padded = len.next_multiple_of(WIDEST);
        let mut values = Aligned::zeros(rows * padded);
        for (strip, values) in values.chunks_mut(rows * Self::WIDTH).enumerate() {
            let width = values.len() / rows;
            for (row, values) in values.chunks_mut(width).enumerate() {
                let columns = strip * Self::WIDTH..len;
                columns.zip(values).for_each(|(column, value)| *value = element(row, column));
            }
        }
        let widths = [Self::WIDTH, (padded - 1) % Self::WIDTH + 1];
        Self { values, starts: widths.map(|width| (0..rows).map(|row| row * width).collect()), len }
    }

    fn transpose(matrix: &Array) -> Self {
        let (values, rows, columns) = (matrix.values(), matrix.shape()[0], matrix.shape()[1]);
        Self::new([columns, rows], |column, row| values[row * columns + column])
    }

    /// Odd turns take the strips backwards, and so begin with those that are still in cache.
    fn multiply(&self, turn: usize, left: Left, onto: Onto, out: &mut [f32], stride: usize) {
        let count = self.len.div_ceil(Self::WIDTH);
        for strip in 0..count {
            let strip = if turn.is_multiple_of(2) { strip } else { count - 1 - strip };
            let (first, starts) =
                (strip * Self::WIDTH, &self.starts[usize::from(strip + 1 == count)]);
            let values = &self.values[first * starts.len()..];
            let right = Right { values, starts, len: Self::WIDTH.min(self.len - first) };
            multiply(left, right, onto, &mut out[first..], stride);
        }
    }
}

/// A layer's weights, with the gates along the rows.
pub(super) struct Cell {
    input: Strips,
    recurrent: Strips,
    bias: Array,
}

impl Cell {
    pub(super) fn new(weight_ih: &Array, weight_hh: &Array, bias: &Array) -> Self {
        let [input, recurrent] = [weight_ih, weight_hh].map(Strips::transpose);
        Self { input, recurrent, bias: bias.clone() }
    }
}

/// The gates, after their activations, and the states of every sample and step.
pub(super) struct Trace {
    gates: Aligned,
    states: Vec<f32>,
}

/// The shape of a batch.
#[derive(Clone, Copy)]
pub(super) struct Sequences {
    pub(super) samples: usize,
    pub(super) steps: usize,
    pub(super) inputs: usize,
    pub(super) units: usize,
    pub(super) reversed: bool,
}

impl Sequences {
    /// Room for one step's gates.
    fn width(&self) -> usize {
        (4 * self.units).next_multiple_of(WIDEST)
    }

    fn work(&self) -> usize {
        self.samples * self.steps * 4 * self.units * (self.inputs + self.units + 32)
    }

    /// Sequences in a task.
    fn group(&self) -> usize {
        PANEL.min(self.samples.div_ceil(threads(self.work())))
    }

    /// The step that is read after `count` others.
    fn step(&self, count: usize) -> usize {
        if self.reversed { self.steps - 1 - count } else { count }
    }

    /// The outputs, and a trace that is empty unless `trains`.
    pub(super) fn forward(&self, cell: &Cell, x: &[f32], trains: bool) -> (Vec<f32>, Trace) {
        let (rows, group) = (self.samples * self.steps, self.group() * self.steps);
        let kept = if trains { rows } else { 0 };
        let mut gates = Aligned::zeros(kept * self.width());
        let (mut states, mut outputs) =
            (vec![0.0; kept * self.units], vec![0.0; rows * self.units]);
        let traces =
            gates.chunks_mut(group * self.width()).zip(states.chunks_mut(group * self.units));
        let traces = traces.map(Some).chain(std::iter::repeat_with(|| None));
        let tasks = x.chunks(group * self.inputs).zip(outputs.chunks_mut(group * self.units));
        for_each(tasks.zip(traces), self.work(), |((x, outputs), trace)| {
            let samples = x.len() / (self.steps * self.inputs);
            with_scratch(
                [samples * AHEAD * self.width(), samples * self.units],
                |[ahead, state]| {
                    let (gates, states) = trace.map_or((ahead, None), |(g, s)| (g, Some(s)));
                    self.read(cell, x, outputs, gates, state, states);
                },
            );
        });
        (outputs, Trace { gates, states })
    }

    /// Runs one task. `gates` holds as many steps of each sequence as fit.
    fn read(
        &self,
        cell: &Cell,
        x: &[f32],
        outputs: &mut [f32],
        gates: &mut [f32],
        state: &mut [f32],
        mut states: Option<&mut [f32]>,
    ) {
        let Self { steps, inputs, units, .. } = *self;
        let (samples, width) = (x.len() / (steps * inputs), self.width());
        let stride = gates.len() / samples;
        state.fill(0.0);
        for done in (0..steps).step_by(stride / width) {
            let count = (stride / width).min(steps - done);
            let first = self.step(done).min(self.step(done + count - 1));
            for (x, gates) in x.chunks(steps * inputs).zip(gates.chunks_mut(stride)) {
                for row in gates.chunks_mut(width).take(count) {
                    row[..4 * units].copy_from_slice(cell.bias.values());
                }
                let left = Left::rows(&x[first * inputs..], count, inputs);
                cell.input.multiply(0, left, Onto::Output, gates, width);
            }
            for count in done..done + count {
                let step = self.step(count);
                let gates = &mut gates[(step - first) * width..];
                if count > 0 {
                    let last = &outputs[self.step(count - 1) * units..];
                    let left = Left::rows(last, samples, steps * units);
                    cell.recurrent.multiply(count, left, Onto::Output, gates, stride);
                }
                for sample in 0..samples {
                    let (gates, at) =
                        (&mut gates[sample * stride..], (sample * steps + step) * units);
                    let (state, output) =
                        (&mut state[sample * units..][..units], &mut outputs[at..]);
                    dispatch!(|simd| advance(simd, gates, state, output));
                    if let Some(states) = &mut states {
                        states[at..][..units].copy_from_slice(state);
                    }
                }
            }
        }
    }

    /// The gradients of the input, if wanted, and of both weights and the bias.
    pub(super) fn backward(
        &self,
        Trace { mut gates, states }: Trace,
        [x, weight_ih, weight_hh]: [&Array; 3],
        outputs: &Array,
        gradient: &Array,
        wants_input: bool,
    ) -> [Option<Array>; 4] {
        let Self { samples, steps, inputs, units, .. } = *self;
        let (rows, width, group) = (samples * steps, self.width(), self.group() * steps);
        let values = weight_hh.values();
        let recurrent = Strips::new([4 * units, units], |row, column| values[row * units + column]);
        let tasks = states.chunks(group * units).zip(gradient.values().chunks(group * units));
        for_each(
            tasks.zip(gates.chunks_mut(group * width)),
            self.work(),
            |((states, given), gates)| {
                self.unread(&recurrent, states, given, gates);
            },
        );

        // Each step's gates saw the output of the step read before it.
        let (mut earlier, kept) = (vec![0.0; rows * units], (steps - 1) * units);
        let (from, to) = if self.reversed { (units, 0) } else { (0, units) };
        for (earlier, y) in
            earlier.chunks_mut(steps * units).zip(outputs.values().chunks(steps * units))
        {
            earlier[to..][..kept].copy_from_slice(&y[from..][..kept]);
        }
        let gates = Matrix::new(&gates, [rows, 4 * units], width);
        let of_weight = |values, len| {
            let product = gates.transposed().times(Matrix::new(values, [rows, len], len));
            Some(Array::new(product, &[4 * units, len]))
        };
        let weights = Matrix::new(weight_ih.values(), [4 * units, inputs], inputs);
        [
            wants_input.then(|| Array::new(gates.times(weights), x.shape())),
            of_weight(x.values(), inputs),
            of_weight(&earlier, units),
            Some(Array::new(gates.column_sums(), &[4 * units])),
        ]
    }

    /// Replaces one task's gates by the gradients of their sums, from the last step read.
    fn unread(&self, recurrent: &Strips, states: &[f32], given: &[f32], gates: &mut [f32]) {
        let Self { steps, units, .. } = *self;
        let (samples, width) = (states.len() / (steps * units), self.width());
        let pitch = units.next_multiple_of(WIDEST);
        with_scratch([samples * pitch; 2], |[of_outputs, of_states]| {
            of_outputs.fill(0.0);
            of_states.fill(0.0);
            for count in (0..steps).rev() {
                for sample in 0..samples {
                    let row = |count| sample * steps + self.step(count);
                    let at = |count| row(count) * units..(row(count) + 1) * units;
                    let states = (count.checked_sub(1).map(|c| &states[at(c)]), &states[at(count)]);
                    let of_output = [&given[at(count)], &of_outputs[sample * pitch..]];
                    let gates = &mut gates[row(count) * width..];
                    let of_state = &mut of_states[sample * pitch..];
                    dispatch!(|simd| retreat(simd, gates, states, of_output, of_state));
                }
                let left = Left::rows(&gates[self.step(count) * width..], samples, steps * width);
                recurrent.multiply(count, left, Onto::Zero, of_outputs, pitch);
            }
        });
    }
}

/// One step: from the gates' sums to their values, the new state and the output.
#[inline(always)]
fn advance<S: Lanes>(simd: S, gates: &mut [f32], state: &mut [f32], output: &mut [f32]) {
    let units = state.len();
    for (index, gate) in gates.chunks_mut(units).take(4).enumerate() {
        for part in gate.chunks_mut(S::LANES) {
            let sum = simd.load(part);
            simd.store(part, if index == 2 { sum.tanh() } else { sum.sigmoid() });
        }
    }
    for at in (0..units).step_by(S::LANES) {
        let [input, forget, cell, out] = load_gates(simd, gates, units, at);
        let new = forget.mul_add(simd.load(&state[at..]), input * cell);
        simd.store(&mut state[at..], new);
        simd.store(&mut output[at..units], out * new.tanh());
    }
}

/// One step back. The output's gradient comes in two parts, and the state's is carried along.
#[inline(always)]
fn retreat<S: Lanes>(
    simd: S,
    gates: &mut [f32],
    (before, after): (Option<&[f32]>, &[f32]),
    of_output: [&[f32]; 2],
    of_state: &mut [f32],
) {
    let (units, one) = (after.len(), simd.splat(1.0));
    for at in (0..units).step_by(S::LANES) {
        let [input, forget, cell, out] = load_gates(simd, gates, units, at);
        let before = match before {
            Some(before) => simd.load(&before[at..]),
            None => simd.splat(0.0),
        };
        let squashed = simd.load(&after[at..]).tanh();
        let output = simd.load(&of_output[0][at..]) + simd.load(&of_output[1][at..]);
        let state = (output * out).mul_add(one - squashed * squashed, simd.load(&of_state[at..]));
        // A gradient that fades over many steps would end in subnormal numbers, which are slow.
        let carried = state * forget;
        let carried = (carried * 1e20 * (carried * 1e20)).if_greater(one, carried, simd.splat(0.0));
        simd.store(&mut of_state[at..units], carried);
        let sums = [
            state * cell * input * (one - input),
            state * before * forget * (one - forget),
            state * input * (one - cell * cell),
            output * squashed * out * (one - out),
        ];
        for (gate, &sum) in sums.iter().enumerate() {
            simd.store(&mut gates[gate * units..][at..units], sum);
        }
    }
}

#[inline(always)]
fn load_gates<S: Lanes>(simd: S, gates: &[f32], units: usize, at: usize) -> [Vector<S>; 4] {
    let mut vectors = [simd.splat(0.0); 4];
    for (gate, vector) in vectors.iter_mut().enumerate() {
        *vector = simd.load(&gates[gate * units..][at..units]);
    }
    vectors
}
