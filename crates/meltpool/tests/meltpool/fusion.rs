#![cfg(all(feature = "io", feature = "view", feature = "sim"))]

use meltpool::recipes::fusion::contour_errors;

#[test]
fn the_fused_contour_survives_anomalies_that_mislead_each_camera() {
    let found = contour_errors(2000..2004, true).unwrap();
    assert!(found.fused <= found.thermal.min(found.maximum) / 2.0, "{found:?}");
    assert!(found.fused < found.visible && found.corrected_c < found.measured_c / 2.0, "{found:?}");
}

#[test]
fn a_weld_without_anomalies_is_not_corrected() {
    let found = contour_errors(2000..2004, false).unwrap();
    assert_eq!((found.changed, found.fused), (0, found.thermal));
}
