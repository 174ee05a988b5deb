//! Laser welds, seen by an event camera.
