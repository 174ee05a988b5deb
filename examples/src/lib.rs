//! The examples of meltpool.
