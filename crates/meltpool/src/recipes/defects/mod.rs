//! Training and scoring defect classifiers on labelled images.
