//! Lets a temperature model stand in for a thermal camera.

use std::collections::VecDeque;

use meltpool_core::{Celsius, Frame, Intensity, Origin, TemperatureEstimate, TemperatureEstimator};
use meltpool_geometry::Threshold;

use crate::calibration::sharpest_edge;
use crate::{Error, Measuring, Reading, Rig};

/// The step that estimates each visible frame's temperature, and measures both.
///
/// Estimates raise no alarms, which is why the frame itself is measured too: at the rig's
/// `visible_threshold`, or else at the sharpest edge of the first pool.
pub struct Estimating {
    estimator: Box<dyn TemperatureEstimator>,
    /// The last frames, oldest first.
    clip: Vec<Frame<Intensity>>,
    /// Those of the next frames, if they were known early.
    ahead: VecDeque<TemperatureEstimate>,
    map: Measuring<Celsius>,
    /// `None` until the visible threshold is known.
    visible: Option<Measuring<Intensity>>,
    dark: bool,
    plume_level: Option<f32>,
}

impl Estimating {
    /// The rig's threshold is in °C.
    ///
    /// # Errors
    /// If it has none.
    pub fn new(rig: &Rig, estimator: impl TemperatureEstimator + 'static) -> Result<Self, Error> {
        let edge = rig.alignment.visible_threshold.map(|level| Threshold { level, dark: rig.dark });
        Ok(Self {
            estimator: Box::new(estimator),
            clip: Vec::new(),
            ahead: VecDeque::new(),
            map: Measuring::new(Threshold::above(rig.level()?), None),
            visible: edge.map(|edge| Measuring::new(edge, rig.visible.plume)),
            dark: rig.dark,
            plume_level: rig.visible.plume,
        })
    }

    /// Estimates the `next` frames to be measured together, which several threads can do.
    pub(crate) fn look_ahead(&mut self, next: &[Frame<Intensity>]) {
        let estimates = self.estimator.estimate_last(&[&self.clip, next].concat(), next.len());
        // A failure recurs at the frame that causes it, and those before it get their rows.
        self.ahead =
            estimates.ok().filter(|all| all.len() == next.len()).unwrap_or_default().into();
    }

    /// Answers the camera's next frame at once, from the clip that ends with it.
    ///
    /// # Errors
    /// If the estimator fails.
    pub fn measure(&mut self, frame: Frame<Intensity>) -> Result<Reading, Error> {
        self.clip.push(frame.clone());
        self.clip.drain(..self.clip.len().saturating_sub(self.estimator.context().max(1)));
        if self.ahead.is_empty() {
            self.ahead = self.estimator.estimate_last(&self.clip, 1)?.into();
        }
        let no_map = || Error::Stage("the temperature stage gave no map".into());
        let mut estimate = self.ahead.pop_front().ok_or_else(no_map)?;
        estimate.map.time = frame.time;
        estimate.map.origin = Origin::Estimated;
        let mut thermal = self.map.measure(estimate.map)?;
        thermal.unfamiliar = Some(estimate.unfamiliar);

        if self.visible.is_none() && thermal.pool.is_some() && !estimate.unfamiliar {
            let edge = sharpest_edge(&frame, self.dark);
            self.visible = edge.map(|edge| Measuring::new(edge, self.plume_level));
        }
        let visible = match &mut self.visible {
            Some(measuring) => measuring.measure(frame)?,
            None => frame.into(),
        };
        Ok(Reading { thermal: Some(thermal), visible: Some(visible), ..Reading::default() })
    }
}
