//! Feeding the live page from a running monitor.
