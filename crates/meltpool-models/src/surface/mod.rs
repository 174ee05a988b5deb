//! Screen dots to pool points: the forward and reverse LSTMs.
