//! From laser dots to the pool's surface.
