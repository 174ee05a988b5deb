//! Changes of view that make more training data from the same frames.

use meltpool_core::nalgebra::{Matrix2, Point2, Rotation2, Vector2};
use meltpool_core::ndarray::{ArrayView, Axis, Dimension};
use rand::{Rng, RngExt};

use crate::Transform;

/// One of the eight flips and quarter turns of an image. None of them blurs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dihedral {
    /// Swap left and right.
    pub mirror: bool,
    /// Swap top and bottom.
    pub flip: bool,
    /// Then swap rows with columns.
    pub transpose: bool,
}

impl Dihedral {
    /// All eight, starting with the one that changes nothing.
    pub fn all() -> [Self; 8] {
        std::array::from_fn(|i| Self {
            mirror: i & 1 != 0,
            flip: i & 2 != 0,
            transpose: i & 4 != 0,
        })
    }

    /// Any of the eight.
    pub fn random(random: &mut impl Rng) -> Self {
        Self::all()[random.random_range(0..8)]
    }

    /// Applies it to the last two axes, so that a clip's frames all turn alike. Nothing is copied.
    ///
    /// # Panics
    ///
    /// If the array has fewer than two axes.
    pub fn apply<T, D: Dimension>(self, mut pixels: ArrayView<T, D>) -> ArrayView<T, D> {
        let (rows, columns) = (pixels.ndim() - 2, pixels.ndim() - 1);
        if self.mirror {
            pixels.invert_axis(Axis(columns));
        }
        if self.flip {
            pixels.invert_axis(Axis(rows));
        }
        if self.transpose {
            pixels.swap_axes(rows, columns);
        }
        pixels
    }
}

/// The bounds of a small random change of view. Each is drawn evenly within plus and minus its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RandomAffine {
    /// Radians.
    pub rotation: f64,
    /// The natural logarithm of the change in size: 0.1 is about 10 %.
    pub zoom: f64,
    /// Sideways slip per unit of height.
    pub shear: f64,
    /// As a share of the image's width and height.
    pub shift: f64,
}

impl Default for RandomAffine {
    fn default() -> Self {
        Self { rotation: 0.15, zoom: 0.1, shear: 0.05, shift: 0.05 }
    }
}

impl RandomAffine {
    /// Draws a change about the centre of an image of `(rows, columns)`, for [`warp`](crate::warp).
    /// Bounds that are not finite change nothing.
    pub fn draw(&self, (rows, columns): (usize, usize), random: &mut impl Rng) -> Transform {
        let mut within = |bound: f64| bound * random.random_range(-1.0..=1.0);
        let linear = Rotation2::new(within(self.rotation))
            * Matrix2::new(1.0, within(self.shear), 0.0, 1.0)
            * within(self.zoom).exp();
        let size = Vector2::new(columns as f64, rows as f64);
        let centre = Point2::from(size.add_scalar(-1.0) / 2.0);
        let moved = centre + size.map(|side| side * within(self.shift));
        Transform::affine(linear, centre, moved).unwrap_or_else(|_| Transform::identity())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use meltpool_core::ndarray::array;
    use rand::SeedableRng;
    use rand_pcg::Pcg64Mcg;

    use super::*;

    #[test]
    fn the_eight_views_differ() {
        let image = array![[1, 2], [3, 4]];
        let views = Dihedral::all().map(|turn| turn.apply(image.view()).to_owned());
        assert_eq!(views[0], image);
        assert_eq!(HashSet::from(views).len(), 8);
    }

    #[test]
    fn a_random_change_is_seeded_and_small() {
        let draw =
            |seed| RandomAffine::default().draw((101, 101), &mut Pcg64Mcg::seed_from_u64(seed));
        assert_eq!(draw(1), draw(1));
        assert_ne!(draw(1), draw(2));
        let centre = Point2::new(50.0, 50.0);
        assert!((0..50).all(|seed| (draw(seed).apply(centre) - centre).amax() <= 5.05));
    }
}
