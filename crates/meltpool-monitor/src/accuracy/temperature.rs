//! How far estimated maps are from measured ones.

use meltpool_core::{Celsius, Frame, Intensity, TemperatureEstimate, TemperatureEstimator};
use meltpool_metrics::highest;

use crate::{Error, Estimates};

/// The errors of an estimator over the frames so far, in °C.
#[derive(Clone, Debug, Default)]
pub struct MapErrors {
    /// The true and the estimated peak of each frame.
    pub peaks: Vec<[f32; 2]>,
    /// How many of the frames were flagged. They count like the others.
    pub unfamiliar: usize,
    squares: f64,
    pixels: usize,
}

impl MapErrors {
    /// Adds a run: consecutive visible frames, each with what a thermal camera saw.
    ///
    /// # Errors
    /// If `estimator` fails.
    pub fn add_run<'a>(
        &mut self,
        estimator: &mut dyn TemperatureEstimator,
        pairs: impl Iterator<Item = (&'a Frame<Intensity>, &'a Frame<Celsius>)> + Clone,
    ) -> Result<(), Error> {
        let frames = pairs.clone().map(|(visible, _)| Ok::<_, Error>(visible.clone()));
        for (estimate, (_, truth)) in Estimates::by_clip(estimator, frames).zip(pairs) {
            self.add(&estimate?, truth);
        }
        Ok(())
    }

    /// Adds a frame. Pixels are compared if the two have one size.
    pub fn add(&mut self, estimate: &TemperatureEstimate, truth: &Frame<Celsius>) {
        let peaks = highest(truth.as_slice()).zip(highest(estimate.map.as_slice()));
        self.peaks.extend(peaks.map(<[f32; 2]>::from));
        self.unfamiliar += usize::from(estimate.unfamiliar);
        if estimate.map.dim() == truth.dim() {
            let errors = estimate.map.as_slice().iter().zip(truth.as_slice()).map(|(a, b)| a - b);
            for error in errors.filter(|error| error.is_finite()) {
                self.squares += f64::from(error * error);
                self.pixels += 1;
            }
        }
    }

    /// The mean absolute error of the peak; NaN with no frames.
    pub fn of_peak(&self) -> f64 {
        let total: f64 =
            self.peaks.iter().map(|[truth, found]| f64::from(found - truth).abs()).sum();
        total / self.peaks.len() as f64
    }

    /// The root mean square error of the pixels; NaN with none.
    pub fn of_map(&self) -> f64 {
        (self.squares / self.pixels as f64).sqrt()
    }
}
