//! From the camera's pixels to millimetres on the screen.

use meltpool_core::nalgebra::Point2;
use meltpool_core::{Frame, Intensity};
use meltpool_geometry::{Mapping, Transform, register_points};

use crate::{CameraSettings, Error, detect};

/// A camera calibrated against the screen. It assumes a lens without distortion.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    to_screen: Transform,
    dot_width_px: f64,
}

impl Camera {
    /// Fits a homography to the marks. A mark that is more than three pixels off is an error.
    pub(crate) fn new(settings: &CameraSettings) -> Result<Self, Error> {
        let pairs: Vec<(Point2<f64>, Point2<f64>)> =
            settings.points.iter().map(|pair| (pair.pixel.into(), pair.screen_mm.into())).collect();
        let to_screen = register_points(&pairs, Mapping::Homography)
            .map_err(|error| Error::Rig(format!("camera.points: {error}")))?
            .transform;
        let camera = Self { to_screen, dot_width_px: settings.dot_width_px };
        let misses = pairs.iter().map(|(pixel, mark)| (camera.to_pixel(*mark) - pixel).norm());
        match misses.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, miss)) if miss > 3.0 => Err(Error::Rig(format!(
                "camera.points: point {} is {miss:.1} pixels from where the others put it; \
                 check the points, or remove the lens's distortion from the images",
                index + 1
            ))),
            _ => Ok(camera),
        }
    }

    /// The `(y, z)` on the screen, in millimetres, of a pixel's `(column, row)`.
    pub fn to_screen(&self, pixel: Point2<f64>) -> Point2<f64> {
        self.to_screen.apply(pixel)
    }

    /// The way back.
    pub fn to_pixel(&self, dot: Point2<f64>) -> Point2<f64> {
        self.to_screen.inverse().apply(dot)
    }

    /// The dots in an image, as `(y, z)` on the screen in millimetres.
    pub fn dots(&self, image: &Frame<Intensity>) -> Vec<Point2<f64>> {
        detect(image, self.dot_width_px).into_iter().map(|pixel| self.to_screen(pixel)).collect()
    }

    /// The ranges of y and z in which an image of this size shows every dot whole.
    pub(crate) fn view(&self, width: usize, height: usize) -> [[f64; 2]; 2] {
        let margin = 2.0 * self.dot_width_px;
        let (right, bottom) = (width as f64 - margin, height as f64 - margin);
        let corners = [[margin, margin], [right, margin], [margin, bottom], [right, bottom]];
        [0, 1].map(|axis| {
            let mut ends = corners.map(|corner| self.to_screen(corner.into())[axis]);
            ends.sort_by(f64::total_cmp);
            [ends[1], ends[2]]
        })
    }
}
