//! The seams of the pipeline. Each has a classical and a learned implementation.
//!
//! A stage that returns an error ends the run that called it, and the error reaches the caller
//! unchanged, as the source of the pipeline's own.

use nalgebra::{Point2, Point3};
use ndarray::Array2;

use crate::{Celsius, Frame, Intensity, Normalised, Segmentation, StageError, Unit};

/// Finds the pool in an input of type `I`, such as a [`Frame`] or a [`FramePair`](crate::FramePair).
pub trait Segmenter<I: ?Sized>: Send {
    /// Where the pool is. An input without one gives an empty [`Segmentation`].
    ///
    /// # Errors
    /// If the input cannot be read at all.
    fn segment(&mut self, input: &I) -> Result<Segmentation, StageError>;
}

/// Makes the frame that a camera would have taken between two of its frames.
pub trait Interpolator<U: Unit>: Send {
    /// How many frames it wants on each side.
    fn context(&self) -> usize {
        1
    }

    /// The frame at `phase`, which runs from 0 at the last of `before` to 1 at the first of `after`.
    ///
    /// Both slices are in time order, and hold from one to [`context`](Self::context) frames of
    /// one size: fewer at the ends of a recording. The result has
    /// [`Origin::Interpolated`](crate::Origin::Interpolated), as [`Frame::between`] gives it.
    ///
    /// # Errors
    /// If a side has no frame, or the frames differ in size.
    fn interpolate(
        &mut self,
        before: &[Frame<U>],
        after: &[Frame<U>],
        phase: f32,
    ) -> Result<Frame<U>, StageError>;
}

/// What a [`Fuser`] makes of one pair of frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Fusion {
    /// A picture of both sources. It is not a temperature.
    pub image: Frame<Normalised>,
    /// For each pixel, from 0 to 1, how surely it is pool, if the fuser can tell.
    pub pool: Option<Array2<f32>>,
}

/// Joins a thermal and a visible frame of the same scene.
pub trait Fuser: Send {
    /// Fuses two registered frames.
    ///
    /// # Errors
    /// If the frames differ in size.
    fn fuse(
        &mut self,
        thermal: &Frame<Normalised>,
        visible: &Frame<Normalised>,
    ) -> Result<Fusion, StageError>;
}

/// A temperature map inferred from a visible frame.
#[derive(Clone, Debug, PartialEq)]
pub struct TemperatureEstimate {
    /// In the visible frame's own pixels, with [`Origin::Estimated`](crate::Origin::Estimated).
    pub map: Frame<Celsius>,
    /// The input was unlike what the estimator was fitted to, so the map is not to be trusted.
    pub unfamiliar: bool,
}

/// Infers temperature from an ordinary camera.
pub trait TemperatureEstimator: Send {
    /// How many consecutive frames it reads at once.
    fn context(&self) -> usize {
        1
    }

    /// One estimate for each frame of `clip`, which holds from one to
    /// [`context`](Self::context) frames of one size, in time order.
    ///
    /// # Errors
    /// If the clip is not such a one.
    fn estimate(
        &mut self,
        clip: &[Frame<Intensity>],
    ) -> Result<Vec<TemperatureEstimate>, StageError>;

    /// For each of the last `count` of `frames`, its estimate from the clip that ends with it. That
    /// is all that a monitor needs, and may cost less. A live camera asks for one at a time.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate).
    fn estimate_last(
        &mut self,
        frames: &[Frame<Intensity>],
        count: usize,
    ) -> Result<Vec<TemperatureEstimate>, StageError> {
        let earlier = self.context().saturating_sub(1);
        let estimate = |last: usize| {
            let mut all = self.estimate(&frames[last.saturating_sub(earlier)..=last])?;
            all.pop().ok_or_else(|| "the temperature stage gave no map".into())
        };
        (frames.len().saturating_sub(count)..frames.len()).map(estimate).collect()
    }
}

/// One probability for each of a classifier's [`labels`](Classifier::labels), summing to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Probabilities(pub Vec<f32>);

impl Probabilities {
    /// The index of the likeliest class; the first of them in a tie.
    pub fn best(&self) -> usize {
        (0..self.0.len()).fold(0, |best, i| if self.0[i] > self.0[best] { i } else { best })
    }
}

/// What a [`Classifier`] makes of one input.
#[derive(Clone, Debug, PartialEq)]
pub struct Classification {
    /// How likely each class is.
    pub probabilities: Probabilities,
    /// The input is unlike what the classifier learned from, so its class is a guess.
    /// `None` if the classifier cannot tell.
    pub unfamiliar: Option<bool>,
}

/// Sorts inputs of type `I` into named classes.
pub trait Classifier<I: ?Sized>: Send {
    /// The names of the classes, in the order of the probabilities.
    fn labels(&self) -> &[String];

    /// How likely each class is.
    ///
    /// # Errors
    /// If the input cannot be read: that is never a guess.
    fn classify(&mut self, input: &I) -> Result<Probabilities, StageError>;

    /// The same, and whether to trust it.
    ///
    /// # Errors
    /// As [`classify`](Self::classify).
    fn assess(&mut self, input: &I) -> Result<Classification, StageError> {
        Ok(Classification { probabilities: self.classify(input)?, unfamiliar: None })
    }
}

/// Finds where on the pool each reflected laser dot came from.
pub trait PointMapper: Send {
    /// Points on the pool, in millimetres, from dots on the screen as `(y, z)` in millimetres.
    ///
    /// The dots may come in any order.
    ///
    /// # Errors
    /// If no pool explains the dots.
    fn map(&mut self, dots: &[Point2<f64>]) -> Result<Vec<Point3<f64>>, StageError>;
}
