//! The fully connected layer.

use burn::module::{Module, Param};
use burn::tensor::Tensor;

use crate::array::Array;
use crate::parallel::for_each;
use crate::product::{Matrix, Pieces, Right, Rows, add_dots};
use crate::{Activation, Init};

/// With fewer inputs than this, dot products would spend their time adding up lanes.
const SHORT: usize = 32;
/// Outputs, samples and inputs that are multiplied together, to stay in cache.
const BLOCK: [usize; 3] = [64, 48, 4096];

/// A fully connected layer and its activation.
///
/// Burn's `Linear` stores the transpose of this weight, and its loaders know that by the name.
#[derive(Module, Debug)]
pub struct Dense {
    /// `[outputs, inputs]`.
    pub weight: Param<Tensor<2>>,
    /// `[outputs]`.
    pub bias: Param<Tensor<1>>,
    #[module(skip)]
    activation: Activation,
}

impl Dense {
    /// A layer with no activation.
    pub fn new(inputs: usize, outputs: usize, init: &mut Init) -> Self {
        Self::activated(inputs, outputs, Activation::Identity, init)
    }

    /// A layer that ends in `activation`. Its starting weights keep the signal's variance.
    pub fn activated(
        inputs: usize,
        outputs: usize,
        activation: Activation,
        init: &mut Init,
    ) -> Self {
        let weight = init.uniform([outputs, inputs], activation.weight_bound(inputs));
        Self { weight, bias: init.constant([outputs], 0.0), activation }
    }

    /// From `[…, inputs]` to `[…, outputs]`.
    pub fn forward<const D: usize>(&self, input: Tensor<D>) -> Tensor<D> {
        self.fused(&input).unwrap_or_else(|| self.composed(input))
    }

    pub(crate) fn composed<const D: usize>(&self, input: Tensor<D>) -> Tensor<D> {
        let mut dims = input.dims();
        let rows = input.reshape([dims[..D - 1].iter().product(), dims[D - 1]]);
        let sums = rows.matmul(self.weight.val().transpose()) + self.bias.val().unsqueeze();
        dims[D - 1] = sums.dims()[1];
        self.activation.composed(sums.reshape(dims))
    }

    fn fused<const D: usize>(&self, input: &Tensor<D>) -> Option<Tensor<D>> {
        let (weight, weight_node) = Array::of(&self.weight.val())?;
        let (bias, bias_node) = Array::of(&self.bias.val())?;
        let (outputs, inputs, activation) = (weight.shape()[0], weight.shape()[1], self.activation);
        let (x, x_node) = Array::of(input).filter(|(x, _)| x.shape()[D - 1] == inputs)?;
        let (samples, mut dims) = (x.values().len() / inputs, input.dims());
        dims[D - 1] = outputs;

        let mut sums = product(x.values(), weight.values(), [samples, inputs, outputs]);
        for row in sums.chunks_exact_mut(outputs) {
            row.iter_mut().zip(bias.values()).for_each(|(sum, bias)| *sum += bias);
        }
        activation.apply_to(&mut sums);
        let y = Array::new(sums, &dims);
        let nodes = [x_node, weight_node, bias_node];
        Some(y.clone().with_gradient(nodes, move |mut gradient, wanted| {
            activation.backward(&y, &mut gradient);
            let gradient = Matrix::new(gradient.values(), [samples, outputs], outputs);
            let weights = Matrix::new(weight.values(), [outputs, inputs], inputs);
            let rows = Matrix::new(x.values(), [samples, inputs], inputs);
            [
                wanted[0].then(|| Array::new(gradient.times(weights), x.shape())),
                wanted[1].then(|| Array::new(gradient.transposed().times(rows), weight.shape())),
                wanted[2].then(|| Array::new(gradient.column_sums(), &[outputs])),
            ]
        }))
    }
}

/// `x · weightᵀ`, reading the weights where they lie: the largest are too large to copy.
fn product(x: &[f32], weight: &[f32], [samples, inputs, outputs]: [usize; 3]) -> Vec<f32> {
    if inputs < SHORT && samples > BLOCK[1] {
        let weights = Matrix::new(weight, [outputs, inputs], inputs);
        return Matrix::new(x, [samples, inputs], inputs).times(weights.transposed());
    }
    let starts: Vec<usize> = (0..samples).map(|sample| sample * inputs).collect();
    // Each block of outputs has its own run of the sums, so that threads can share them.
    let mut blocks = vec![0.0; samples * outputs];
    let tasks = weight.chunks(BLOCK[0] * inputs).zip(blocks.chunks_mut(BLOCK[0] * samples));
    for_each(tasks, samples.max(8) * weight.len(), |(weight, sums)| {
        let count = weight.len() / inputs;
        for (starts, sums) in starts.chunks(BLOCK[1]).zip(sums.chunks_mut(BLOCK[1] * count)) {
            for first in (0..inputs).step_by(BLOCK[2]) {
                let rows = Rows { values: &weight[first..], count, stride: inputs };
                let right =
                    Right { values: &x[first..], starts, len: BLOCK[2].min(inputs - first) };
                add_dots(rows, right, Pieces::ONE, sums, count);
            }
        }
    });
    if samples == 1 || outputs <= BLOCK[0] {
        return blocks;
    }
    let mut sums = Vec::with_capacity(blocks.len());
    for sample in 0..samples {
        for block in blocks.chunks(BLOCK[0] * samples) {
            let count = block.len() / samples;
            sums.extend_from_slice(&block[sample * count..][..count]);
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    proptest! {
        #![proptest_config(cases(32))]
        #[test]
        fn equals_its_composition(
            samples in 1..40usize, inputs in prop_oneof![5 => 1..70usize, 1 => 4090..4200usize],
            outputs in 1..150usize, activation in activations(), seed: u64,
        ) {
            let mut layer = Dense::activated(inputs, outputs, activation, &mut Init::new(seed, &cpu()));
            layer.bias = Param::from_tensor(random([outputs], seed ^ 1));
            let (layer, x) = (layer.train(), random([2, samples, inputs], seed).autodiff().require_grad());
            let leaves: [&dyn Leaf; 3] = [&x, &layer.weight.val(), &layer.bias.val()];
            assert_same_gradients(layer.forward(x.clone()), layer.composed(x.clone()), &leaves);
        }
    }
}
