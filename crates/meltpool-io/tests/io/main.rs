//! The crate from outside, on files that the tests write themselves and on real ones.

mod events;
mod folders;
mod outputs;
mod reading;
mod tables;
mod text;
