//! Two LSTMs that map reflected laser dots to points on the pool.
//!
//! One reads the dots as a page is read and the other reads them backwards. Each has seen most by
//! the end of its reading, so the later half of each is kept. The model knows nothing of rigs: it
//! learns from [`Example`]s, and remembers their [`Optics`] only to refuse any others.

mod features;
mod network;
#[cfg(feature = "train")]
mod train;

use std::path::Path;

use burn::tensor::{Tensor, TensorData};
use meltpool_core::nalgebra::{Point2, Point3};
use meltpool_core::{PointMapper, StageError};
use serde::{Deserialize, Serialize};

use self::features::FEATURES;
pub(crate) use self::network::specimen;
use self::network::{Network, Settings};
#[cfg(feature = "train")]
pub use self::train::Example;
use crate::blueprint::Blueprint;
use crate::{Device, Error, weights};

/// The rig that a model is trained for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Optics {
    /// Any text that differs whenever the dots of one pool would.
    pub description: String,
    /// From the pool to the screen. The network reads directions, which are more even than places.
    pub screen_distance_mm: f64,
}

/// Which of the two LSTMs give the points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// The later half of each.
    #[default]
    ForwardReverse,
    /// The forward one alone.
    Forward,
}

/// The forward and the reverse LSTM, trained for one rig.
#[derive(Clone, Debug)]
pub struct SurfaceLstm {
    settings: Settings,
    network: Network,
    device: burn::tensor::Device,
}

impl SurfaceLstm {
    /// Reads a model file, or [`SIMULATED`](crate::SIMULATED). One trained for other optics is an
    /// error.
    pub fn load(path: impl AsRef<Path>, optics: &Optics, device: Device) -> Result<Self, Error> {
        let (path, device) = (path.as_ref(), device.open()?);
        let (settings, network) = Settings::load(path, &device)?;
        if settings.optics != *optics {
            return Err(Error::Invalid(format!(
                "the model `{}` was trained for {}, but this rig has {}; \
                 train one with `meltpool train surface --rig FILE`",
                path.display(),
                settings.optics.description,
                optics.description
            )));
        }
        Ok(Self { settings, network, device })
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.settings.save(&self.network, path.as_ref())
    }

    /// One point on the pool for each of `dots`, which are in reading order.
    pub fn points(
        &self,
        dots: &[Point2<f64>],
        reading: Reading,
    ) -> Result<Vec<Point3<f64>>, Error> {
        let mut features = features::of(dots, self.settings.optics.screen_distance_mm)?;
        self.settings.inputs.standardise(&mut features);
        let input =
            Tensor::from_data(TensorData::new(features, [1, dots.len(), FEATURES]), &self.device);
        let output = match reading {
            Reading::ForwardReverse => self.network.united(input),
            Reading::Forward => self.network.forward.read(input, false),
        };
        let mut points = weights::values(output);
        self.settings.outputs.restore(&mut points);
        Ok(points.chunks_exact(3).map(|point| Point3::from_slice(point).cast()).collect())
    }

    /// The model as a [`PointMapper`]. `sort` puts a frame's dots in reading order, and refuses
    /// those that form no rows.
    pub fn mapper<E: Into<StageError>>(
        self,
        reading: Reading,
        sort: impl FnMut(&[Point2<f64>]) -> Result<Vec<Point2<f64>>, E> + Send,
    ) -> impl PointMapper {
        Mapper { model: self, reading, sort }
    }
}

struct Mapper<S> {
    model: SurfaceLstm,
    reading: Reading,
    sort: S,
}

impl<S, E> PointMapper for Mapper<S>
where
    S: FnMut(&[Point2<f64>]) -> Result<Vec<Point2<f64>>, E> + Send,
    E: Into<StageError>,
{
    fn map(&mut self, dots: &[Point2<f64>]) -> Result<Vec<Point3<f64>>, StageError> {
        Ok(self.model.points(&(self.sort)(dots).map_err(Into::into)?, self.reading)?)
    }
}
