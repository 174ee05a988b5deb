use std::convert::Infallible;
use std::path::Path;

use meltpool::geometry::{blur, gaussian_taps, resize};
use meltpool::io::Table;
use meltpool::models::cae::Autoencoder;
use meltpool::models::train::{Outcome, Training};
use meltpool::models::{Device, SIMULATED};
use meltpool::nalgebra::{DMatrix, DVector};
use meltpool::ndarray::s;
use meltpool::recipes::temperature::PairedRuns;
use meltpool::recipes::training::{self, Job, TrainingTask};
use meltpool::sim::ded::{Energy, Wall, WallSample};
use meltpool::{
    BrightnessCurve, Celsius, CurveFit, Estimates, Frame, Intensity, MapErrors,
    TemperatureEstimator,
};
use rand::{RngExt, SeedableRng};

use crate::defects::real_data;

type Pair = (Frame<Intensity>, Frame<Celsius>);

fn errors(estimator: &mut dyn TemperatureEstimator, runs: &[Vec<Pair>]) -> MapErrors {
    let mut errors = MapErrors::default();
    for run in runs {
        errors.add_run(estimator, run.iter().map(|(visible, thermal)| (visible, thermal))).unwrap();
    }
    errors
}

fn train(run: Vec<Pair>, steps: u64, out: &Path) -> Outcome {
    let task = TrainingTask::Temperature {
        runs: PairedRuns::Frames(vec![run]),
        framing: None,
        exact_deposition: false,
        settings: Default::default(),
    };
    let job = Job { task, training: Training::steps(steps), out: out.into() };
    training::run(&job, &Default::default(), &mut |_| ()).unwrap().outcome
}

#[test]
#[expect(clippy::print_stdout, reason = "the figures in docs/temperature.md")]
fn the_bundled_network_finds_the_peak_better_than_ridge_and_the_curve() {
    let mut network = Autoencoder::load(SIMULATED, Device::Cpu).unwrap();
    let pair = |sample: WallSample| (sample.visible, sample.thermal);
    // The walls that the network learned from, thinned to what ridge regression solves quickly.
    let walls = (0..16).flat_map(Wall::for_training).filter(|sample| sample.depositing);
    let known: Vec<_> = walls.step_by(3).map(pair).collect();
    let mut fit = CurveFit::default();
    known.iter().for_each(|(visible, thermal)| fit.add(visible, thermal).unwrap());
    let mut curve = fit.finish().unwrap();
    for energy in Energy::ALL {
        let tracks = Wall::unseen_tracks(1, 8, energy).into_iter();
        let unseen: Vec<Vec<_>> =
            tracks.map(|track| track.into_iter().map(pair).collect()).collect();
        let (ours, theirs) = (errors(&mut network, &unseen), errors(&mut curve, &unseen));
        let ridge = ridge(&known, &unseen.concat());
        println!(
            "{energy:?}: peak {:.1} °C, by ridge {ridge:.1} °C from {}",
            ours.of_peak(),
            known.len()
        );
        assert!(ours.of_peak() < ridge.min(theirs.of_peak()).min(25.0));
        assert!(ours.of_map() < theirs.of_map());
        assert!(10 * ours.unfamiliar < ours.peaks.len(), "{energy:?}: {}", ours.unfamiliar);
    }
}

#[test]
fn a_live_camera_s_estimate_is_the_last_of_its_whole_clip() {
    let fresh = Autoencoder::load(SIMULATED, Device::Cpu).unwrap();
    let mut live = fresh.clone();
    let mut frames: Vec<_> =
        Wall::new(3).deposit([Energy::Normal]).take(24).map(|one| one.visible).collect();
    // A frozen frame, a dead pixel, and a change of exposure.
    frames[12] = frames[11].clone();
    frames[14].pixels_mut()[[0, 0]] = f32::NAN;
    frames[18..].iter_mut().for_each(|frame| frame.pixels_mut().mapv_inplace(|level| 0.6 * level));
    let mut one_by_one = Vec::new();
    for end in 1..=frames.len() {
        let clip = &frames[end.saturating_sub(8)..end];
        one_by_one.extend(live.estimate_last(clip, 1).unwrap());
        assert!(fresh.clone().estimate(clip).unwrap().last() == one_by_one.last(), "{end}");
    }
    for count in [0, 5, 24] {
        assert!(live.estimate_last(&frames, count).unwrap() == one_by_one[24 - count..], "{count}");
    }
}

#[test]
fn the_bundled_network_flags_another_exposure() {
    let mut network = Autoencoder::load(SIMULATED, Device::Cpu).unwrap();
    for energy in Energy::ALL {
        let frame = Wall::new(5).deposit([energy]).nth(20).unwrap().visible;
        for gain in [0.0, 0.5, 1.0, 2.0] {
            let exposed = frame.with_pixels(frame.pixels().mapv(|level| (gain * level).min(255.0)));
            assert_eq!(
                network.estimate(&[exposed]).unwrap()[0].unfamiliar,
                gain != 1.0,
                "{energy:?}, {gain}"
            );
        }
    }
}

#[test]
#[expect(clippy::print_stdout, reason = "the figures in docs/temperature.md")]
fn a_fifth_more_or_less_light_is_flagged() {
    let mut network = Autoencoder::load(SIMULATED, Device::Cpu).unwrap();
    let mut fit = CurveFit::default();
    for sample in (0..16).flat_map(Wall::for_training).filter(|sample| sample.depositing) {
        fit.add(&sample.visible, &sample.thermal).unwrap();
    }
    let mut curve = fit.finish().unwrap();
    // The light on the sensor, then a gain on the pixels that were read from it.
    for (light, gain) in [(0.8, 1.0), (0.9, 1.0), (1.0, 1.0), (1.1, 1.0), (1.25, 1.0), (1.0, 0.8)] {
        let pair =
            |one: WallSample| (one.visible.with_pixels(&one.visible.pixels() * gain), one.thermal);
        let track = |seed: u64| {
            let samples =
                Wall::new(seed).with_exposure(light).deposit([Energy::ALL[seed as usize % 2]]);
            samples.filter(|sample| sample.depositing).map(pair).collect()
        };
        let tracks: Vec<Vec<Pair>> = (7000..7016).map(track).collect();
        let (flagged, error) = flagged_and_error(&mut network, &tracks);
        let (by_curve, _) = flagged_and_error(&mut curve, &tracks);
        println!(
            "light {light}, gain {gain}: {flagged:.3} flagged, the rest {error:.1} °C off; curve {by_curve:.3}"
        );
        if light * gain == 1.0 {
            assert!(flagged < 0.05 && by_curve < 0.05);
        } else if (light * gain - 1.0).abs() > 0.15 {
            // The curve judges each frame alone, and the network eight together.
            assert!(flagged > 0.9 && by_curve > 0.5);
        }
    }
}

/// The share of the frames that is flagged, and the mean error of the others' peaks.
fn flagged_and_error(estimator: &mut dyn TemperatureEstimator, runs: &[Vec<Pair>]) -> (f64, f64) {
    let mut trusted = MapErrors::default();
    for run in runs {
        let frames = run.iter().map(|(visible, _)| Ok::<_, Infallible>(visible.clone()));
        let estimates = Estimates::by_clip(estimator, frames).map(Result::unwrap);
        for (estimate, (_, truth)) in estimates.zip(run).filter(|(one, _)| !one.unfamiliar) {
            trusted.add(&estimate, truth);
        }
    }
    let total: usize = runs.iter().map(Vec::len).sum();
    (1.0 - trusted.peaks.len() as f64 / total as f64, trusted.of_peak())
}

#[test]
fn a_metal_that_melts_cooler_than_steel_needs_no_setting() {
    let samples = Wall::new(1).deposit([Energy::Normal]).skip(5).take(24);
    let pairs = samples.map(|one| (one.visible, Frame::new(&one.thermal.pixels() / 3.0))).collect();
    let outcome = train(pairs, 2, &tempfile::tempdir().unwrap().path().join("model"));
    assert!(outcome.held_out.starts_with("the last 8 frames of deposition"));
}

/// Real temperatures, and what an 8-bit camera at 650 nm would see of them.
fn semi_synthetic(frame: &Frame<Intensity>, light: f32, random: &mut rand_pcg::Pcg64Mcg) -> Pair {
    let celsius = resize(frame.pixels().slice(s![52..148, 42..138]), (48, 48));
    let glow =
        celsius.mapv(|celsius| (-22135.0 * (1.0 / (celsius + 273.15) - 1.0 / 1953.15)).exp());
    let glow = blur(glow.view(), &gaussian_taps(0.8, 3));
    let mut grain = || 1.0 + 0.04 * random.sample::<f32, _>(rand_distr::StandardNormal);
    let visible = glow.mapv(|glow| (255.0 * light * glow * grain()).round().clamp(0.0, 255.0));
    (Frame::new(visible), Frame::new(celsius))
}

/// The peak error of ridge regression from pixels, at the penalty that suits the unseen frames best.
fn ridge(known: &[Pair], unseen: &[Pair]) -> f64 {
    let pixels = |pairs: &[Pair]| {
        let levels = pairs.iter().flat_map(|(visible, _)| resize(visible.pixels(), (48, 48)));
        DMatrix::from_iterator(48 * 48, pairs.len(), levels.map(|level| f64::from(level) / 255.0))
    };
    let peaks = |pairs: &[Pair]| {
        DVector::from_fn(pairs.len(), |frame, _| {
            f64::from(pairs[frame].1.pixels().fold(0.0, |top, &value| value.max(top)))
        })
    };
    let mean = pixels(known).column_mean();
    let usual = peaks(known).mean();
    let [seen, asked] = [known, unseen].map(|pairs| {
        (pixels(pairs) - &mean * DVector::repeat(pairs.len(), 1.0).transpose()).transpose()
    });
    let gram = &seen * seen.transpose();
    let across = asked * seen.transpose();
    let error = |penalty: f64| {
        let penalised = &gram + DMatrix::identity(known.len(), known.len()) * penalty;
        let dual = penalised.cholesky().unwrap().solve(&peaks(known).add_scalar(-usual));
        ((&across * dual).add_scalar(usual) - peaks(unseen)).abs().mean()
    };
    [0.01, 0.1, 1.0, 10.0].map(error).into_iter().fold(f64::MAX, f64::min)
}

#[test]
#[ignore = "needs real data"]
#[expect(clippy::print_stdout, reason = "the figures in docs/temperature.md")]
fn semi_synthetic_peaks_of_later_layers_beat_ridge_and_halve_the_curves_error() {
    let table = Table::read(real_data("lens-pyrometer/table.csv"), &["Layer"]).unwrap();
    let early = table.column("Layer").unwrap().iter().filter(|&&layer| layer <= 27.0).count();
    let frames = meltpool::io::open(real_data("lens-pyrometer/frames")).unwrap().into_intensity();
    let frames: Vec<_> = frames.map(Result::unwrap).collect();
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let mut render = |frames: &[Frame<Intensity>], light| -> Vec<_> {
        frames.iter().map(|frame| semi_synthetic(frame, light, &mut random)).collect()
    };
    let mut known = render(&frames, 1.0);
    let unseen = known.split_off(early);
    let ridge = ridge(&known, &unseen);
    let folder = tempfile::tempdir().unwrap();
    train(known, 3000, &folder.path().join("model"));
    let mut network = Autoencoder::load(folder.path().join("model"), Device::Cpu).unwrap();
    let curve = std::fs::read_to_string(folder.path().join("model.curve.json")).unwrap();
    let runs = std::slice::from_ref(&unseen);
    let ours = errors(&mut network, runs);
    let curve = errors(&mut BrightnessCurve::from_json(&curve).unwrap(), runs);
    for (name, errors) in [("3D-CAE", &ours), ("curve", &curve)] {
        let peak = errors.of_peak();
        let map = errors.of_map();
        let flagged = errors.unfamiliar;
        println!(
            "{name}: peak {peak:.1} °C, map {map:.1} °C, {flagged} of {} unfamiliar",
            unseen.len()
        );
    }
    println!("ridge: peak {ridge:.1} °C");
    assert!(ours.of_peak() < ridge && ours.of_peak() <= curve.of_peak() / 2.0);
    assert!(ours.of_map() < curve.of_map() && 20 * ours.unfamiliar < unseen.len());

    let (flagged, error) = flagged_and_error(&mut network, &[render(&frames[early..], 0.8)]);
    println!("a fifth less light: {flagged:.3} flagged, the rest {error:.1} °C off");
    assert!(flagged > 0.9 || !network.notices_light());
    let rescaled =
        |(visible, thermal): Pair| (visible.with_pixels(&visible.pixels() * 0.8), thermal);
    let (flagged, _) =
        flagged_and_error(&mut network, &[unseen.into_iter().map(rescaled).collect()]);
    assert_eq!(flagged, 1.0);
}
