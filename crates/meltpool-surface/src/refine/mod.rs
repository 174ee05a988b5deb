//! The default method: match dots to beams, and fit a surface to where the dots are and to which
//! beams are lit.

mod fit;
mod margin;
mod matching;
mod outline;
mod placement;
mod polynomial;
mod posterior;
mod sighting;

use meltpool_core::nalgebra::{Point2, Point3};
use meltpool_core::{PointMapper, StageError};

use self::fit::{Fit, Judged};
use self::polynomial::Polynomial;
use crate::lattice::{self, LEAST_SHARE, Numbering};
use crate::{Dimensions, Error, Mesh, Reflection, Relief, Rig, Shape};

/// Other numberings of the dots that are tried when the first does not convince.
const MOST_RETRIES: usize = 6;

/// A pool measured by [`refine`].
#[derive(Clone, Debug, PartialEq)]
pub struct Refinement {
    /// Height, radius, widths and boundary.
    pub shape: Shape,
    /// Each figure's 95 % interval reaches this far to either side of it, in millimetres.
    pub margins: Dimensions,
    /// The root mean square distance of the matched dots from where the surface puts them.
    pub residual_mm: f64,
    /// The matched dots and where each came from, row after row.
    pub reflections: Vec<Reflection>,
    /// Dots that belong to no beam.
    pub stray_dots: usize,
    /// Beams that land on the pool and have no dot.
    pub missing_dots: usize,
    /// Whether the pool reaches past the outermost beams along x and along y. That width then
    /// rests on the surface going on as it began.
    pub overfills: [bool; 2],
    surface: Polynomial,
}

impl Refinement {
    /// The surface as triangles.
    pub fn mesh(&self) -> Mesh {
        Mesh::new(self, &self.shape)
    }
}

/// The fitted surface. It means nothing far outside the boundary.
impl Relief for Refinement {
    fn height(&self, at: Point2<f64>) -> f64 {
        self.surface.height(at)
    }
}

/// Measures a convex pool from one frame's dots, given as `(y, z)` in millimetres in any order.
///
/// Some dots may be missing and some false. Dots that no smooth convex pool explains are an error.
pub fn refine(rig: &Rig, dots: &[Point2<f64>]) -> Result<Refinement, Error> {
    let first = lattice::number(rig, dots)?;
    let mut best = attempt(rig, dots, &first);
    let mut others = lattice::alternatives(rig, dots, &first).take(MOST_RETRIES);
    while !matches!(best, Ok(Attempt { convincing: true, .. }) | Err(Error::Concave))
        && let Some(numbering) = others.next()
    {
        if let Ok(other) = attempt(rig, dots, &numbering)
            && !best.as_ref().is_ok_and(|best| best.score > other.score)
        {
            best = Ok(other);
        }
    }
    Ok(best?.refinement)
}

/// What follows from one numbering of the dots.
struct Attempt {
    refinement: Refinement,
    /// The log probability of the frame.
    score: f64,
    /// No other numbering is worth trying.
    convincing: bool,
}

fn attempt(rig: &Rig, dots: &[Point2<f64>], numbering: &Numbering) -> Result<Attempt, Error> {
    let no_fit = || Error::Unexplained("no smooth surface reflects the beams onto them".into());
    let fit = Fit::new(rig, dots, numbering).ok_or_else(no_fit)?;
    let (best, rivals) = placement::search(fit).ok_or_else(no_fit)?;
    let Judged { fit, level, .. } = &best;

    let squares = |sum, sighting: sighting::Sighting| sum + sighting.residual.norm_squared();
    let residual_mm = (fit.sightings().fold(0.0, squares) / fit.matches.len() as f64).sqrt();
    check(&best, residual_mm)?;
    let shape = fit.shape()?;
    let reflections = (fit.sightings().zip(&fit.matches))
        .map(|(sighting, m)| Reflection { point: sighting.point, dot: dots[m.dot] })
        .collect();
    let convincing = level.roughness_mm() < 0.1 * rig.pitch_mm().y
        && matching::strays_in_rows(dots, &fit.matches) == 0
        && 5 * fit.matches.len() > 4 * dots.len()
        && lattice::closed_up(numbering) == *numbering;
    let refinement = Refinement {
        margins: margin::margins(&best, &shape, &rivals),
        residual_mm,
        reflections,
        stray_dots: dots.len() - fit.matches.len(),
        missing_dots: level.missing,
        overfills: overfills(rig, &shape),
        shape,
        surface: best.fit.surface,
    };
    Ok(Attempt { refinement, score: best.score, convincing })
}

/// The classical [`PointMapper`]: the reflection points of [`refine`].
#[derive(Clone, Debug, Default)]
pub struct RayMatcher(pub Rig);

impl PointMapper for RayMatcher {
    fn map(&mut self, dots: &[Point2<f64>]) -> Result<Vec<Point3<f64>>, StageError> {
        Ok(refine(&self.0, dots)?.reflections.iter().map(|ray| ray.point).collect())
    }
}

/// Refuses a fit that does not explain its frame.
fn check(best: &Judged<'_>, residual_mm: f64) -> Result<(), Error> {
    let Judged { fit, level, .. } = best;
    let (matched, dots) = (fit.matches.len(), fit.dots.len());
    let spacing = matching::spacing(fit.dots, &fit.matches);
    // Dark beams are excused as lost dots only while the rest of the outline fits.
    let most_missing = if level.roughness_mm() < 0.2 * fit.rig.pitch_mm().y { 0.8 } else { 0.15 };
    let cause = if (matched as f64) < LEAST_SHARE * dots as f64 {
        format!("the best surface reflects beams onto only {matched} of {dots}")
    } else if residual_mm > (0.2 * spacing).min(1.3 * fit.rig.pitch_mm().y) {
        format!(
            "the best surface misses them by {residual_mm:.2} mm, and they lie {spacing:.2} mm apart"
        )
    } else if fit.surface.bulge() <= 0.0 {
        return Err(Error::Concave);
    } else if matching::strays_in_rows(fit.dots, &fit.matches) > 2 + (dots - matched) / 12 {
        format!("the best surface leaves out {} of them, some in rows", dots - matched)
    } else if level.missing as f64 > most_missing * matched as f64 {
        format!("the best surface has {} more dots than the {matched} seen", level.missing)
    } else if 10 * level.outside > matched {
        format!("{} of them come from outside the best surface's boundary", level.outside)
    } else {
        return Ok(());
    };
    Err(Error::Unexplained(cause))
}

fn overfills(rig: &Rig, shape: &Shape) -> [bool; 2] {
    let [left, right, lower, upper] = shape.boundary.extremes();
    let (beams, columns) = (rig.beams(), rig.grid().y as usize);
    let (first, last) = (beams[columns - 1].landing, beams[beams.len() - 1].landing);
    // The outermost columns land on two straight lines, which spread away from the laser.
    let half_span = |x: f64| first.y + (last.y - first.y) * (x - first.x) / (last.x - first.x);
    [
        left.x < first.x || right.x > last.x,
        -lower.y > half_span(lower.x) || upper.y > half_span(upper.x),
    ]
}
