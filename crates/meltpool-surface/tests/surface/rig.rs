use approx::assert_abs_diff_eq;
use meltpool_surface::nalgebra::Point2;
use meltpool_surface::{Rig, reading_order};

use crate::{cap, dots};

#[test]
fn a_flat_mirror_shows_the_laser_from_below_the_plate() {
    let dots = dots(&Rig::default(), &|_, _| 1e-12);
    let (reach, rise) =
        (50.0 + 50.0 * 30f64.to_radians().cos(), |degrees: f64| degrees.to_radians().tan());
    assert_eq!(dots.len(), 289);
    assert_abs_diff_eq!(
        dots[8],
        Point2::new(0.0, reach * rise(30.0 + 8.0 * 0.52) - 25.0),
        epsilon = 1e-6
    );
    assert_abs_diff_eq!(
        dots[8 * 17 + 16].x,
        reach / 30f64.to_radians().cos() * rise(8.0 * 0.52),
        epsilon = 1e-6
    );
}

#[test]
fn the_published_cap_gives_142_dots_and_they_sort_back_into_rows() {
    let rig = Rig::default();
    let in_rows = dots(&rig, &cap);
    assert_eq!(in_rows.len(), 142);
    let shuffled: Vec<_> = (0..142).map(|i| in_rows[i * 37 % 142]).collect();
    assert_eq!(reading_order(&rig, &shuffled).unwrap(), in_rows);
}

const VERSION_1: &str = "
version = 1
[laser]
distance_mm = 60
elevation_deg = 35
pitch_deg = 0.4
rows = 19
columns = 20
[screen]
distance_mm = 70
y_mm = [-40, 40]
z_mm = [0, 120]
[camera]
dot_width_px = 5
points = [
  { pixel = [0, 0], screen_mm = [-20, 80] },
  { pixel = [400, 0], screen_mm = [20, 80] },
  { pixel = [0, 800], screen_mm = [-20, 0] },
  { pixel = [400, 800], screen_mm = [20, 0] },
  { pixel = [100, 200], screen_mm = [-10, 60] },
  { pixel = [300, 500], screen_mm = [10, 30] },
]";

#[test]
fn a_rig_file_of_version_1_opens_and_is_written_back() {
    let rig = Rig::from_toml(VERSION_1).unwrap();
    let middle = rig.camera().unwrap().to_screen(Point2::new(200.0, 400.0));
    assert_abs_diff_eq!(middle, Point2::new(0.0, 40.0), epsilon = 1e-6);
    assert_eq!(Rig::from_toml(&rig.settings().to_toml()).unwrap(), rig);
    assert_eq!(Rig::from_toml("").unwrap(), Rig::default());
}

#[test]
fn each_bad_setting_is_named() {
    for (good, bad, named) in [
        ("version = 1", "version = 2\nlens = 1", "version is 2"),
        ("rows", "lines", "unknown field `lines`"),
        ("= 60", "= nan", "laser.distance_mm is NaN"),
        ("= 35", "= 90", "laser.elevation_deg is 90"),
        ("= 0.4", "= 4", "laser.pitch_deg is 4"),
        ("= 19", "= 100000", "laser.rows is 100000"),
        ("= 20", "= 0", "laser.columns is 0"),
        ("= 70", "= -70", "screen.distance_mm is -70"),
        ("[0, 120]", "[120, 0]", "screen.z_mm"),
        ("px = 5", "px = 0", "camera.dot_width_px is 0"),
        ("[300, 500]", "[340, 500]", "camera.points: point"),
        ("[0, 0]", "[0, inf]", "camera.points"),
    ] {
        let error = Rig::from_toml(&VERSION_1.replacen(good, bad, 1)).unwrap_err().to_string();
        assert!(error.contains(named), "{error}");
    }
}
