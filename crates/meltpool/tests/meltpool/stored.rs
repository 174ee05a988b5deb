//! What release 0.1.0 stored opens, and gives the numbers that its command gave.

use std::path::{Path, PathBuf};

use approx::assert_abs_diff_eq;
use meltpool::io::Table;
use meltpool::models::Device;
use meltpool::models::cae::Autoencoder;
use meltpool::models::classifier::ImageClassifier;
use meltpool::models::mtvfi::Mtvfi;
use meltpool::models::surface::{Direction, Optics, SurfaceLstm};
use meltpool::models::swinfusion::SwinFusion;
use meltpool::nalgebra::Point2;
use meltpool::recipes::events::{Job, run};
use meltpool::surface::{Rig, extend, reading_order, refine};
use meltpool::{
    BrightnessCurve, Classifier, Frame, Fuser, Intensity, Interpolator, Span, TemperatureEstimator,
};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/0.1.0").join(name)
}

fn text(name: &str) -> String {
    std::fs::read_to_string(stored(name)).unwrap()
}

fn frames(name: &str) -> Vec<Frame<Intensity>> {
    meltpool::io::open(stored(name)).unwrap().into_intensity().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_pixels(found: &[f32], name: &str, tolerance: f32) {
    assert_abs_diff_eq!(found, frames(name)[0].as_slice(), epsilon = tolerance);
}

#[test]
fn an_interpolator() {
    let mut model = Mtvfi::load(stored("interpolator.safetensors"), Device::Cpu).unwrap();
    let thermal = frames("thermal.npy");
    let made = model.interpolate(&thermal[..2], &thermal[2..], 0.5).unwrap();
    assert_pixels(made.as_slice(), "interpolated.npy", 0.05);
}

#[test]
fn a_fuser() {
    let mut model = SwinFusion::load(stored("fuser.safetensors"), Device::Cpu).unwrap();
    let thermal = frames("thermal.npy")[0].normalise(Span::new(900.0, 2000.0).unwrap());
    let fused = model.fuse(&thermal, &frames("visible.npy")[0].normalise(Span::BYTE)).unwrap();
    let levels: Vec<_> = fused.image.as_slice().iter().map(|share| 255.0 * share).collect();
    // The command rounded to whole levels.
    assert_pixels(&levels, "fused.npy", 0.51);
}

#[test]
fn a_temperature_network_and_a_curve() {
    let visible = frames("visible.npy");
    let mut network = Autoencoder::load(stored("temperature.safetensors"), Device::Cpu).unwrap();
    let estimates = network.estimate(&visible).unwrap();
    assert_pixels(estimates[3].map.as_slice(), "estimated-by-network.npy", 0.1);

    let mut curve = BrightnessCurve::from_json(&text("curve.json")).unwrap();
    let estimates = curve.estimate(&visible[3..]).unwrap();
    assert_pixels(estimates[0].map.as_slice(), "estimated-by-curve.npy", 0.01);
}

#[test]
fn classifiers() {
    for (name, expected) in [
        ("classifier.safetensors", [0.098_279, 0.470_717, 0.431_004]),
        ("classifier-lstm.safetensors", [0.564_159, 0.134_682, 0.301_159]),
    ] {
        let mut model = ImageClassifier::load(stored(name), Device::Cpu).unwrap();
        assert_eq!(model.labels(), ["burn-through", "deviation", "normal"]);
        let found = model.classify(&frames("visible.npy")[0]).unwrap();
        assert_abs_diff_eq!(found.0[..], expected[..], epsilon = 1e-4);
    }
}

/// The rig, and one frame's dots.
fn surface() -> (Rig, Vec<Point2<f64>>) {
    let table = Table::read(stored("dots.csv"), &["y_mm", "z_mm"]).unwrap();
    let [y, z] = ["y_mm", "z_mm"].map(|name| table.column(name).unwrap());
    let dots = (0..y.len()).map(|row| Point2::new(y[row], z[row])).collect();
    (Rig::from_toml(&text("surface-rig.toml")).unwrap(), dots)
}

#[test]
fn a_surface_rig() {
    let (rig, dots) = surface();
    let mark = rig.camera().unwrap().to_screen(Point2::new(452.0, 782.0));
    assert!((mark - Point2::new(22.0, 2.0)).norm() < 1e-6, "{mark}");
    // The fit may improve, but within the margins that the release gave.
    let found = refine(&rig, &dots).unwrap().shape.dimensions.into_array();
    let released = [(0.28296, 0.00196), (22.42899, 0.03788), (7.81001, 0.02894), (6.68848, 0.0253)];
    for (found, (figure, margin)) in found.into_iter().zip(released) {
        assert_abs_diff_eq!(found, figure, epsilon = margin);
    }
}

#[test]
fn a_surface_model() {
    let (rig, dots) = surface();
    let optics = Optics { description: rig.optics(), screen_distance_mm: 50.0 };
    let model = SurfaceLstm::load(stored("surface.safetensors"), &optics, Device::Cpu).unwrap();
    let points = model.points(&reading_order(&rig, &dots).unwrap(), Direction::ForwardReverse);
    let found = extend(&points.unwrap()).unwrap().shape.dimensions.into_array();
    assert_abs_diff_eq!(found[..], [0.27858, 22.40217, 7.74026, 6.67632][..], epsilon = 2e-3);
}

fn weld_in(folder: &Path) -> Job {
    Job { recording: folder.join("weld.csv"), out: folder.join("out"), ..Job::default() }
}

/// What `events` makes of pixels that dim evenly over 40 ms: first at the spot, then far from it.
/// The classes are those of the weld and of its first window.
fn classes(model: &str, inner: usize, outer: usize) -> [(String, f32); 2] {
    let folder = tempfile::tempdir().unwrap();
    let mut job = weld_in(folder.path());
    let event = |index: usize| {
        let column = if index < inner { 90 } else { 10 };
        format!("{},{column},4,0\n", index * 40_000 / (inner + outer))
    };
    let events: String = (0..inner + outer).map(event).collect();
    std::fs::write(&job.recording, format!("t,x@100,y@8,p\n{events}")).unwrap();
    job.spot = Some([90.0, 4.0].into());
    job.model = Some(stored(model));
    let weld = run(&job, &mut |_| ()).unwrap().class.unwrap();
    let windows = std::fs::read_to_string(job.out.join("windows.csv")).unwrap();
    let cells: Vec<_> = windows.lines().nth(1).unwrap().rsplit(',').collect();
    [(weld.label, weld.probability), (cells[1].into(), cells[0].parse().unwrap())]
}

#[test]
fn trees() {
    let welds = [(10_000, 10_000), (25_000, 15_000), (40_000, 120_000)];
    for (name, of_welds, of_windows) in [
        (
            "trees.json",
            [("one-plate", 1.0), ("reference", 0.444), ("reference", 0.444)],
            [("defocus", 0.777), ("defocus", 0.777), ("oil", 0.963)],
        ),
        (
            "trees-of-rates.json",
            [("one-plate", 1.0), ("defocus", 1.0), ("gap", 1.0)],
            [("defocus", 0.463), ("oil", 0.889), ("oil", 0.889)],
        ),
    ] {
        for (index, (inner, outer)) in welds.into_iter().enumerate() {
            let released = [of_welds[index], of_windows[index]];
            for (found, (label, probability)) in classes(name, inner, outer).iter().zip(released) {
                assert_eq!(found.0, label);
                assert_abs_diff_eq!(found.1, probability, epsilon = 1e-3);
            }
        }
    }
}

#[test]
fn an_event_network() {
    for (columns, probability) in [(10, 0.621_415), (128, 0.996_249)] {
        let folder = tempfile::tempdir().unwrap();
        let mut job = weld_in(folder.path());
        // A band of columns that dims from the top down.
        let event = |index: usize| format!("{},{},{},0\n", 5 * index, index % columns, index / 125);
        let events: String = (0..9000).map(event).collect();
        std::fs::write(&job.recording, format!("t,x@128,y@72,p\n{events}")).unwrap();
        job.model = Some(stored("events-cnn.safetensors"));
        let class = run(&job, &mut |_| ()).unwrap().class.unwrap();
        assert_eq!(class.label, "oil");
        assert_abs_diff_eq!(class.probability, probability, epsilon = 1e-4);
    }
}
