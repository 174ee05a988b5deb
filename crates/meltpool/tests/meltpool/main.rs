//! The library, used from outside.

mod events;
mod fusion;
mod layers;
mod monitor;
