//! The learned stages that a job names.

use std::path::PathBuf;

use super::Output;
use crate::{Error, Monitor};

/// Model files, or `simulated` for the bundled weights. Without one, a stage is the classical one.
#[derive(Clone, Debug, Default)]
pub struct Stages {
    /// MTVFI, in place of the linear blend.
    pub interpolator: Option<PathBuf>,
    /// SwinFusion, in place of the per-pixel maximum.
    pub fuser: Option<PathBuf>,
    /// A temperature model, in place of a thermal camera.
    pub temperature: Option<PathBuf>,
    /// A defect classifier.
    pub classifier: Option<PathBuf>,
}

impl Stages {
    pub(crate) fn apply(
        &self,
        monitor: Monitor,
        _output: &mut Output,
        _thermal: bool,
        _visible: bool,
    ) -> Result<Monitor, Error> {
        Ok(monitor)
    }
}
