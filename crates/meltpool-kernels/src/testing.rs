//! Comparing a kernel with its composition.

use burn::module::{Param, RunningState};
use burn::tensor::{Device, Gradients, Tensor};
pub(crate) use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Activation, BatchNorm, Init};

pub(crate) fn cpu() -> Device {
    Device::flex()
}

pub(crate) fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        max_shrink_iters: 64,
        failure_persistence: None,
        ..<_>::default()
    }
}

pub(crate) fn activations() -> impl Strategy<Value = Activation> {
    use Activation::*;
    prop::sample::select(vec![Identity, Relu, LeakyRelu(0.2), Selu, Sigmoid, Tanh])
}

/// Numbers from -1 to 1.
pub(crate) fn random<const D: usize>(shape: [usize; D], seed: u64) -> Tensor<D> {
    Init::new(!seed, &cpu()).uniform(shape, 1.0).val()
}

pub(crate) fn random_norm(channels: usize, seed: u64) -> BatchNorm {
    BatchNorm {
        weight: Param::from_tensor(random([channels], seed ^ 11)),
        bias: Param::from_tensor(random([channels], seed ^ 12)),
        running_mean: RunningState::new(random([channels], seed ^ 13)),
        running_var: RunningState::new(random([channels], seed ^ 14) + 1.5),
    }
}

pub(crate) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter::<f32>().collect()
}

#[track_caller]
pub(crate) fn assert_close(what: &str, ours: &[f32], theirs: &[f32], tolerance: f32) {
    assert_eq!(ours.len(), theirs.len(), "{what}");
    let scale = theirs.iter().fold(1.0f32, |scale, value| scale.max(value.abs()));
    for (index, (a, b)) in ours.iter().zip(theirs).enumerate() {
        assert!((a - b).abs() <= tolerance * scale, "{what} {index}: {a}, not {b}");
    }
}

#[track_caller]
pub(crate) fn assert_same<const D: usize>(
    kernel: impl FnOnce() -> Tensor<D>,
    composition: impl FnOnce() -> Tensor<D>,
) {
    let (ours, theirs) = (kernel(), composition());
    assert_eq!(ours.dims(), theirs.dims());
    assert_close("output", &values(ours), &values(theirs), 2e-5);
}

/// A tensor of any rank that wants its gradient.
pub(crate) trait Leaf {
    fn gradient(&self, gradients: &Gradients) -> Vec<f32>;
}

impl<const D: usize> Leaf for Tensor<D> {
    fn gradient(&self, gradients: &Gradients) -> Vec<f32> {
        let gradient = self.grad(gradients).expect("the leaf has a gradient");
        assert_eq!(gradient.dims(), self.dims());
        values(gradient)
    }
}

/// Both outputs agree, and so do the gradients of a random weighting of them.
#[track_caller]
pub(crate) fn assert_same_gradients<const D: usize>(
    kernel: Tensor<D>,
    composition: Tensor<D>,
    leaves: &[&dyn Leaf],
) {
    assert_same(|| kernel.clone(), || composition.clone());
    let weights = random(kernel.dims(), 99).autodiff();
    let [ours, theirs] = [kernel, composition].map(|y| (y * weights.clone()).sum().backward());
    for (index, leaf) in leaves.iter().enumerate() {
        let what = format!("gradient {index} at");
        assert_close(&what, &leaf.gradient(&ours), &leaf.gradient(&theirs), 1e-4);
    }
}
