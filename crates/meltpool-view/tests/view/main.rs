//! The crate through its public API.

mod report;
