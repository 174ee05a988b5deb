//! What an event camera reports.
