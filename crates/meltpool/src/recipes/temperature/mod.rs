//! Temperature maps from a visible recording, and training and scoring an estimator.
