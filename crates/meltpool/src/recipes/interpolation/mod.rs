//! Raising a recording's frame rate, and training and scoring an interpolator.
