//! One moment of a run.

use meltpool_core::nalgebra::Vector2;
use meltpool_core::{Celsius, Classifier, Frame, Intensity, Probabilities, Time};
use meltpool_geometry::Pool;
use serde::Serialize;

use crate::{Cell, Error, Fused, Isotherm, Millimetres, Row, View};

/// One moment: its numbers, and each camera's frame behind them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// The measurements, with the alarms that can be known at once.
    pub row: Row,
    /// The temperature map: measured, interpolated or estimated.
    pub thermal: Option<View<Celsius>>,
    /// The visible frame.
    pub visible: Option<View<Intensity>>,
    /// What two cameras show together.
    pub fused: Option<Fused>,
    /// Two cameras disagree, so nothing was fused. `None` unless their frames were compared.
    pub misfit: Option<bool>,
    /// The thermal frame has no visible one to check it, and those near it may have anomalies.
    /// `None` unless it is a lone thermal frame of two cameras.
    pub unchecked: Option<bool>,
    /// What a classifier makes of it.
    pub class: Option<Class>,
    /// The regions above the rig's isotherms. An interpolated frame has none.
    pub isotherms: Vec<Isotherm>,
    /// The temperature at each of the rig's probes, or NaN. Likewise.
    pub probes: Vec<f32>,
    /// The sizes of the pool behind the plain columns, given a scale or a plane.
    pub millimetres: Option<Millimetres>,
    /// Those of the fused contour, likewise.
    pub fused_millimetres: Option<Millimetres>,
    /// A cell for each column of the log, if that covers this moment.
    pub logged: Vec<Cell<'static>>,
    /// Where the head is going, as a unit vector of the log's x and y.
    pub heading: Option<Vector2<f64>>,
}

/// A classifier's answer for one frame, or for whatever else it reads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Class {
    /// The likeliest class.
    pub label: String,
    /// That class's probability.
    pub probability: f32,
    /// The input is unlike what the classifier learned from, if it can tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfamiliar: Option<bool>,
}

impl Class {
    /// Asks `classifier` about `frame`.
    ///
    /// # Errors
    /// If it fails, or does not give one probability for each label.
    pub fn of(
        frame: &Frame<Intensity>,
        classifier: &mut dyn Classifier<Frame<Intensity>>,
    ) -> Result<Self, Error> {
        let answer = classifier.assess(frame)?;
        let likeliest = Self::likeliest(classifier.labels(), &answer.probabilities)?;
        Ok(Self { unfamiliar: answer.unfamiliar, ..likeliest })
    }

    /// The one of `labels` with the highest probability.
    ///
    /// # Errors
    /// If that probability has no label.
    pub fn likeliest(labels: &[String], probabilities: &Probabilities) -> Result<Self, Error> {
        let best = probabilities.best();
        match labels.get(best).zip(probabilities.0.get(best)) {
            Some((label, &probability)) => {
                Ok(Self { label: label.clone(), probability, unfamiliar: None })
            }
            None => Err(Error::Stage("the classifier gave no probability for each label".into())),
        }
    }
}

impl Reading {
    /// The pool behind the plain columns: the temperature map's, or a lone visible camera's.
    pub fn pool(&self) -> Option<&Pool> {
        self.row.origin?;
        if self.thermal.is_some() { self.thermal_pool() } else { self.visible_pool() }
    }

    /// The pool in the temperature map.
    pub fn thermal_pool(&self) -> Option<&Pool> {
        self.thermal.as_ref()?.pool.as_ref()
    }

    /// The pool in the visible frame.
    pub fn visible_pool(&self) -> Option<&Pool> {
        self.visible.as_ref()?.pool.as_ref()
    }

    /// The pool within the fused contour.
    pub fn fused_pool(&self) -> Option<&Pool> {
        self.fused.as_ref()?.pool.as_ref()
    }

    /// Its thermal frame, and its visible one.
    pub fn frames(&self) -> (Option<&Frame<Celsius>>, Option<&Frame<Intensity>>) {
        let thermal = self.thermal.as_ref().map(|view| &view.frame);
        (thermal, self.visible.as_ref().map(|view| &view.frame))
    }

    /// When it was taken; with two cameras, by the visible one.
    pub fn time(&self) -> Option<Time> {
        let (thermal, visible) = self.frames();
        visible.map_or(thermal.and_then(|frame| frame.time), |frame| frame.time)
    }
}
