//! The range of many values, at the speed of reading them.

use meltpool_core::simd::vectorised;

const LANES: usize = 32;

/// The least and the greatest finite value, if there is one.
///
/// ```
/// assert_eq!(meltpool_metrics::extremes(&[3.0, f32::NAN, -1.0, f32::INFINITY]), Some([-1.0, 3.0]));
/// assert_eq!(meltpool_metrics::extremes(&[f32::NAN]), None);
/// ```
pub fn extremes(values: &[f32]) -> Option<[f32; 2]> {
    let mut lows = [f32::INFINITY; LANES];
    let mut highs = [f32::NEG_INFINITY; LANES];
    let (chunks, rest) = values.as_chunks::<LANES>();
    vectorised(
        #[inline(always)]
        || {
            for chunk in chunks {
                widen(&mut lows, &mut highs, chunk);
            }
        },
    );
    widen(&mut lows, &mut highs, rest);
    let low = lows.into_iter().fold(f32::INFINITY, f32::min);
    let high = highs.into_iter().fold(low, f32::max);
    low.is_finite().then_some([low, high])
}

/// The highest finite value, such as a frame's peak temperature.
pub fn highest(values: &[f32]) -> Option<f32> {
    extremes(values).map(|[_, high]| high)
}

#[inline(always)]
fn widen(lows: &mut [f32; LANES], highs: &mut [f32; LANES], values: &[f32]) {
    for ((low, high), &value) in lows.iter_mut().zip(highs).zip(values) {
        // This turns an infinity into NaN, which fails both tests.
        let value = value + value * 0.0;
        *low = if value < *low { value } else { *low };
        *high = if value > *high { value } else { *high };
    }
}
