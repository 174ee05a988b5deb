//! Laser cladding, seen by a thermal and a visible camera.
