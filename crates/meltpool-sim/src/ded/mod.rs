//! Directed energy deposition at normal and excessive energy.
