//! Frame interpolation: MTVFI.
