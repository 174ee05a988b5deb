//! The refinement's surface: a polynomial in x and y.

use meltpool_core::nalgebra::{DVector, Matrix2, Point2, Vector2};

use crate::Relief;

pub(super) const HIGHEST_DEGREE: usize = 8;
pub(super) const MOST_TERMS: usize = first_of(HIGHEST_DEGREE + 1);

/// Terms go by degree, and within a degree by rising power of y. This is where `degree` begins.
pub(super) const fn first_of(degree: usize) -> usize {
    degree * (degree + 1) / 2
}

/// A polynomial in coordinates that run from about −1 to 1 across the pool.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Polynomial {
    pub(super) centre: Point2<f64>,
    /// Units of those coordinates per millimetre.
    pub(super) scale: Vector2<f64>,
    pub(super) degree: usize,
    /// In millimetres.
    pub(super) coefficients: DVector<f64>,
}

/// A value with its first and second derivatives.
pub(super) struct Jet {
    pub(super) height: f64,
    pub(super) slope: Vector2<f64>,
    pub(super) bend: Matrix2<f64>,
}

impl Polynomial {
    pub(super) fn flat(centre: Point2<f64>, scale: Vector2<f64>, degree: usize) -> Self {
        Self { centre, scale, degree, coefficients: DVector::zeros(first_of(degree + 1)) }
    }

    pub(super) fn set_degree(&mut self, degree: usize) {
        self.degree = degree;
        self.coefficients.resize_vertically_mut(first_of(degree + 1), 0.0);
    }

    /// About the pool's height: positive when it is convex, negative when it is concave.
    pub(super) fn bulge(&self) -> f64 {
        -(self.coefficients[3] + self.coefficients[5]) / 2.0
    }

    fn local(&self, at: Point2<f64>) -> Vector2<f64> {
        (at - self.centre).component_mul(&self.scale)
    }

    /// Horner's rule in y, inside Horner's rule in x. The compiler drops what a caller ignores.
    #[inline(always)]
    pub(super) fn jet(&self, at: Point2<f64>) -> Jet {
        let (p, coefficients) = (self.local(at), self.coefficients.as_slice());
        let [mut f, mut fx, mut fy, mut fxx, mut fxy, mut fyy] = [0.0; 6];
        for i in (0..=self.degree).rev() {
            let [mut c, mut cy, mut cyy] = [0.0; 3];
            for j in (0..=self.degree - i).rev() {
                cyy = cyy * p.y + cy;
                cy = cy * p.y + c;
                c = c * p.y + coefficients[first_of(i + j) + j];
            }
            fxx = fxx * p.x + fx;
            fx = fx * p.x + f;
            f = f * p.x + c;
            fxy = fxy * p.x + fy;
            fy = fy * p.x + cy;
            fyy = fyy * p.x + cyy;
        }
        let (sx, sy) = (self.scale.x, self.scale.y);
        let cross = fxy * sx * sy;
        Jet {
            height: f,
            slope: Vector2::new(fx * sx, fy * sy),
            bend: Matrix2::new(2.0 * fxx * sx * sx, cross, cross, 2.0 * fyy * sy * sy),
        }
    }

    /// Writes how `height · f + slope · ∇f` at a point changes with each coefficient.
    #[inline]
    pub(super) fn sensitivity(
        &self,
        at: Point2<f64>,
        height: f64,
        slope: Vector2<f64>,
        out: &mut [f64],
    ) {
        let (p, slope) = (self.local(at), slope.component_mul(&self.scale));
        // Term (i, j) is mixed_x[i] · y[j] + x[i] · rate_y[j].
        let [mut x, mut y] = [[1.0; HIGHEST_DEGREE + 1]; 2];
        let (mut mixed_x, mut rate_y) = ([height; HIGHEST_DEGREE + 1], [0.0; HIGHEST_DEGREE + 1]);
        for n in 1..=self.degree {
            (x[n], y[n]) = (x[n - 1] * p.x, y[n - 1] * p.y);
            mixed_x[n] = height * x[n] + slope.x * n as f64 * x[n - 1];
            rate_y[n] = slope.y * n as f64 * y[n - 1];
        }
        for degree in 0..=self.degree.min(HIGHEST_DEGREE) {
            for (j, out) in out[first_of(degree)..first_of(degree + 1)].iter_mut().enumerate() {
                *out = mixed_x[degree - j] * y[j] + x[degree - j] * rate_y[j];
            }
        }
    }

    /// The same, as a vector.
    pub(super) fn gradient(
        &self,
        at: Point2<f64>,
        height: f64,
        slope: Vector2<f64>,
    ) -> DVector<f64> {
        let mut out = DVector::zeros(self.coefficients.len());
        self.sensitivity(at, height, slope, out.as_mut_slice());
        out
    }
}

impl Relief for Polynomial {
    fn height(&self, at: Point2<f64>) -> f64 {
        self.jet(at).height
    }

    fn slope(&self, at: Point2<f64>) -> Vector2<f64> {
        self.jet(at).slope
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn derivatives_agree_with_differences() {
        let mut surface = Polynomial::flat(Point2::new(0.3, -0.2), Vector2::new(0.25, 0.4), 6);
        surface.coefficients = DVector::from_fn(28, |i, _| (i as f64).sin());
        let at = Point2::new(1.7, -1.1);
        let (jet, plain) = (surface.jet(at), |x, y| surface.height(Point2::new(x, y)));
        assert_abs_diff_eq!(jet.slope, plain.slope(at), epsilon = 1e-7);
        for axis in 0..2 {
            let slope = |x, y| surface.slope(Point2::new(x, y))[axis];
            assert_abs_diff_eq!(
                jet.bend.column(axis).into_owned(),
                slope.slope(at),
                epsilon = 1e-7
            );
        }
        let weights = Vector2::new(0.5, -2.0);
        let mixed = surface.gradient(at, 3.0, weights).dot(&surface.coefficients);
        assert_abs_diff_eq!(mixed, 3.0 * jet.height + weights.dot(&jet.slope), epsilon = 1e-12);
    }
}
