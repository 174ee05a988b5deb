//! AdamW with clipping by the global norm.
//!
//! Burn's optimisers run a dozen tensor operations for each parameter, which for a compact network
//! rivals the step itself. This makes one pass over plain slices.

use std::collections::VecDeque;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Gradients, Tensor, TensorData};

use crate::weights::values;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.99;
const EPSILON: f32 = 1e-8;

/// The running mean and mean square of every gradient, in the order that the network is visited.
#[derive(Clone, Debug)]
pub(super) struct Moments {
    pub(super) mean: Vec<f32>,
    pub(super) square: Vec<f32>,
}

/// The settings of one step.
pub(super) struct Update {
    /// Counted from 1.
    pub(super) step: u64,
    pub(super) learning_rate: f32,
    pub(super) weight_decay: f32,
    pub(super) clip: f32,
}

impl Moments {
    pub(super) fn new(network: &impl Module) -> Self {
        let zeros = vec![0.0; network.num_params()];
        Self { mean: zeros.clone(), square: zeros }
    }

    /// The network after one step, or `None` if a gradient is not finite.
    pub(super) fn step<M: Module>(
        &mut self,
        network: M,
        gradients: Gradients,
        update: Update,
    ) -> Option<M> {
        let mut gatherer = Gatherer { gradients, found: VecDeque::new() };
        network.visit(&mut gatherer);
        let all = gatherer.found.iter().flatten().flatten();
        let norm = all.map(|&gradient| f64::from(gradient).powi(2)).sum::<f64>().sqrt() as f32;
        let scale = (update.clip / norm).min(1.0);
        let mut stepper =
            Stepper { moments: self, gradients: gatherer.found, at: 0, scale, update };
        norm.is_finite().then(|| network.map(&mut stepper))
    }
}

struct Gatherer {
    gradients: Gradients,
    /// `None` for a tensor that the loss does not train.
    found: VecDeque<Option<Vec<f32>>>,
}

impl ModuleVisitor for Gatherer {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let tensor = Some(param.val()).filter(Tensor::is_require_grad);
        let gradient = tensor.and_then(|tensor| tensor.grad_remove(&mut self.gradients));
        self.found.push_back(gradient.map(values));
    }
}

struct Stepper<'a> {
    moments: &'a mut Moments,
    gradients: VecDeque<Option<Vec<f32>>>,
    at: usize,
    scale: f32,
    update: Update,
}

impl ModuleMapper for Stepper<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let own = self.at..self.at + param.lazy_shape().num_elements();
        self.at = own.end;
        let Some(gradients) = self.gradients.pop_front().flatten() else { return param };

        let Update { step, learning_rate, weight_decay, .. } = self.update;
        let rate = learning_rate / (1.0 - MEAN_DECAY.powf(step as f32));
        let unbias = 1.0 / (1.0 - SQUARE_DECAY.powf(step as f32));
        // Biases and the scales of norms do not decay.
        let keep = if D > 1 { 1.0 - learning_rate * weight_decay } else { 1.0 };
        let moments = self.moments.mean[own.clone()].iter_mut().zip(&mut self.moments.square[own]);
        let scale = self.scale;
        param.map(|tensor| {
            let (shape, device) = (tensor.shape(), tensor.device());
            let mut weights = values(tensor);
            for ((weight, gradient), (mean, square)) in
                weights.iter_mut().zip(gradients).zip(moments)
            {
                let gradient = gradient * scale;
                *mean = flush(MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * gradient);
                *square =
                    flush(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * gradient * gradient);
                *weight = keep * *weight - rate * *mean / ((*square * unbias).sqrt() + EPSILON);
            }
            Tensor::from_data(TensorData::new(weights, shape), &device).require_grad()
        })
    }
}

/// The moments of a dead unit would decay into subnormal numbers, which are slow.
fn flush(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}
