//! CO₂ arc welds, seen by a visible camera.
