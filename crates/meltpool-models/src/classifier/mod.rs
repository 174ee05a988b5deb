//! Defect classes from images: CNN-LSTM and its comparisons.
