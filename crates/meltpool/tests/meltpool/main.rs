//! The library, used from outside.

mod events;
mod layers;
mod monitor;
