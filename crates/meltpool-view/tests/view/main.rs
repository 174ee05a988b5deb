//! The crate through its public API.

mod report;
#[cfg(feature = "twin")]
mod twin;
