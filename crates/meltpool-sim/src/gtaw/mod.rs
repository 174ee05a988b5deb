//! Laser dots reflected from a tungsten-arc pool.
