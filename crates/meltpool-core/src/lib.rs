#![doc = include_str!("../README.md")]

mod error;
mod event;
mod frame;
mod stage;
mod time;
mod unit;
mod warning;

pub use error::{Error, StageError};
pub use event::*;
pub use frame::{Frame, Origin};
pub use stage::{
    Classifier, Fuser, Fusion, Interpolator, PointMapper, Probabilities, TemperatureEstimate,
    TemperatureEstimator,
};
pub use time::{FrameRate, Time};
pub use unit::{Celsius, Intensity, Normalised, Span, TemperatureUnit, Unit};
pub use warning::{Warning, Warnings};
pub use {image, nalgebra, ndarray};
