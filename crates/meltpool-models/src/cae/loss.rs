//! Squared error, plain or weighted towards the centre, and the error of the peak.

use burn::tensor::{Tensor, TensorData};

use crate::blueprint::within;

/// Below this error of the peak, in halves of the temperature range, its cost is its square.
const SMALL: f32 = 0.02;

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// The Gaussian-weighted squared error (GWSE) with this σ, as a share of the map's side.
    /// The weights have a mean of 1. `None` is plain squared error.
    pub sigma: Option<f32>,
    /// The weight of an added term for each frame's hottest pixel. The paper has none.
    ///
    /// Squared error alone makes maps smoother than the truth, and so their peaks too low.
    pub peak: f32,
}

impl Default for Loss {
    fn default() -> Self {
        Self { sigma: Some(0.25), peak: 0.2 }
    }
}

impl Loss {
    pub(super) fn check(self) -> Result<(), String> {
        within("σ", self.sigma.unwrap_or(1.0), 0.02..=100.0)?;
        within("the peak's weight", self.peak, 0.0..=100.0)
    }

    /// The loss of square `maps` against `targets`, both `[frames, pixels]`, and `[frames, 1]` peaks.
    pub(super) fn of(self, maps: Tensor<2>, targets: Tensor<2>, peaks: Tensor<2>) -> Tensor<1> {
        let [frames, pixels] = maps.dims();
        let error = maps.clone() - targets;
        let weights = self
            .weights(pixels.isqrt())
            .into_iter()
            .map(|weight| weight / (frames * pixels) as f32);
        let weights = TensorData::new(weights.collect::<Vec<_>>().repeat(frames), [frames, pixels]);
        let squared = (error.clone() * error * Tensor::from_data(weights, &maps.device())).sum();
        if self.peak == 0.0 {
            return squared;
        }
        // Pseudo-Huber, since a spark or a hot pixel can put one frame's peak far out.
        let miss = maps.max_dim(1) - peaks;
        let cost = (miss.clone() * miss + SMALL * SMALL).sqrt().mean() - SMALL;
        squared + cost * (2.0 * SMALL * self.peak)
    }

    fn weights(self, side: usize) -> Vec<f32> {
        let offset = |index: usize| (index as f32 + 0.5) / side as f32 - 0.5;
        let bell =
            |index| self.sigma.map_or(1.0, |sigma| (-0.5 * (offset(index) / sigma).powi(2)).exp());
        let along: Vec<f32> = (0..side).map(bell).collect();
        let mean = along.iter().sum::<f32>() / side as f32;
        along
            .iter()
            .flat_map(|row| along.iter().map(move |column| row * column / (mean * mean)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use burn::tensor::Device;

    use super::*;

    /// Of a 3×3 map that is 2 too high at `pixel`, when the true peak is 1.
    fn loss(sigma: Option<f32>, peak: f32, pixel: usize) -> f32 {
        let device = Device::flex();
        let map: [f32; 9] = std::array::from_fn(|index| if index == pixel { 2.0 } else { 0.0 });
        let (map, zeros) = (Tensor::from_floats([map], &device), Tensor::zeros([1, 9], &device));
        Loss { sigma, peak }.of(map, zeros, Tensor::ones([1, 1], &device)).into_scalar()
    }

    #[test]
    fn the_losses_equal_their_formulas() {
        assert_relative_eq!(loss(None, 0.0, 0), 4.0 / 9.0, max_relative = 1e-5);
        // With σ of one pixel the weights are 1, e^-½ and e^-1, which sum to 4.897640.
        assert_relative_eq!(loss(Some(1.0 / 3.0), 0.0, 4), 4.0 / 4.897_64, max_relative = 1e-5);
        assert_relative_eq!(loss(Some(1.0 / 3.0), 0.0, 0), 0.300_454_4, max_relative = 1e-5);
        // 2 · 0.02 · (√(1 + 0.02²) − 0.02) = 0.039208
        assert_relative_eq!(loss(None, 1.0, 0), 4.0 / 9.0 + 0.039_208, max_relative = 1e-5);
    }
}
