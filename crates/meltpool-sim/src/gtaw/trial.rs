//! Scores a method on many random pools.

use meltpool_core::nalgebra::Point2;
use meltpool_surface::{Dimensions, Rig};

use super::{Family, Flaws, Pool};

/// A set of random pools, and what is wrong with their dots.
#[derive(Clone, Debug)]
pub struct Trial<'a> {
    /// The families, taken in turn.
    pub families: &'a [Family],
    /// What is wrong with the dots.
    pub flaws: Flaws,
    /// One pool for each.
    pub seeds: std::ops::Range<u64>,
}

/// Errors in per cent, at the median and the 90th percentile. A refused pool counts as an
/// infinite error, and as an interval that missed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accuracy {
    /// Of the height.
    pub height: [f64; 2],
    /// Of the radius.
    pub radius: [f64; 2],
    /// Of the worse of the two widths.
    pub width: [f64; 2],
    /// The per cent of pools whose 95 % interval held the truth.
    pub coverage: Dimensions,
    /// How many pools gave no result.
    pub refused: usize,
}

impl Trial<'_> {
    /// Runs `method`, which gives a frame's dimensions and their margins, on every pool.
    pub fn run(
        &self,
        rig: &Rig,
        mut method: impl FnMut(&[Point2<f64>]) -> Option<(Dimensions, Dimensions)>,
    ) -> Accuracy {
        let (mut errors, mut held, mut refused) = (Vec::new(), [0; 4], 0);
        for (seed, &family) in self.seeds.clone().zip(self.families.iter().cycle()) {
            let pool = Pool::random(family, seed).scaled_to(rig);
            let truth = pool.shape().expect("random pools are convex").dimensions;
            let dots: Vec<_> = self.flaws.observe(rig, &pool, seed).iter().map(|d| d.at).collect();
            let Some((found, margins)) = method(&dots) else {
                refused += 1;
                errors.push(Dimensions::from([f64::INFINITY; 4]));
                continue;
            };
            errors.push(found.percent_errors(truth));
            let [found, truth, margins] = [found, truth, margins].map(Dimensions::into_array);
            (0..4).for_each(|i| held[i] += u32::from((found[i] - truth[i]).abs() <= margins[i]));
        }
        let quantiles = |of: fn(&Dimensions) -> f64| {
            let mut values: Vec<_> = errors.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            [5, 9].map(|tenths| values.get(values.len() * tenths / 10).copied().unwrap_or(f64::NAN))
        };
        Accuracy {
            height: quantiles(|error| error.height),
            radius: quantiles(|error| error.radius),
            width: quantiles(|error| error.width_x.max(error.width_y)),
            coverage: held.map(|held| 100.0 * f64::from(held) / errors.len() as f64).into(),
            refused,
        }
    }
}

#[cfg(test)]
mod tests {
    use meltpool_surface::refine;

    use super::*;

    fn refined(families: &[Family], flaws: Flaws) -> Accuracy {
        let rig = Rig::default();
        let method = |dots: &[_]| refine(&rig, dots).ok().map(|r| (r.shape.dimensions, r.margins));
        Trial { families, flaws, seeds: 0..200 }.run(&rig, method)
    }

    #[test]
    fn the_refinement_is_accurate_and_its_intervals_hold() {
        let clean = Flaws::default();
        for (families, flaws) in [
            (&Family::USUAL[..], clean),
            (&Family::USUAL, Flaws { missing: 0.15, ..clean }),
            (&Family::USUAL, Flaws { missing_together: 0.1, ..clean }),
            (&Family::USUAL, Flaws { added: 0.1, ..clean }),
            (&[Family::DoubleEllipse, Family::Lobed], clean),
        ] {
            let found = refined(families, flaws);
            assert!(
                found.width[0] < 0.5 && found.width[1] < 2.5 && found.radius[0] < 0.5,
                "{found:?}"
            );
            assert!(
                found.coverage.into_array().iter().all(|held| (90.0..=99.0).contains(held)),
                "{found:?}"
            );
        }
    }

    #[test]
    fn a_method_that_refuses_scores_nothing() {
        let trial = Trial { families: &Family::USUAL, flaws: Flaws::default(), seeds: 0..5 };
        let found = trial.run(&Rig::default(), |_| None);
        assert_eq!((found.refused, found.width[0], found.coverage.height), (5, f64::INFINITY, 0.0));
    }
}
