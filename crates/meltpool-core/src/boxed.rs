//! A boxed stage is a stage, so that one chosen at run time goes wherever any other does.

use nalgebra::{Point2, Point3};

use crate::{
    Classification, Classifier, Frame, Fuser, Fusion, Intensity, Interpolator, Normalised,
    PointMapper, Probabilities, Segmentation, Segmenter, StageError, TemperatureEstimate,
    TemperatureEstimator, Unit,
};

impl<I: ?Sized, T: Segmenter<I> + ?Sized> Segmenter<I> for Box<T> {
    fn segment(&mut self, input: &I) -> Result<Segmentation, StageError> {
        (**self).segment(input)
    }
}

impl<U: Unit, T: Interpolator<U> + ?Sized> Interpolator<U> for Box<T> {
    fn context(&self) -> usize {
        (**self).context()
    }

    fn interpolate(
        &mut self,
        before: &[Frame<U>],
        after: &[Frame<U>],
        phase: f32,
    ) -> Result<Frame<U>, StageError> {
        (**self).interpolate(before, after, phase)
    }
}

impl<T: Fuser + ?Sized> Fuser for Box<T> {
    fn fuse(
        &mut self,
        thermal: &Frame<Normalised>,
        visible: &Frame<Normalised>,
    ) -> Result<Fusion, StageError> {
        (**self).fuse(thermal, visible)
    }
}

impl<T: TemperatureEstimator + ?Sized> TemperatureEstimator for Box<T> {
    fn context(&self) -> usize {
        (**self).context()
    }

    fn estimate(
        &mut self,
        clip: &[Frame<Intensity>],
    ) -> Result<Vec<TemperatureEstimate>, StageError> {
        (**self).estimate(clip)
    }

    fn estimate_last(
        &mut self,
        frames: &[Frame<Intensity>],
        count: usize,
    ) -> Result<Vec<TemperatureEstimate>, StageError> {
        (**self).estimate_last(frames, count)
    }
}

impl<I: ?Sized, T: Classifier<I> + ?Sized> Classifier<I> for Box<T> {
    fn labels(&self) -> &[String] {
        (**self).labels()
    }

    fn classify(&mut self, input: &I) -> Result<Probabilities, StageError> {
        (**self).classify(input)
    }

    fn assess(&mut self, input: &I) -> Result<Classification, StageError> {
        (**self).assess(input)
    }
}

impl<T: PointMapper + ?Sized> PointMapper for Box<T> {
    fn map(&mut self, dots: &[Point2<f64>]) -> Result<Vec<Point3<f64>>, StageError> {
        (**self).map(dots)
    }
}
