//! The rig file.

use meltpool_core::nalgebra::Point2;
use serde::{Deserialize, Serialize};

use crate::Error;

const VERSION: u32 = 1;

/// A rig as its TOML file gives it. Whatever is left out has the default rig's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RigSettings {
    /// The file format's version, 1.
    pub version: u32,
    /// The dot-matrix laser.
    pub laser: Laser,
    /// The screen that catches the reflections.
    pub screen: Screen,
    /// The camera that watches the screen. Only images need it.
    pub camera: Option<CameraSettings>,
}

/// A laser in the plane y = 0, on the side of negative x, aimed at the origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Laser {
    /// From the origin.
    pub distance_mm: f64,
    /// Above the plate.
    pub elevation_deg: f64,
    /// Between neighbouring beams.
    pub pitch_deg: f64,
    /// Beams along x.
    pub rows: usize,
    /// Beams along y.
    pub columns: usize,
}

/// An upright screen that faces the laser across the pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Screen {
    /// Its x.
    pub distance_mm: f64,
    /// Its sides, if dots can pass them.
    pub y_mm: Option<[f64; 2]>,
    /// Its bottom and top, if dots can pass them.
    pub z_mm: Option<[f64; 2]>,
}

/// How the camera sees the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraSettings {
    /// A dot's full width at half its brightness.
    #[serde(default = "CameraSettings::usual_dot_width")]
    pub dot_width_px: f64,
    /// Four or more marks on the screen, spread over the image.
    pub points: Vec<PointPair>,
}

/// One mark on the screen, and where the camera sees it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PointPair {
    /// Column and row.
    pub pixel: [f64; 2],
    /// y and z.
    pub screen_mm: [f64; 2],
}

impl Default for RigSettings {
    fn default() -> Self {
        Self { version: VERSION, laser: Laser::default(), screen: Screen::default(), camera: None }
    }
}

impl Default for Laser {
    fn default() -> Self {
        Self { distance_mm: 50.0, elevation_deg: 30.0, pitch_deg: 0.52, rows: 17, columns: 17 }
    }
}

impl Default for Screen {
    fn default() -> Self {
        Self { distance_mm: 50.0, y_mm: None, z_mm: None }
    }
}

impl Screen {
    pub(crate) fn holds(&self, dot: Point2<f64>) -> bool {
        let within = |ends: Option<[f64; 2]>, at| ends.is_none_or(|[a, b]| (a..=b).contains(&at));
        within(self.y_mm, dot.x) && within(self.z_mm, dot.y)
    }
}

impl CameraSettings {
    fn usual_dot_width() -> f64 {
        4.0
    }
}

impl RigSettings {
    pub(crate) fn from_toml(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let unreadable = |error: toml::de::Error| Error::Rig(error.to_string().trim_end().into());
        // A later version may have keys that this one does not know, and its number explains that.
        check_version(toml::from_str::<Versioned>(text).map_err(unreadable)?.version)?;
        toml::from_str(text).map_err(unreadable)
    }

    /// The text of a rig file.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("TOML can hold any numbers and tables")
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check_version(Some(self.version))?;
        let Self { laser, screen, camera, .. } = self;
        let within = |key: &str, value: f64, low: f64, high: f64| {
            if (low..=high).contains(&value) {
                Ok(())
            } else {
                Err(Error::Rig(format!("{key} is {value}; give a value from {low} to {high}")))
            }
        };
        within("laser.distance_mm", laser.distance_mm, 10.0, 2000.0)?;
        within("laser.elevation_deg", laser.elevation_deg, 10.0, 70.0)?;
        within("laser.rows", laser.rows as f64, 5.0, 51.0)?;
        within("laser.columns", laser.columns as f64, 5.0, 51.0)?;
        // Every beam must still point well downwards.
        let widest = 1.5 * laser.elevation_deg / laser.rows.max(laser.columns) as f64;
        within("laser.pitch_deg", laser.pitch_deg, 0.02, (widest * 100.0).floor() / 100.0)?;
        within("screen.distance_mm", screen.distance_mm, 10.0, 2000.0)?;
        for (key, ends) in [("screen.y_mm", screen.y_mm), ("screen.z_mm", screen.z_mm)] {
            if let Some(ends) = ends.filter(|[a, b]| !(a < b && (b - a).is_finite())) {
                let mend = "give two finite values, the lower first";
                return Err(Error::Rig(format!("{key} is {ends:?}; {mend}")));
            }
        }
        camera.iter().try_for_each(|c| within("camera.dot_width_px", c.dot_width_px, 2.0, 40.0))
    }
}

fn check_version(version: Option<u32>) -> Result<(), Error> {
    match version {
        None | Some(VERSION) => Ok(()),
        Some(other) => Err(Error::Rig(format!(
            "version is {other}, but this release reads rig files of version {VERSION}"
        ))),
    }
}
