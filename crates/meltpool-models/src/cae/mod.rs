//! The 3D convolutional autoencoder, which turns visible clips into temperature maps.
//!
//! Fill an `AutoencoderTrainingSet` with paired recordings, call `train`, and use the [`Autoencoder`] that it
//! returns as a [`TemperatureEstimator`].

mod framing;
mod latents;
#[cfg(feature = "train")]
mod loss;
mod network;
mod peak;
mod reading;
#[cfg(all(test, feature = "train"))]
mod tests;
#[cfg(feature = "train")]
mod training;
#[cfg(feature = "train")]
mod training_set;

use std::ops::Range;

use burn::tensor::{Tensor, TensorData};
use meltpool_core::ndarray::{Array2, ArrayView2, s};
use meltpool_core::simd::vectorised;
use meltpool_core::{
    Frame, Intensity, Origin, Span, StageError, TemperatureEstimate, TemperatureEstimator,
};
use meltpool_geometry::{Roi, resize};
use meltpool_kernels::Init;
use meltpool_metrics::{Exposure, LightMeter, extremes};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::config::{ModelConfig, load_method, save_method, within};
use crate::specimen::Specimen;
use crate::weights::values;
use crate::{Error, Preset};
pub use framing::Framing;
pub use latents::Latents;
#[cfg(feature = "train")]
pub use loss::Loss;
use network::{Layout, Network};
use peak::{Readout, Terms};
use reading::ReadFrame;
#[cfg(feature = "train")]
pub use training::{Settings, TrainedAutoencoder, train};
#[cfg(feature = "train")]
pub use training_set::AutoencoderTrainingSet;

/// The frames in a clip.
pub const CLIP: usize = 8;
/// The side, in pixels, that each frame is resized to.
pub const SIDE: usize = 48;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    layout: Layout,
    framing: Framing,
    /// The grey levels that the network reads as −1 and 1.
    grey: Span,
    /// The temperatures that the network gives as −1 and 1.
    celsius: Span,
    readout: Readout,
    exposure: Exposure,
    /// Models of release 0.1.0 have none.
    #[serde(default)]
    light: LightMeter,
}

impl Config {
    /// Grey levels go in as logarithms, since glow grows about exponentially with temperature.
    /// A pixel without a value is black.
    fn scale(&self, level: f32) -> f32 {
        /// The ratio of the grey range to what is added first, so that dark noise stays small.
        const DEPTH: f32 = 25.0;
        let share = if level.is_finite() { self.grey.fraction(level).clamp(0.0, 1e3) } else { 0.0 };
        (1.0 + DEPTH * share).ln() * (2.0 / (1.0 + DEPTH).ln()) - 1.0
    }

    /// What the network reads of a frame with these `levels`.
    fn input(&self, levels: &Array2<f32>) -> Vec<f32> {
        pixels_of(levels).iter().map(|&level| self.scale(level)).collect()
    }

    /// The terms of the peak of that frame's `map`.
    fn peak_terms(&self, levels: &Array2<f32>, map: &Array2<f32>) -> Terms {
        let maximum = pixels_of(map).iter().copied().fold(f32::MIN, f32::max);
        peak::terms(pixels_of(levels), self.grey, maximum)
    }
}

impl ModelConfig for Config {
    const KIND: &'static str = "temperature";
    const BUNDLED: Option<&'static [u8]> =
        Some(include_bytes!("../../weights/temperature.safetensors"));
    type Network = Network;

    fn check(&self) -> Result<(), String> {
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
    config: Config,
    network: Network,
    device: burn::tensor::Device,
    /// A monitor's next clip begins with frames of the last, and those are not read again.
    last_read: Vec<ReadFrame>,
}

impl Autoencoder {
    load_method! {
        /// Reads a model file. [`SIMULATED`](crate::SIMULATED) names the one for simulated deposition.
        last_read
    }

    save_method!();

    /// The part of each frame that it reads.
    pub fn framing(&self) -> Framing {
        self.config.framing
    }

    /// Whether it flags a fifth more or less light. It cannot if it learned from few frames, or
    /// from a process whose hotter pools look just like better lit ones.
    pub fn notices_light(&self) -> bool {
        self.config.light.reads_light()
    }

    /// The encoder's output for a clip, as one vector. Alike process states lie close together.
    ///
    /// # Errors
    /// Unless the clip has from one to [`CLIP`] frames of one size, with pixels.
    pub fn latent(&self, clip: &[Frame<Intensity>]) -> Result<Vec<f32>, Error> {
        check(clip)?;
        let frames: Vec<_> = clip.iter().map(|frame| ReadFrame::new(frame, &self.config)).collect();
        let inputs: Vec<_> = frames.iter().map(|frame| &frame.input[..]).collect();
        Ok(values(self.network.encode(self.tensor(&inputs), CLIP).0))
    }

    /// One clip. A short one is filled out with its own frames, going back and forth.
    fn tensor(&self, inputs: &[&[f32]]) -> Tensor<5> {
        let there_and_back = inputs.iter().chain(inputs.iter().rev()).cycle().copied();
        let values = Vec::from_iter(there_and_back.take(CLIP)).concat();
        Tensor::from_data(TensorData::new(values, [1, 1, CLIP, SIDE, SIDE]), &self.device)
    }

    /// The maps of a clip's frames from the `first` on, on the network's scale.
    fn maps(&self, inputs: &[&[f32]], first: usize) -> Vec<Array2<f32>> {
        let maps = values(self.network.last_maps(self.tensor(inputs), CLIP - first));
        let map =
            |map: &[f32]| Array2::from_shape_vec((SIDE, SIDE), map.to_vec()).expect("one map");
        maps.chunks(SIDE * SIDE).take(inputs.len() - first).map(map).collect()
    }

    /// Makes `last_read` these `frames`.
    fn read(&mut self, frames: &[Frame<Intensity>]) {
        let mut known = std::mem::take(&mut self.last_read);
        let take_known =
            |frame| Some(known.remove(known.iter().position(|read| read.is_of(frame))?));
        self.last_read = frames.iter().map_while(take_known).collect();
        let new = frames[self.last_read.len()..].par_iter();
        self.last_read.par_extend(new.map(|frame| ReadFrame::new(frame, &self.config)));
    }

    /// The estimates of a clip's frames from the `first` on. `frames` are the same, once read.
    fn estimates(
        &self,
        clip: &[Frame<Intensity>],
        frames: &[ReadFrame],
        first: usize,
    ) -> Vec<TemperatureEstimate> {
        let familiar = reading::familiar(frames, &self.config.light);
        let inputs: Vec<_> = frames.iter().map(|frame| &frame.input[..]).collect();
        let estimate = |(map, index): (Array2<f32>, usize)| {
            let ReadFrame { window, levels, .. } = &frames[index];
            let peak = self.config.readout.peak(&self.config.peak_terms(levels, &map));
            let mut map = Frame::new(self.place(map, peak, *window, clip[0].dim()));
            map.time = clip[index].time;
            map.origin = Origin::Estimated;
            TemperatureEstimate { map, unfamiliar: !familiar[index] }
        };
        // Enlarging the maps of big frames takes longer than the network does.
        let together = if clip[0].as_slice().len() < 1 << 14 { CLIP } else { 1 };
        let maps = self.maps(&inputs, first).into_par_iter().zip(first..clip.len());
        maps.with_min_len(together).map(estimate).collect()
    }

    /// Gives a map its `peak`, and lays it in °C over its window of a frame of `size`.
    fn place(
        &self,
        mut map: Array2<f32>,
        peak: f32,
        window: Roi,
        size: (usize, usize),
    ) -> Array2<f32> {
        if window.dim() != map.dim() {
            map = resize(map.view(), window.dim());
        }
        let values = map.as_slice_mut().expect("resized frames are contiguous");
        let found = extremes(values).and_then(Span::of);
        let celsius = self.config.celsius;
        vectorised(
            #[inline(always)]
            move || {
                // Only the hottest part is drawn up or down.
                if let Some(found) = found {
                    let missing = peak - found.high();
                    for value in &mut *values {
                        *value = (*value + missing * found.fraction(*value).powi(16)).min(peak);
                    }
                }
                for value in values {
                    *value = celsius.value(0.5 * (*value + 1.0));
                }
            },
        );
        if window.dim() == size {
            return map;
        }
        let mut whole = Array2::from_elem(size, f32::NAN);
        let Roi { left, top, width, height } = window;
        whole.slice_mut(s![top..top + height, left..left + width]).assign(&map);
        whole
    }
}

fn check(clip: &[Frame<Intensity>]) -> Result<(), Error> {
    within("the number of frames in a clip", clip.len(), 1..=CLIP).map_err(Error::Input)?;
    clip.iter().try_for_each(|frame| clip[0].check_same_size(frame))?;
    if clip[0].as_slice().is_empty() {
        return Err(Error::Input("the frames have no pixels".into()));
    }
    Ok(())
}

/// The bare network, for the comparisons with other runtimes.
pub(crate) fn specimen(preset: Preset, batch: usize, init: &mut Init) -> Specimen {
    specimen_of(preset, batch, init, Network::forward)
}

/// The same, making only each clip's last map, as it does for a monitor.
pub(crate) fn last_map_specimen(preset: Preset, batch: usize, init: &mut Init) -> Specimen {
    specimen_of(preset, batch, init, |network, clips| network.last_maps(clips, 1))
}

fn specimen_of(
    preset: Preset,
    batch: usize,
    init: &mut Init,
    forward: fn(&Network, Tensor<5>) -> Tensor<5>,
) -> Specimen {
    let layout = Layout::new(preset);
    let network = Network::new(&layout, init);
    let forward = move |network: &Network, [clips]: [Tensor<5>; 1]| forward(network, clips);
    Specimen::new(&layout, network, [[batch, 1, CLIP, SIDE, SIDE]], forward)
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
        check(clip)?;
        self.read(clip);
        Ok(self.estimates(clip, &self.last_read, 0))
    }

    fn estimate_last(
        &mut self,
        frames: &[Frame<Intensity>],
        count: usize,
    ) -> Result<Vec<TemperatureEstimate>, StageError> {
        let clip_to = |last: usize| last.saturating_sub(CLIP - 1)..last + 1;
        let clips = Vec::from_iter((frames.len().saturating_sub(count)..frames.len()).map(clip_to));
        clips.iter().try_for_each(|clip| check(&frames[clip.clone()]))?;
        let start = clips.first().map_or(frames.len(), |clip| clip.start);
        self.read(&frames[start..]);
        let estimate = |clip: Range<usize>| {
            let read = &self.last_read[clip.start - start..clip.end - start];
            self.estimates(&frames[clip], read, read.len() - 1)
        };
        Ok(clips.into_par_iter().flat_map_iter(estimate).collect())
    }
}
