use std::marker::PhantomData;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use serde::{Deserialize, Serialize};

use crate::pixels::Pixels;
use crate::{Celsius, Error, Intensity, Normalised, Span, TemperatureUnit, Time, Unit};

/// Where a frame's values came from. Only [`Measured`](Self::Measured) ones came from a camera.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Recorded by a camera.
    #[default]
    Measured,
    /// Computed between two recorded frames.
    Interpolated,
    /// Recorded, then mended where a second camera disagreed.
    Corrected,
    /// Inferred from another kind of camera.
    Estimated,
}

impl Origin {
    /// The word that marks it in every output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Interpolated => "interpolated",
            Self::Corrected => "corrected",
            Self::Estimated => "estimated",
        }
    }
}

/// What a live camera missed just before a frame. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gap {
    /// How many frames came, and were dropped because their reader had fallen behind.
    pub dropped: usize,
    /// For how long the stream was lost, if it was.
    pub outage: Option<Time>,
}

/// One image whose pixels are in the unit `U`, indexed `[row, column]` with row 0 on top.
///
/// NaN marks a pixel without a value. The pixels are always contiguous, row after row.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame<U: Unit> {
    pixels: Pixels,
    /// When it was taken, if that is known.
    pub time: Option<Time>,
    /// What the sensor can report, if that is known. A pixel at or above the top is saturated.
    pub range: Option<Span>,
    /// What the integers that the pixels were stored in can hold. A sensor may fill only part of it.
    pub sample_range: Option<Span>,
    /// Where the values came from.
    pub origin: Origin,
    /// What was missed since the frame before.
    pub gap: Gap,
    unit: PhantomData<U>,
}

impl<U: Unit> Frame<U> {
    /// A measured frame of unknown time and range.
    pub fn new(pixels: Array2<f32>) -> Self {
        let pixels = if pixels.is_standard_layout() {
            pixels
        } else {
            pixels.as_standard_layout().into_owned()
        };
        Self::of(Pixels::Owned(pixels))
    }

    /// The same from memory that belongs to another, such as a camera's driver or NumPy, with no
    /// copy unless the pixels are changed. `None` unless `values` fill `dim` rows and columns.
    ///
    /// ```
    /// use meltpool_core::{Celsius, Frame};
    ///
    /// let frame = Frame::<Celsius>::shared((2, 3), [20.0; 6]).unwrap();
    /// assert_eq!(frame.pixels()[[1, 2]], 20.0);
    /// ```
    pub fn shared(
        dim: (usize, usize),
        values: impl AsRef<[f32]> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Option<Self> {
        ArrayView2::from_shape(dim, values.as_ref()).ok()?;
        let fits = dim.0 * dim.1 == values.as_ref().len();
        fits.then(|| Self::of(Pixels::Shared { dim, values: Arc::new(values) }))
    }

    fn of(pixels: Pixels) -> Self {
        Self {
            pixels,
            time: None,
            range: None,
            sample_range: None,
            origin: Origin::Measured,
            gap: Gap::default(),
            unit: PhantomData,
        }
    }

    /// The same frame, taken at `time`.
    pub fn at(self, time: Time) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Other pixels with this frame's unit, time, range and origin.
    pub fn with_pixels(&self, pixels: Array2<f32>) -> Self {
        let Self { time, range, sample_range, origin, .. } = *self;
        Self { time, range, sample_range, origin, ..Self::new(pixels) }
    }

    /// `pixels` as the frame that lies `phase` of the way from this one to `next`.
    pub fn between(&self, next: &Self, phase: f32, pixels: Array2<f32>) -> Self {
        let elapsed = |(from, to): (Time, Time)| {
            from + Time::from_secs((to - from).secs() * f64::from(phase))
        };
        let time = self.time.zip(next.time).map(elapsed);
        Self { time, origin: Origin::Interpolated, ..self.with_pixels(pixels) }
    }

    /// The same numbers, declared to be in another unit.
    pub fn assume_unit<V: Unit>(self) -> Frame<V> {
        let Self { pixels, time, range, sample_range, origin, gap, .. } = self;
        Frame { pixels, time, range, sample_range, origin, gap, unit: PhantomData }
    }

    /// From black to white, for work that scales pictures by their bit depth: the sensor's range,
    /// or that of the stored integers where the sensor's is not known.
    pub fn full_range(&self) -> Option<Span> {
        self.range.or(self.sample_range)
    }

    /// The pixels.
    pub fn pixels(&self) -> ArrayView2<'_, f32> {
        self.pixels.view()
    }

    /// The pixels, to change in place.
    pub fn pixels_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        self.pixels.make_mut().view_mut()
    }

    /// The pixels, row after row.
    pub fn as_slice(&self) -> &[f32] {
        self.pixels.as_slice()
    }

    /// Gives up the pixels.
    pub fn into_pixels(self) -> Array2<f32> {
        self.pixels.into_owned()
    }

    /// Rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        self.pixels.dim()
    }

    /// Columns.
    pub fn width(&self) -> usize {
        self.dim().1
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.dim().0
    }

    /// Checks that `other` has this frame's size.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`] if it has not.
    pub fn check_same_size<V: Unit>(&self, other: &Frame<V>) -> Result<(), Error> {
        if self.dim() == other.dim() {
            Ok(())
        } else {
            Err(Error::SizeMismatch { first: self.dim(), second: other.dim() })
        }
    }

    /// Scales `span` to 0..1. Values beyond it are clamped and NaN becomes 0.
    pub fn normalise(&self, span: Span) -> Frame<Normalised> {
        let scale = |value: f32| {
            let fraction = span.fraction(value);
            if fraction > 0.0 { fraction.min(1.0) } else { 0.0 }
        };
        Frame { time: self.time, origin: self.origin, ..Frame::new(self.pixels().mapv(scale)) }
    }
}

impl Frame<Intensity> {
    /// Reads the stored numbers as temperatures in `unit`.
    pub fn into_celsius(self, unit: TemperatureUnit) -> Frame<Celsius> {
        let mut frame = self.assume_unit::<Celsius>();
        if unit != TemperatureUnit::CELSIUS {
            frame.pixels_mut().mapv_inplace(|stored| unit.to_celsius(stored));
            frame.sample_range = None;
            frame.range = frame.range.and_then(|range| {
                Span::new(unit.to_celsius(range.low()), unit.to_celsius(range.high())).ok()
            });
        }
        frame
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn transposed_pixels_become_contiguous() {
        let frame = Frame::<Celsius>::new(array![[1.0, 2.0], [3.0, 4.0]].reversed_axes());
        assert_eq!(frame.as_slice(), [1.0, 3.0, 2.0, 4.0]);
    }

    #[test]
    fn shared_pixels_are_copied_only_to_be_changed() {
        let values: Arc<[f32]> = Arc::new([1.0, 2.0, 3.0, 4.0]);
        assert!(Frame::<Celsius>::shared((1, 3), values.clone()).is_none());
        let mut frame = Frame::<Celsius>::shared((2, 2), values.clone()).unwrap();
        assert_eq!(frame.clone().as_slice().as_ptr(), values.as_ptr());
        assert_eq!(frame, Frame::new(array![[1.0, 2.0], [3.0, 4.0]]));
        frame.pixels_mut()[[0, 0]] = 9.0;
        assert_eq!(frame.into_pixels(), array![[9.0, 2.0], [3.0, 4.0]]);
        assert_eq!(values[0], 1.0);
    }

    #[test]
    fn conversion_to_celsius_carries_the_range() {
        let mut frame = Frame::<Intensity>::new(array![[255.0]]);
        frame.range = Some(Span::BYTE);
        let frame = frame.into_celsius("10K".parse().unwrap());
        assert_eq!(frame.as_slice(), [2276.85]);
        assert_eq!(frame.range.map(Span::high), Some(2276.85));
    }

    #[test]
    fn normalising_clamps_and_fills() {
        let frame = Frame::<Celsius>::new(array![[-5.0, 51.0, 300.0, f32::NAN]]);
        assert_eq!(frame.normalise(Span::BYTE).as_slice(), [0.0, 0.2, 1.0, 0.0]);
    }
}
