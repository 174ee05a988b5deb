//! The options of every command that opens a recording.
