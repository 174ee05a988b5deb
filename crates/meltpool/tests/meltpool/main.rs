//! The library, used from outside.

mod layers;
mod monitor;
