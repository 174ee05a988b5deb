//! Seeded starting values for parameters.

use burn::module::Param;
use burn::tensor::{Device, Tensor, TensorData};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

/// Makes a network's parameters. The same seed gives the same values on every device.
#[derive(Debug)]
pub struct Init {
    random: Pcg64Mcg,
    device: Device,
}

impl Init {
    /// Parameters will be drawn from `seed` and put on `device`.
    pub fn new(seed: u64, device: &Device) -> Self {
        Self { random: Pcg64Mcg::seed_from_u64(seed), device: device.clone() }
    }

    /// Where parameters are put.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A parameter drawn evenly from `-bound..bound`.
    pub fn uniform<const D: usize>(&mut self, shape: [usize; D], bound: f32) -> Param<Tensor<D>> {
        self.parameter(shape, |random| (2.0 * random.random::<f32>() - 1.0) * bound)
    }

    /// A parameter drawn from a normal distribution around zero.
    pub fn normal<const D: usize>(&mut self, shape: [usize; D], sigma: f32) -> Param<Tensor<D>> {
        self.parameter(shape, |random| random.sample::<f32, _>(StandardNormal) * sigma)
    }

    /// A parameter that starts as `value` throughout.
    pub fn constant<const D: usize>(&mut self, shape: [usize; D], value: f32) -> Param<Tensor<D>> {
        self.parameter(shape, |_| value)
    }

    pub(crate) fn seed(&mut self) -> u64 {
        self.random.random()
    }

    fn parameter<const D: usize>(
        &mut self,
        shape: [usize; D],
        draw: impl Fn(&mut Pcg64Mcg) -> f32,
    ) -> Param<Tensor<D>> {
        let values: Vec<f32> =
            (0..shape.iter().product()).map(|_: usize| draw(&mut self.random)).collect();
        Param::from_data(TensorData::new(values, shape), &self.device)
    }
}
