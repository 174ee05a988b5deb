//! One reading of a frame: which beam made each dot, and the surface that follows.

use meltpool_core::nalgebra::{Point2, Vector2};

use super::matching::{Match, clutter, rematch};
use super::outline::{Level, Outline, rough_rise};
use super::polynomial::{HIGHEST_DEGREE, Polynomial};
use super::posterior::{Equations, Posterior, Prior};
use super::sighting::Sighting;
use crate::Rig;
use crate::lattice::Numbering;

/// How far pools usually lie from the electrode, in millimetres. The prior has heavy tails.
const WANDER: f64 = 1.0;

#[derive(Clone)]
pub(super) struct Fit<'a> {
    pub(super) rig: &'a Rig,
    pub(super) dots: &'a [Point2<f64>],
    pub(super) matches: Vec<Match>,
    pub(super) surface: Polynomial,
    pub(super) prior: Prior,
}

/// A fit at its level, with the log probability by which it is compared with others.
pub(super) struct Judged<'a> {
    pub(super) fit: Fit<'a>,
    pub(super) posterior: Posterior,
    pub(super) level: Level,
    pub(super) score: f64,
}

impl<'a> Fit<'a> {
    /// Lays the numbered dots on the beams as centrally as they fit, and fits a first surface.
    pub(super) fn new(
        rig: &'a Rig,
        dots: &'a [Point2<f64>],
        numbering: &Numbering,
    ) -> Option<Self> {
        let shift = Vector2::from_fn(|axis, _| {
            let places = || numbering.iter().flatten().map(|place| place[axis]);
            let (size, count) = (rig.grid()[axis], places().count() as i32);
            let central =
                f64::from(size - 1) / 2.0 - f64::from(places().sum::<i32>()) / f64::from(count);
            let on_grid =
                |shift: &i32| places().filter(|p| (0..size).contains(&(p + shift))).count();
            let tries = [3, -3, 2, -2, 1, -1, 0].map(|step| central.round() as i32 + step);
            tries.into_iter().max_by_key(on_grid).unwrap_or(0)
        });
        let matches: Vec<_> = (numbering.iter().enumerate())
            .filter_map(|(dot, place)| {
                Some(Match { beam: rig.beam_at((*place)? + shift)?, dot, odds: 1e3 })
            })
            .collect();
        let (centre, scale) = footprint(rig, &matches)?;
        let surface = Polynomial::flat(centre, scale, 4);
        let mut fit = Self { rig, dots, matches, surface, prior: Prior::default() };
        fit.step()?;
        fit.step()?;
        Some(fit)
    }

    pub(super) fn sightings(&self) -> impl ExactSizeIterator<Item = Sighting> {
        self.matches.iter().map(|m| {
            let dot = self.rig.on_screen(self.dots[m.dot]);
            Sighting::new(&self.rig.beams()[m.beam], dot, &self.surface)
        })
    }

    fn equations(&self) -> Equations {
        Equations::new(self.sightings(), &self.surface)
    }

    /// One Gauss–Newton step.
    fn step(&mut self) -> Option<Posterior> {
        self.step_on(&self.equations())
    }

    fn step_on(&mut self, equations: &Equations) -> Option<Posterior> {
        let posterior = Posterior::new(equations, &self.surface, &self.prior)?;
        self.surface = posterior.raised(rough_rise(self.rig, &self.matches, &posterior));
        Some(posterior)
    }

    /// Fits and matches in turn until neither changes, raising the degree while that pays.
    pub(super) fn settle(&mut self) -> Option<()> {
        for _ in 0..8 {
            let equations = self.equations();
            self.prior.learn(&equations, &self.surface)?;
            let posterior = self.step_on(&equations)?;
            let fitted = (&posterior, &self.surface, self.prior.noise);
            let matches = rematch(self.rig, self.dots, &self.matches, fitted);
            let pairs = |matches: &[Match]| matches.iter().map(|m| (m.beam, m.dot)).collect();
            let (before, after): (Vec<_>, Vec<_>) = (pairs(&self.matches), pairs(&matches));
            let same = after.len() == before.len()
                && before.iter().all(|m| after.binary_search(m).is_ok());
            self.matches = Some(matches).filter(|m| m.len() >= Rig::FEWEST_DOTS)?;
            if same && !self.elaborate()? {
                break;
            }
        }
        Some(())
    }

    /// Raises the degree by two if the dots are then likelier, and says whether it did.
    fn elaborate(&mut self) -> Option<bool> {
        if self.surface.degree == HIGHEST_DEGREE {
            return Some(false);
        }
        let mut richer = self.clone();
        richer.surface.set_degree(self.surface.degree + 2);
        let equations = richer.equations();
        let plain = Posterior::new(&equations.up_to(&self.surface), &self.surface, &self.prior)?;
        richer.prior.learn(&equations, &richer.surface)?;
        let pays = richer.step_on(&equations)?.evidence(0.0) > plain.evidence(0.0) + 1.0;
        if pays {
            *self = richer;
        }
        Some(pays)
    }

    /// The same lattice on other beams: its rows and columns times `flip`, then moved by `shift`.
    pub(super) fn moved(&self, flip: Vector2<i32>, shift: Vector2<i32>) -> Option<Self> {
        let last = self.rig.grid().add_scalar(-1);
        let moved = |m: &Match| {
            let place = self.rig.place_of(m.beam);
            let place =
                Vector2::from_fn(|i, _| if flip[i] < 0 { last[i] - place[i] } else { place[i] });
            Some(Match { beam: self.rig.beam_at(place + shift)?, ..*m })
        };
        let matches: Vec<_> = self.matches.iter().filter_map(moved).collect();
        // So many false dots in a line, each where a beam's would be, do not happen.
        if matches.len() + 3 < self.matches.len() {
            return None;
        }
        let mut fit = Self { matches, ..self.clone() };
        fit.surface.centre = footprint(self.rig, &fit.matches)?.0;
        if flip.min() < 0 {
            fit.surface.coefficients.fill(0.0);
            fit.step()?;
        }
        fit.step()?;
        Some(fit)
    }

    /// Takes a last step, finds the level, and scores the whole.
    pub(super) fn judge(mut self) -> Option<Judged<'a>> {
        let posterior = self.step()?;
        let level = Outline::new(self.rig, &self.matches, &posterior).level(self.rig, &posterior);
        self.surface = posterior.raised(level.rise);
        let unmatched = (self.dots.len() - self.matches.len()) as f64;
        let off_centre = self.surface.centre.coords.norm_squared() / (WANDER * WANDER);
        let score = level.evidence + unmatched * (clutter(self.dots, &self.matches).ln() - 1.0)
            - 3.0 * off_centre.ln_1p();
        score.is_finite().then_some(Judged { fit: self, posterior, level, score })
    }
}

/// The middle of the matched beams on the plate, and the reciprocals of their half widths.
fn footprint(rig: &Rig, matches: &[Match]) -> Option<(Point2<f64>, Vector2<f64>)> {
    let landings = || matches.iter().map(|m| rig.beams()[m.beam].landing.coords);
    let count = matches.len() as f64;
    let centre = landings().sum::<Vector2<f64>>() / count;
    let squares: Vector2<f64> = landings().map(|at| (at - centre).map(|d| d * d)).sum();
    let half_widths = squares.map(|sum| 2.0 * (sum / count).sqrt());
    // Fewer than three rows or columns do not show a curve.
    (matches.len() >= Rig::FEWEST_DOTS && half_widths > rig.pitch_mm() * 1.1)
        .then(|| (centre.into(), half_widths.map(f64::recip)))
}
