//! Runs a temperature estimator, which reads a few frames at once, over a stream of any length.

use std::collections::VecDeque;
use std::iter::Fuse;

use meltpool_core::{
    Frame, Intensity, StageError, TemperatureEstimate, TemperatureEstimator, Time,
};
use meltpool_metrics::highest;
use serde::Serialize;

use crate::Error;

/// What is said of one map.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EstimatedFrame {
    /// Counted from 0.
    pub frame: usize,
    /// In seconds, if the recording has times.
    pub time_s: Option<f64>,
    /// The map's hottest pixel. An unfamiliar frame has none.
    pub peak_c: Option<f32>,
    /// Always `estimated`.
    pub origin: &'static str,
    /// The frame is lit unlike the training frames, so its map is not to be trusted.
    pub unfamiliar: bool,
}

impl EstimatedFrame {
    /// The row for the `estimate` of that `frame`.
    pub fn new(
        frame: usize,
        TemperatureEstimate { map, unfamiliar }: &TemperatureEstimate,
    ) -> Self {
        Self {
            frame,
            time_s: map.time.map(Time::secs),
            peak_c: highest(map.as_slice()).filter(|_| !unfamiliar),
            origin: map.origin.name(),
            unfamiliar: *unfamiliar,
        }
    }
}

/// One estimate for each frame of a stream, in order. It ends after its first error.
pub struct Estimates<'a, I> {
    estimator: &'a mut dyn TemperatureEstimator,
    frames: Option<Fuse<I>>,
    /// How many frames the window moves on by.
    step: usize,
    window: Vec<Frame<Intensity>>,
    ready: VecDeque<TemperatureEstimate>,
}

impl<'a, I, E> Estimates<'a, I>
where
    I: Iterator<Item = Result<Frame<Intensity>, E>>,
    E: Into<StageError>,
{
    /// Clip after clip, for a recording. The last clip reaches back into the one before it.
    pub fn by_clip(estimator: &'a mut dyn TemperatureEstimator, frames: I) -> Self {
        Self { step: estimator.context().max(1), ..Self::sliding(estimator, frames) }
    }

    /// For a live camera: each frame is answered at once, from the clip that ends with it.
    pub fn sliding(estimator: &'a mut dyn TemperatureEstimator, frames: I) -> Self {
        Self {
            estimator,
            frames: Some(frames.fuse()),
            step: 1,
            window: Vec::new(),
            ready: VecDeque::new(),
        }
    }

    fn advance(&mut self) -> Result<(), StageError> {
        let before = self.window.len();
        for frame in self.frames.iter_mut().flatten().take(self.step) {
            self.window.push(frame.map_err(Into::into)?);
        }
        let new = self.window.len() - before;
        self.window.drain(..self.window.len().saturating_sub(self.estimator.context().max(1)));
        let (estimates, expected) = match new {
            0 => return Ok(()),
            1 => (self.estimator.estimate_last(&self.window, 1)?, 1),
            _ => (self.estimator.estimate(&self.window)?, self.window.len()),
        };
        if estimates.len() != expected {
            return Err("the temperature stage did not give one map for each frame".into());
        }
        self.ready.extend(estimates.into_iter().skip(expected - new));
        Ok(())
    }
}

impl<I, E> Iterator for Estimates<'_, I>
where
    I: Iterator<Item = Result<Frame<Intensity>, E>>,
    E: Into<StageError>,
{
    type Item = Result<TemperatureEstimate, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty()
            && let Err(cause) = self.advance()
        {
            self.frames = None;
            return Some(Err(cause.into()));
        }
        self.ready.pop_front().map(Ok)
    }
}

#[cfg(test)]
mod tests {
    use meltpool_core::ndarray::array;

    use super::*;

    /// Answers each frame with its own level, and the level of its clip's first frame.
    struct Echo;

    impl TemperatureEstimator for Echo {
        fn context(&self) -> usize {
            3
        }

        fn estimate(
            &mut self,
            clip: &[Frame<Intensity>],
        ) -> Result<Vec<TemperatureEstimate>, StageError> {
            let map = |frame: &Frame<Intensity>| {
                Frame::new(array![[frame.as_slice()[0], clip[0].as_slice()[0]]])
            };
            Ok(clip
                .iter()
                .map(|frame| TemperatureEstimate { map: map(frame), unfamiliar: false })
                .collect())
        }
    }

    fn frames(count: u8) -> impl Iterator<Item = Result<Frame<Intensity>, Error>> {
        (0..count).map(|index| Ok(Frame::new(array![[f32::from(index)]])))
    }

    fn firsts(estimates: impl Iterator<Item = Result<TemperatureEstimate, Error>>) -> Vec<f32> {
        let maps = estimates.map(|estimate| estimate.unwrap().map).enumerate();
        maps.inspect(|(index, map)| assert_eq!(map.as_slice()[0], *index as f32))
            .map(|(_, map)| map.as_slice()[1])
            .collect()
    }

    #[test]
    fn every_frame_is_answered_once_from_a_full_clip() {
        assert_eq!(
            firsts(Estimates::by_clip(&mut Echo, frames(7))),
            [0.0, 0.0, 0.0, 3.0, 3.0, 3.0, 4.0]
        );
        assert_eq!(firsts(Estimates::by_clip(&mut Echo, frames(2))), [0.0, 0.0]);
        assert_eq!(firsts(Estimates::by_clip(&mut Echo, frames(0))), [0.0; 0]);
        assert_eq!(firsts(Estimates::sliding(&mut Echo, frames(5))), [0.0, 0.0, 0.0, 1.0, 2.0]);
    }

    #[test]
    fn an_error_ends_the_stream() {
        let broken = frames(3).chain([Err(Error::Stage("cut".into()))]).chain(frames(3));
        let results: Vec<_> =
            Estimates::by_clip(&mut Echo, broken).map(|one| one.is_ok()).collect();
        assert_eq!(results, [true, true, true, false]);
    }
}
