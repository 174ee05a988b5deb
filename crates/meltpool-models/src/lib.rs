#![doc = include_str!("../README.md")]

pub mod cae;
pub mod classifier;
mod error;
pub mod mtvfi;
pub mod surface;
pub mod swinfusion;

pub use error::Error;
