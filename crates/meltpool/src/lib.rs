#![doc = include_str!("../README.md")]

mod classical;
mod clips;
mod curve;
mod error;
mod monitor;
#[cfg(all(feature = "io", feature = "view"))]
pub mod recipes;

pub use classical::{LinearBlend, MaximumFusion};
pub use clips::Estimates;
pub use curve::{BrightnessCurve, CurveFit};
pub use error::Error;
pub use meltpool_core::*;
#[cfg(feature = "events")]
pub use meltpool_events as events;
pub use meltpool_geometry as geometry;
#[cfg(feature = "io")]
pub use meltpool_io as io;
pub use meltpool_metrics as metrics;
#[cfg(feature = "models")]
pub use meltpool_models as models;
#[cfg(feature = "sim")]
pub use meltpool_sim as sim;
#[cfg(feature = "surface")]
pub use meltpool_surface as surface;
#[cfg(feature = "view")]
pub use meltpool_view as view;
pub use monitor::{
    Alarm, AlarmSettings, Alignment, Camera, Fused, Limit, Monitor, Quantity, Reading, Readings,
    Rig, Row, calibrate, clock_offset,
};
