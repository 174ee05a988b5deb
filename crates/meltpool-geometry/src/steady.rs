//! Robust statistics of a measurement over time.

/// The median of the finite values.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let count = values.len();
    let (_, &mut low, above) =
        (count > 0).then(|| values.select_nth_unstable_by((count - 1) / 2, f64::total_cmp))?;
    let high = if count % 2 == 1 { low } else { above.iter().copied().fold(f64::MAX, f64::min) };
    Some(low.midpoint(high))
}

/// The median, and the median deviation from it scaled to equal σ for normal noise.
pub fn median_and_spread(values: impl Iterator<Item = f64> + Clone) -> Option<(f64, f64)> {
    let centre = median(values.clone())?;
    Some((centre, 1.4826 * median(values.map(|value| (value - centre).abs()))?))
}

/// The index from which a measurement has settled: the first of five in a row that lie within 10 %,
/// or two spreads if that is more, of the run's median.
///
/// NaN stands for a frame without a pool. `None` if the measurement never settles.
pub fn steady_from(values: &[f64]) -> Option<usize> {
    let (level, spread) = median_and_spread(values.iter().copied())?;
    let band = (2.0 * spread).max(0.1 * level.abs());
    values.windows(5).position(|five| five.iter().all(|value| (value - level).abs() <= band))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_skip_missing_values() {
        assert_eq!(median([3.0, f64::NAN, 1.0, 9.0]), Some(3.0));
        assert_eq!(median([4.0, 1.0, 2.0, 9.0]), Some(3.0));
        assert_eq!(median([f64::NAN]), None);
    }

    #[test]
    fn growth_settles_at_nine_tenths() {
        let growth: Vec<f64> = (0..200).map(|i| 1.0 - (-f64::from(i) / 10.0).exp()).collect();
        assert_eq!(steady_from(&growth), Some(24));
        assert_eq!(steady_from(&growth[..3]), None);
    }
}
