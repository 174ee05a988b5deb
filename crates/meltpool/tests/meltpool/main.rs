//! The library, used from outside.

mod defects;
mod events;
mod fusion;
mod layers;
mod monitor;
mod temperature;
