#![doc = include_str!("../README.md")]

mod blueprint;
pub mod cae;
pub mod classifier;
mod device;
mod error;
mod file;
pub mod mtvfi;
mod preset;
#[doc(hidden)]
pub mod specimen;
pub mod surface;
pub mod swinfusion;
#[cfg(feature = "train")]
pub mod train;
mod weights;

pub use blueprint::SIMULATED;
pub use device::Device;
pub use error::Error;
pub use preset::Preset;
