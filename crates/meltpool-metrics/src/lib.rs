#![doc = include_str!("../README.md")]

mod classification;
mod distribution;
mod error;
mod even_sample;
mod exposure;
mod extremes;
mod filter;
pub mod fusion;
mod image;
mod light_meter;
mod plane;
mod statistics;

pub use classification::{ConfusionMatrix, auc};
pub use distribution::{Pca, jensen_shannon, jensen_shannon_of_points};
pub use error::Error;
pub use even_sample::EvenSample;
pub use exposure::{Brightness, Exposure};
pub use extremes::{extremes, highest};
pub use filter::{blur, gaussian_taps, halve};
pub use image::{psnr, rmse, ssim};
pub use light_meter::{LightMeter, LightReading, LightSurvey};
pub use meltpool_core::ndarray;
pub use statistics::{median, median_and_spread, quantile};
