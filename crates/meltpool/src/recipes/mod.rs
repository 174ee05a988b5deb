//! Whole jobs that join the crates: files in, results and a report out.
//!
//! Each command of the `meltpool` binary is one call here.

#[cfg(feature = "models")]
pub mod defects;
#[cfg(feature = "events")]
pub mod events;
pub mod files;
pub mod fusion;
pub mod interpolation;
pub mod monitor;
#[cfg(feature = "surface")]
pub mod surface;
#[cfg(feature = "models")]
pub mod temperature;
#[cfg(feature = "twin")]
pub mod twin;
