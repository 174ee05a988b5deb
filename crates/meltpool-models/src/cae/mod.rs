//! The 3D convolutional autoencoder, which turns visible clips into temperature maps.
//!
//! Fill a `Footage` with paired recordings, call `train`, and use the [`Autoencoder`] that it
//! returns as a [`TemperatureEstimator`].

#[cfg(feature = "train")]
mod footage;
mod framing;
#[cfg(feature = "train")]
mod loss;
mod network;
#[cfg(all(test, feature = "train"))]
mod tests;
#[cfg(feature = "train")]
mod training;

use std::path::Path;

use burn::module::Module;
use burn::tensor::{Tensor, TensorData};
use meltpool_core::ndarray::{Array2, ArrayView2, s};
use meltpool_core::{
    Frame, Intensity, Origin, Span, StageError, TemperatureEstimate, TemperatureEstimator,
};
use meltpool_geometry::{Roi, resize};
use meltpool_kernels::Init;
use meltpool_metrics::Exposure;
use serde::{Deserialize, Serialize};

use crate::blueprint::{Blueprint, within};
use crate::weights::values;
use crate::{Device, Error, Preset};
#[cfg(feature = "train")]
pub use footage::Footage;
pub use framing::Framing;
#[cfg(feature = "train")]
pub use loss::Loss;
use network::{Layout, Network};
#[cfg(feature = "train")]
pub use training::{Settings, Trained, train};

/// The frames in a clip.
pub const CLIP: usize = 8;
/// The side, in pixels, that each frame is resized to.
pub const SIDE: usize = 48;

/// Grey levels go in as logarithms, since glow grows about exponentially with temperature.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Levels {
    black: f32,
    /// Added first, so that noise in the dark stays small.
    lift: f32,
    /// The logarithms that become −1 and 1.
    logarithms: Span,
}

impl Levels {
    /// A pixel without a value is black.
    fn scale(self, level: f32) -> f32 {
        let above = if level.is_finite() { (level - self.black).max(0.0) } else { 0.0 };
        2.0 * self.logarithms.fraction((above + self.lift).ln()) - 1.0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    layout: Layout,
    framing: Framing,
    levels: Levels,
    /// The temperatures that the network gives as −1 and 1.
    celsius: Span,
    exposure: Exposure,
}

impl Blueprint for Description {
    const KIND: &'static str = "temperature";
    type Network = Network;

    fn check(&self) -> Result<(), String> {
        within("the lift of the grey levels", self.levels.lift, f32::MIN_POSITIVE..=f32::MAX)?;
        self.framing.check()?;
        self.layout.check()
    }

    fn build(&self, init: &mut Init) -> Network {
        Network::new(&self.layout, init)
    }
}

/// The network with its framing and scaling. It takes frames of any size.
#[derive(Clone, Debug)]
pub struct Autoencoder {
    description: Description,
    network: Network,
    device: burn::tensor::Device,
}

impl Autoencoder {
    /// Reads a model file. [`SIMULATED`](crate::SIMULATED) names the one for simulated deposition.
    pub fn load(path: impl AsRef<Path>, device: Device) -> Result<Self, Error> {
        let device = device.open()?;
        let (description, network) = Description::load(path.as_ref(), &device)?;
        Ok(Self { description, network, device })
    }

    /// Random weights, for timing.
    pub fn untrained(preset: Preset, device: Device) -> Result<Self, Error> {
        let description = Description {
            layout: Layout::new(preset),
            framing: Framing::Whole,
            levels: Levels { black: 0.0, lift: 1.0, logarithms: Span::new(0.0, 256_f32.ln())? },
            celsius: Span::new(900.0, 2450.0)?,
            exposure: Exposure::default(),
        };
        let device = device.open()?;
        let network = description.initialise(0, &device)?.valid();
        Ok(Self { description, network, device })
    }

    /// Writes a model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.description.save(&self.network, path.as_ref())
    }

    /// The part of each frame that it reads.
    pub fn framing(&self) -> Framing {
        self.description.framing
    }

    /// How many weights the network has.
    pub fn weights(&self) -> usize {
        self.network.num_params()
    }

    /// The encoder's output for a clip, as one vector. Alike process states lie close together.
    pub fn latent(&self, clip: &[Frame<Intensity>]) -> Result<Vec<f32>, Error> {
        let (_, frames) = self.read(clip)?;
        Ok(values(self.network.encode(self.tensor(&frames)).0))
    }

    /// Each frame's window, and what is in it at the network's size.
    fn read(&self, clip: &[Frame<Intensity>]) -> Result<(Vec<Roi>, Vec<Array2<f32>>), Error> {
        within("the number of frames in a clip", clip.len(), 1..=CLIP).map_err(Error::Invalid)?;
        clip.iter().try_for_each(|frame| clip[0].check_same_size(frame))?;
        if clip[0].as_slice().is_empty() {
            return Err(Error::Invalid("the frames have no pixels".into()));
        }
        let read = |frame: &Frame<Intensity>| {
            let window = self.description.framing.window(frame);
            (window, shrink(window.view(frame.pixels())))
        };
        Ok(clip.iter().map(read).unzip())
    }

    /// One clip. A short one is filled out with its own frames, going back and forth.
    fn tensor(&self, frames: &[Array2<f32>]) -> Tensor<5> {
        let there_and_back = frames.iter().chain(frames.iter().rev()).cycle().take(CLIP);
        let mut scaled = Vec::with_capacity(CLIP * SIDE * SIDE);
        for frame in there_and_back {
            scaled
                .extend(pixels_of(frame).iter().map(|&level| self.description.levels.scale(level)));
        }
        Tensor::from_data(TensorData::new(scaled, [1, 1, CLIP, SIDE, SIDE]), &self.device)
    }

    /// Lays one of the network's maps over its window of a frame of `size`.
    fn place(&self, scaled: &[f32], window: Roi, size: (usize, usize)) -> Array2<f32> {
        let celsius =
            scaled.iter().map(|value| self.description.celsius.value(value.midpoint(1.0)));
        let small = Array2::from_shape_vec((SIDE, SIDE), celsius.collect()).expect("one map");
        if size == (SIDE, SIDE) && window.dim() == size {
            return small;
        }
        // Resizing rounds the peak off, and the peak is what the network was trained to get right.
        let mut map = resize(small.view(), window.dim());
        let span = |map: &Array2<f32>| Span::of(pixels_of(map).iter().copied());
        if let Some((wanted, found)) = span(&small).zip(span(&map)) {
            let (lost, top) =
                (wanted.high() - found.high(), |value| found.fraction(value).powi(16));
            map.mapv_inplace(|value| value + lost * top(value));
        }
        if window.dim() == size {
            return map;
        }
        let mut whole = Array2::from_elem(size, f32::NAN);
        let Roi { left, top, width, height } = window;
        whole.slice_mut(s![top..top + height, left..left + width]).assign(&map);
        whole
    }
}

fn shrink(pixels: ArrayView2<f32>) -> Array2<f32> {
    match pixels.dim() {
        (SIDE, SIDE) => pixels.as_standard_layout().into_owned(),
        _ => resize(pixels, (SIDE, SIDE)),
    }
}

fn pixels_of(frame: &Array2<f32>) -> &[f32] {
    frame.as_slice().expect("resized frames are contiguous")
}

impl TemperatureEstimator for Autoencoder {
    fn context(&self) -> usize {
        CLIP
    }

    fn estimate(
        &mut self,
        clip: &[Frame<Intensity>],
    ) -> Result<Vec<TemperatureEstimate>, StageError> {
        let (windows, frames) = self.read(clip)?;
        let maps = values(self.network.forward(self.tensor(&frames)));
        let estimate = |(index, scaled): (usize, &[f32])| {
            let mut map = Frame::new(self.place(scaled, windows[index], clip[0].dim()));
            (map.time, map.origin) = (clip[index].time, Origin::Estimated);
            let unfamiliar = !self.description.exposure.is_familiar(pixels_of(&frames[index]));
            TemperatureEstimate { map, unfamiliar }
        };
        Ok(maps.chunks(SIDE * SIDE).take(clip.len()).enumerate().map(estimate).collect())
    }
}
