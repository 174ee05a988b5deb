//! A bare network with random weights and input, to set beside other runtimes and other devices.
//!
//! It serves this project's benchmarks and tests, and may change in any release.

use std::path::Path;

use burn::module::{Module, ModuleMapper, Param};
use burn::tensor::{Tensor, TensorData};
use meltpool_kernels::Init;
use serde::Serialize;

use crate::weights::{self, Weights};
use crate::{Device, Error, Preset, file};

/// Makes a model's specimen from a preset and a batch size.
type Maker = fn(Preset, usize, &burn::tensor::Device) -> Result<Specimen, Error>;

/// Each model, by the name of its twin in `benches/peers/twins`.
const MODELS: &[(&str, Maker)] = &[
    ("mtvfi", crate::mtvfi::specimen),
    ("cae", crate::cae::specimen),
    ("classifier", crate::classifier::specimen),
    ("surface", crate::surface::specimen),
    ("swinfusion", crate::swinfusion::specimen),
];

/// A network and one batch for it.
pub struct Specimen {
    settings: serde_json::Value,
    subject: Box<dyn Subject>,
}

impl Specimen {
    /// The names that [`Self::of`] takes.
    pub fn models() -> impl Iterator<Item = &'static str> {
        MODELS.iter().map(|(name, _)| *name)
    }

    /// A model at its paper's input size. The same arguments give the same numbers on any device.
    pub fn of(model: &str, preset: Preset, batch: usize, device: Device) -> Result<Self, Error> {
        let unknown = || Error::Invalid(format!("there is no model named `{model}`"));
        let (_, make) = MODELS.iter().find(|(name, _)| *name == model).ok_or_else(unknown)?;
        make(preset, batch, &device.open()?)
    }

    /// Wraps `network`, whose `forward` takes inputs of these shapes, drawn from 0 to 1.
    ///
    /// `settings` go to the twin. `forward` must be what the model itself runs, and must work on an
    /// autodiff device too.
    pub(crate) fn new<M: Module + 'static, const D: usize, const E: usize, const N: usize>(
        settings: &impl Serialize,
        network: M,
        shapes: [[usize; D]; N],
        forward: impl Fn(&M, [Tensor<D>; N]) -> Tensor<E> + 'static,
    ) -> Self {
        let mut stirrer = Stirrer(Init::new(1, &network.devices()[0]));
        let network = network.map(&mut stirrer).valid();
        let inputs = shapes.map(|shape| stirrer.0.uniform(shape, 0.5).val() + 0.5);
        let settings = serde_json::to_value(settings).expect("settings are plain data");
        Self { settings, subject: Box::new(Batch { network, inputs, forward }) }
    }

    /// Runs the network on its batch.
    pub fn infer(&self) -> TensorData {
        self.subject.infer()
    }

    /// Writes a safetensors file of the weights, `input.0` and so on, and `output`.
    pub fn export(&self, path: &Path) -> Result<(), Error> {
        let mut tensors = self.subject.tensors();
        tensors.insert("output".into(), self.infer());
        file::write(path, &file::encode("specimen", &self.settings, &tensors))
    }

    /// Trains a copy in the usual loop, with the output's mean square as its loss, and calls `done`
    /// after each step.
    #[cfg(feature = "train")]
    pub fn train(&self, steps: u64, done: &mut dyn FnMut()) -> Result<(), Error> {
        self.subject.train(steps, done)
    }
}

trait Subject {
    fn infer(&self) -> TensorData;
    fn tensors(&self) -> Weights;
    #[cfg(feature = "train")]
    fn train(&self, steps: u64, done: &mut dyn FnMut()) -> Result<(), Error>;
}

struct Batch<M, F, const D: usize, const N: usize> {
    network: M,
    inputs: [Tensor<D>; N],
    forward: F,
}

impl<M: Module, F, const D: usize, const E: usize, const N: usize> Subject for Batch<M, F, D, N>
where
    F: Fn(&M, [Tensor<D>; N]) -> Tensor<E>,
{
    fn infer(&self) -> TensorData {
        (self.forward)(&self.network, self.inputs.clone()).into_data()
    }

    fn tensors(&self) -> Weights {
        let mut tensors = weights::of(&self.network);
        for (index, input) in self.inputs.iter().enumerate() {
            tensors.insert(format!("input.{index}"), input.to_data());
        }
        tensors
    }

    #[cfg(feature = "train")]
    fn train(&self, steps: u64, done: &mut dyn FnMut()) -> Result<(), Error> {
        use crate::train::{Progress, Stage, Trainer, Training};
        let (training, mut progress) = (Training::steps(steps), |_: &Progress| done());
        let stage = Stage { learning_rate: 1e-5, validations: 0, ..Stage::default() };
        Trainer::new(&training, &mut progress)?.refit(self.network.valid(), &mut &*self, stage)?;
        Ok(())
    }
}

#[cfg(feature = "train")]
impl<M: Module, F, const D: usize, const E: usize, const N: usize> crate::train::Task
    for &Batch<M, F, D, N>
where
    F: Fn(&M, [Tensor<D>; N]) -> Tensor<E>,
{
    type Network = M;

    fn loss(
        &mut self,
        network: &M,
        _: &mut crate::train::Random,
        _: &burn::tensor::Device,
    ) -> Tensor<1> {
        let output = (self.forward)(network, self.inputs.clone().map(Tensor::autodiff));
        (output.clone() * output).mean()
    }

    fn validate(&mut self, _: &M, _: &burn::tensor::Device) -> Option<f32> {
        None
    }
}

/// Gives random values to the tensors that start as constants, so that a comparison sees them all.
struct Stirrer(Init);

impl ModuleMapper for Stirrer {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|tensor| {
            let (dims, len) = (tensor.dims(), tensor.shape().num_elements());
            let first = weights::values(tensor.clone().reshape([len]).narrow(0, 0, len.min(4)));
            if first.iter().any(|&value| value != first[0]) {
                return tensor;
            }
            let bound = if D == 1 { 0.1 } else { (dims[0] as f32 / len as f32).sqrt() };
            tensor + self.0.uniform(dims, bound).val()
        })
    }
}
