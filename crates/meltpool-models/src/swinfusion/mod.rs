//! Thermal and visible fusion: SwinFusion.
