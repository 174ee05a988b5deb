//! The metrics against reference values.

mod fusion;
