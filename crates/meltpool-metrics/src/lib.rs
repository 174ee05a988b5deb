#![doc = include_str!("../README.md")]

mod error;
pub mod fusion;
mod image;
mod plane;

pub use error::Error;
pub use image::{psnr, rmse, ssim};
