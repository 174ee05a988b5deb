//! The options and the progress display that every `train` command shares.
