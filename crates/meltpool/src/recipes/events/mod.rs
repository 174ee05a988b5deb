//! From an event recording to rates, projections, spatter and a verdict.
