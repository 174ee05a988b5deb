//! Trains the autoencoder with the last runs held out, then refits it on everything.

use burn::tensor::{Device, Tensor, TensorData};
use meltpool_core::ndarray::Array2;
use meltpool_core::{Progress, Span};
use meltpool_geometry::Dihedral;
use meltpool_metrics::{Brightness, Exposure, LightSurvey, quantile};
use rand::RngExt;

use super::peak::{Readout, Sources, Terms};
use super::training_set::Pair;
use super::{
    Autoencoder, AutoencoderTrainingSet, CLIP, Config, Layout, Loss, Network, SIDE, pixels_of,
};
use crate::config::{ModelConfig, within};
use crate::train::{BatchLoss, Block, Curves, Random, Split, Stage, Task, Trainer, Training};
use crate::{Error, Preset};

/// Clips in a step.
const BATCH: usize = 2;
/// No more clips than this are read for each validation.
const MOST_VALIDATED: usize = 32;
/// Nor more than this for the readout of the peak.
const MOST_READ: usize = 400;
/// A training clip is moved by up to this many pixels each way.
const SHIFT: isize = 2;

/// What is particular to training the autoencoder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// What is minimised.
    pub loss: Loss,
    /// Correct each map's peak from the areas of the pool's glow, where that proves better on the
    /// held-out frames. The paper has no such step.
    pub correct_peak: bool,
    /// The temperatures that are scaled to the network's range; the paper's are 900 to 2450 °C.
    /// With `None` they are taken from the frames.
    pub range: Option<Span>,
    /// A frame shows deposition if its peak is above this, in °C. Only such frames count as familiar.
    pub deposition: f32,
    /// About this share of the frames, at most 0.5, is kept out of the first stage.
    pub held_out: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: Loss::default(),
            correct_peak: true,
            range: None,
            deposition: 1400.0,
            held_out: 0.15,
        }
    }
}

/// What [`train`] returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainedAutoencoder {
    /// Fitted to every frame, held-out ones included.
    pub model: Autoencoder,
    /// The model before it saw the held-out frames: the one to score on them.
    pub before_refit: Autoencoder,
    /// Which frames were held out.
    pub split: Split,
    /// The losses.
    pub curves: Curves,
}

/// Trains the autoencoder on `set`, which needs a run of [`CLIP`] frames or more.
///
/// # Errors
/// If there is no such run, or no frame shows deposition. Training also fails if its settings are
/// unusable, it cannot resume, or it diverges.
pub fn train(
    set: &AutoencoderTrainingSet,
    settings: &Settings,
    training: &Training,
    progress: &mut dyn FnMut(&Progress),
) -> Result<TrainedAutoencoder, Error> {
    settings.loss.check().map_err(Error::Setting)?;
    within("the share held out", settings.held_out, 0.0..=0.5).map_err(Error::Setting)?;
    let lengths = set.lengths();
    let longest = lengths.iter().copied().max().unwrap_or(0);
    if longest < CLIP {
        return Err(Error::TooLittleData(format!(
            "the longest run has {longest} frames; training needs {CLIP} or more"
        )));
    }
    let config = configure(set, settings, training.preset)?;
    let mut trainer = Trainer::new(training, progress)?;
    let device = trainer.device();
    let mut network = config.initialise(training.seed, &device)?;

    let split = Split::new(&lengths, settings.held_out, CLIP);
    let clips = |blocks: &[Block]| -> Vec<&[Pair]> {
        blocks
            .iter()
            .flat_map(|block| set.runs[block.run][block.items.clone()].windows(CLIP))
            .collect()
    };
    let held = clips(&split.validation);
    let mut task = Clips {
        config: &config,
        loss: settings.loss,
        clips: clips(&split.training),
        validation: held
            .iter()
            .copied()
            .step_by(held.len().div_ceil(MOST_VALIDATED).max(CLIP))
            .collect(),
    };
    let learning_rate = if training.preset == Preset::Paper { 1e-3 } else { 2e-3 };
    let first =
        Stage { share: if held.is_empty() { 1.0 } else { 0.8 }, learning_rate, ..Stage::default() };
    network = trainer.fit(network, &mut task, first)?;
    let mut before_refit =
        Autoencoder { config: config.clone(), network, device, last_read: Vec::new() };
    let mut sources = if settings.correct_peak { Sources::Both } else { Sources::Map };
    let known = before_refit.peaks(&task.clips);
    if settings.correct_peak && !held.is_empty() {
        sources = best_sources(&known, &before_refit.peaks(&held));
    }
    before_refit.config.readout = Readout::fit(&known, sources);

    let mut model = before_refit.clone();
    if !held.is_empty() {
        task.clips = set.runs.iter().flat_map(|run| run.windows(CLIP)).collect();
        let learning_rate = learning_rate / 5.0;
        let last = Stage { name: "refit", share: 0.2, learning_rate, validates: false, ..first };
        model.network = trainer.fit(model.network, &mut task, last)?;
        model.config.readout = Readout::fit(&model.peaks(&task.clips), sources);
    }
    Ok(TrainedAutoencoder { model, before_refit, split, curves: trainer.finish() })
}

/// The sources whose readout of the `known` frames errs least on the `held` ones.
fn best_sources(known: &[(Terms, f32)], held: &[(Terms, f32)]) -> Sources {
    let errors = [Sources::Map, Sources::Both, Sources::Glow].map(|sources| {
        let readout = Readout::fit(known, sources);
        (held.iter().map(|(terms, peak)| (readout.peak(terms) - peak).abs()).sum::<f32>(), sources)
    });
    errors
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(Sources::Map, |(_, sources)| sources)
}

impl Config {
    fn scale_celsius(&self, celsius: f32) -> f32 {
        2.0 * self.celsius.fraction(celsius) - 1.0
    }
}

impl Autoencoder {
    /// The terms and the true peak of the frames of `clips`, which overlap: each frame about once.
    fn peaks(&self, clips: &[&[Pair]]) -> Vec<(Terms, f32)> {
        let read = |clip: &&[Pair]| {
            let inputs: Vec<_> = clip.iter().map(|pair| self.config.input(&pair.visible)).collect();
            let maps = self.maps(&Vec::from_iter(inputs.iter().map(Vec::as_slice)), 0);
            let known = |(pair, map): (&Pair, _)| {
                (self.config.peak_terms(&pair.visible, map), self.config.scale_celsius(pair.peak))
            };
            clip.iter().zip(&maps).map(known).collect::<Vec<_>>()
        };
        clips.iter().step_by(clips.len().div_ceil(MOST_READ).max(CLIP)).flat_map(read).collect()
    }
}

fn configure(
    set: &AutoencoderTrainingSet,
    settings: &Settings,
    preset: Preset,
) -> Result<Config, Error> {
    let all = || set.runs.iter().flatten();
    let depositing: Vec<_> = all().filter(|pair| pair.peak > settings.deposition).collect();
    if depositing.is_empty() {
        let hottest = all().fold(f32::MIN, |top, pair| top.max(pair.peak));
        let least = settings.deposition;
        return Err(Error::TooLittleData(format!(
            "no frame shows deposition: the hottest pixel is {hottest:.0} °C, not above {least} °C; check the unit, or lower the `deposition` setting"
        )));
    }
    let sample = || depositing.iter().step_by(depositing.len().div_ceil(200));
    let blank = |what: &str| {
        Error::TooLittleData(format!("the {what} frames are blank; there is nothing to learn"))
    };
    let grey = bulk(sample().map(|pair| &pair.visible)).ok_or_else(|| blank("visible"))?;
    let celsius = bulk(sample().map(|pair| &pair.celsius)).ok_or_else(|| blank("thermal"))?;
    let brightness: Vec<_> =
        depositing.iter().filter_map(|pair| Brightness::of(pixels_of(&pair.visible))).collect();
    let mut light = LightSurvey::default();
    depositing.iter().for_each(|pair| light.add(pixels_of(&pair.visible)));
    Ok(Config {
        layout: Layout::new(preset),
        framing: set.framing,
        grey,
        readout: Readout::maximum(),
        celsius: settings.range.unwrap_or(celsius),
        exposure: Exposure::fit(&brightness),
        light: light.finish(),
    })
}

/// The range of the frames' values, without dead pixels and freaks where there are any.
fn bulk<'a>(frames: impl Iterator<Item = &'a Array2<f32>> + Clone) -> Option<Span> {
    let values = || frames.clone().flatten().copied();
    let end = |share| Some(quantile(values().map(f64::from), share)? as f32);
    Span::new(end(0.001)?, end(0.9998)?).ok().or_else(|| Span::of(values()))
}

/// One way to look at a clip.
#[derive(Clone, Copy, Default)]
struct View {
    turn: Dihedral,
    shift: [isize; 2],
    backwards: bool,
}

impl View {
    fn pixels(self, frame: &Array2<f32>) -> impl Iterator<Item = f32> {
        let turned = self.turn.apply(frame.view());
        let from = |index: usize, shift| index.saturating_add_signed(shift).min(SIDE - 1);
        (0..SIDE * SIDE)
            .map(move |at| turned[[from(at / SIDE, self.shift[0]), from(at % SIDE, self.shift[1])]])
    }
}

struct Clips<'a> {
    config: &'a Config,
    loss: Loss,
    clips: Vec<&'a [Pair]>,
    validation: Vec<&'a [Pair]>,
}

impl Clips<'_> {
    fn loss_of(&self, network: &Network, batch: &[(&[Pair], View)], device: &Device) -> Tensor<1> {
        let scale = |value| self.config.scale_celsius(value);
        let mut inputs = Vec::new();
        let mut targets = Vec::new();
        for &(clip, view) in batch {
            for frame in 0..CLIP {
                let pair = &clip[if view.backwards { CLIP - 1 - frame } else { frame }];
                inputs.extend(view.pixels(&pair.visible).map(|level| self.config.scale(level)));
                targets.extend(view.pixels(&pair.celsius).map(scale));
            }
        }
        let shape = [batch.len() * CLIP, SIDE * SIDE];
        let inputs =
            Tensor::from_data(TensorData::new(inputs, [batch.len(), 1, CLIP, SIDE, SIDE]), device);
        let targets = Tensor::from_data(TensorData::new(targets, shape), device);
        self.loss.of(network.forward(inputs).reshape(shape), targets)
    }
}

impl Task for Clips<'_> {
    type Network = Network;

    fn loss(&mut self, network: &Network, random: &mut Random, device: &Device) -> BatchLoss {
        let batch = [(); BATCH].map(|()| {
            let clip = self.clips[random.random_range(0..self.clips.len())];
            let shift =
                [(); 2].map(|()| random.random_range(-SHIFT as i32..=SHIFT as i32) as isize);
            // Unregistered cameras may be turned against each other, so their frames cannot be.
            let registered = self.config.framing.is_to_scale();
            let view = View { turn: Dihedral::random(random), shift, backwards: random.random() };
            (clip, if registered { view } else { View::default() })
        });
        BatchLoss::of(self.loss_of(network, &batch, device))
    }

    fn validate(&mut self, network: &Network, device: &Device) -> Option<f32> {
        let batch: Vec<_> = self.validation.iter().map(|&clip| (clip, View::default())).collect();
        (!batch.is_empty()).then(|| self.loss_of(network, &batch, device).into_scalar())
    }
}
