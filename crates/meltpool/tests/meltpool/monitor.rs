//! The streaming monitor, on pools whose size is known at every moment.

use std::convert::Infallible;

use meltpool::monitor::Error;
use meltpool::ndarray::Array2;
use meltpool::{
    Calibration, Celsius, Frame, Intensity, Interpolator, Monitor, MonitorBuilder, Origin, Reading,
    Rig, Row, Span, StageError, TemperatureEstimate, TemperatureEstimator, Time, Unit,
};

/// A cone that passes 1400 at `radius`.
fn cone<U: Unit>(radius: f64) -> Frame<U> {
    Frame::new(Array2::from_shape_fn((48, 48), |(y, x)| {
        (1400.0 + 30.0 * (radius - (x as f64 - 23.5).hypot(y as f64 - 23.5))) as f32
    }))
}

/// A pool that grows by 10 pixels a second, at these times and by a clock that is `late`.
fn camera<U: Unit>(times: &[f64], late: f64) -> Vec<Result<Frame<U>, Infallible>> {
    let frames = times.iter().map(|time| {
        let mut frame = cone(8.0 + 10.0 * time).at(Time::from_secs(time - late));
        frame.range = Span::new(0.0, 3000.0).ok();
        Ok(frame)
    });
    frames.collect()
}

fn ticks(rate: f64, start: f64, lost: &[usize]) -> Vec<f64> {
    let kept = (0..rate as usize).filter(|tick| !lost.contains(tick));
    kept.map(|tick| start + (tick as f64 + 0.04 * (tick as f64).sin()) / rate).collect()
}

fn monitor() -> MonitorBuilder {
    Monitor::builder(Rig::new(1400.0))
}

fn both(
    monitor: MonitorBuilder,
    thermal: &[f64],
    visible: &[f64],
) -> impl Iterator<Item = Result<Reading, Error>> + use<> {
    monitor.both(camera(thermal, 0.0), camera(visible, 0.0), Calibration::default()).unwrap()
}

fn rows(readings: impl Iterator<Item = Result<Reading, Error>>) -> Vec<Row> {
    readings.map(|reading| reading.unwrap().row).collect()
}

#[test]
fn every_frame_of_two_cameras_is_used_once_at_any_rates() {
    for (slow, fast) in [(50.0, 100.0), (27.0, 100.0), (30.0, 30.0), (90.0, 25.0)] {
        let (thermal, visible) = (ticks(slow, 0.004, &[7, 8]), ticks(fast, 0.0, &[3, 20]));
        let mut calibration = Calibration::default();
        calibration.clock_offset = Some(Time::from_secs(5.0));
        let readings =
            monitor().both(camera(&thermal, 5.0), camera(&visible, 0.0), calibration).unwrap();
        let readings: Vec<_> = readings.map(Result::unwrap).collect();
        assert_eq!(readings.iter().filter(|r| r.visible.is_some()).count(), visible.len());
        let measured = readings.iter().filter(|r| r.row.origin == Some(Origin::Measured));
        let alone = rows(monitor().thermal(camera(&thermal, 0.0)).unwrap());
        assert!(measured.map(|r| r.row.length_px).eq(alone.iter().map(|row| row.length_px)));
        assert!(readings.is_sorted_by_key(|r| r.row.time_s));
        for row in
            readings.iter().map(|r| &r.row).filter(|row| row.origin == Some(Origin::Interpolated))
        {
            let truth = 16.0 + 20.0 * row.time_s.unwrap();
            assert!((f64::from(row.length_px.unwrap()) - truth).abs() < 0.05, "{row:?}");
        }
    }
}

#[test]
fn no_temperature_is_invented_beyond_the_thermal_recording_or_across_a_long_gap() {
    let thermal = [0.2, 0.22, 0.24, 0.6, 0.62];
    let rows = rows(both(monitor(), &thermal, &ticks(100.0, 0.0, &[])));
    let with_value: Vec<_> =
        rows.iter().filter(|row| row.peak_c.is_some()).map(|row| row.frame).collect();
    assert_eq!((rows.len(), with_value), (100, vec![20, 21, 22, 23, 24, 60, 61, 62]));
}

#[test]
fn streams_that_cannot_be_paired_give_an_error_and_end() {
    let untimed = |count| std::iter::repeat_n((), count);
    let mut rig = Rig::new(1400.0);
    rig.visible.range = Span::new(0.0, 3000.0).ok();
    let calibration = Calibration::new(&rig).unwrap();
    let unequal = Monitor::builder(rig)
        .both(
            untimed(2).map(|()| Ok::<_, Infallible>(cone(9.0))),
            untimed(5).map(|()| Ok::<_, Infallible>(cone(9.0))),
            calibration,
        )
        .unwrap();
    assert_eq!(unequal.map(|reading| reading.is_ok()).collect::<Vec<_>>(), [true, true, false]);
    let mut backwards = both(monitor(), &[0.2, 0.1], &[0.0]);
    assert!(backwards.next().unwrap().unwrap_err().to_string().contains("thermal frame 1"));
}

#[test]
fn a_stage_s_own_error_reaches_the_caller() {
    struct Broken;
    impl Interpolator<Celsius> for Broken {
        fn interpolate(
            &mut self,
            _: &[Frame<Celsius>],
            _: &[Frame<Celsius>],
            _: f32,
        ) -> Result<Frame<Celsius>, StageError> {
            Err(std::fmt::Error.into())
        }
    }
    let mut readings = both(monitor().with_interpolator(Broken), &[0.0, 0.2], &[0.0, 0.1, 0.2]);
    assert!(
        matches!(readings.nth(1), Some(Err(Error::Stage(error))) if error.is::<std::fmt::Error>())
    );
}

#[test]
fn an_estimated_temperature_is_marked_and_only_the_frame_itself_raises_alarms() {
    struct Same;
    impl TemperatureEstimator for Same {
        fn estimate(
            &mut self,
            clip: &[Frame<Intensity>],
        ) -> Result<Vec<TemperatureEstimate>, StageError> {
            Ok(vec![TemperatureEstimate { map: clip[0].clone().assume_unit(), unfamiliar: false }])
        }
    }
    let frames =
        (0..50).map(|frame| Ok::<_, Infallible>(cone(if frame == 40 { 13.0 } else { 10.0 })));
    let mut rig = Rig::new(1400.0);
    rig.alignment.visible_threshold = Some(1400.0);
    let rows = rows(Monitor::builder(rig).with_temperature(Same).visible(frames).unwrap());
    assert!(rows.iter().all(|row| row.origin == Some(Origin::Estimated) && row.peak_c.is_some()));
    let alarms: Vec<_> = rows
        .iter()
        .flat_map(|row| row.alarms.iter().map(|alarm| (row.frame, alarm.cause())))
        .collect();
    assert_eq!(alarms, [(40, "visible pool area high".into())]);
}

#[test]
fn a_recording_that_is_estimated_ahead_gives_a_live_camera_s_rows_up_to_an_error() {
    /// Answers with its clip's first frame, and fails on a blank last one.
    struct Lagging;
    impl TemperatureEstimator for Lagging {
        fn context(&self) -> usize {
            3
        }

        fn estimate(
            &mut self,
            clip: &[Frame<Intensity>],
        ) -> Result<Vec<TemperatureEstimate>, StageError> {
            if clip[clip.len() - 1].as_slice().iter().all(|&level| level == 0.0) {
                return Err(std::fmt::Error.into());
            }
            let map = clip[0].clone().assume_unit();
            Ok(vec![TemperatureEstimate { map, unfamiliar: false }; clip.len()])
        }
    }
    for fault in [Err(std::fmt::Error), Ok(Frame::new(Array2::zeros((48, 48))))] {
        let mut frames: Vec<_> = (0..80).map(|frame| Ok(cone(5.0 + 0.2 * frame as f64))).collect();
        frames[70] = fault;
        let start = || {
            let monitor = Monitor::builder(Rig::new(1400.0)).with_temperature(Lagging);
            monitor.visible(frames.clone()).unwrap()
        };
        let area =
            |reading: Result<Reading, Error>| reading.ok().map(|reading| reading.row.area_px);
        let live: Vec<_> = start().map(area).collect();
        assert_eq!((live.len(), live[70]), (71, None));
        assert_eq!(Vec::from_iter(start().measuring_through(|measured| measured).map(area)), live);
    }
}

#[cfg(feature = "sim")]
#[test]
fn a_simulated_rig_is_lined_up_unaided() {
    use meltpool::sim::cladding::Cladding;

    let run = Cladding::new(501);
    let window = run.window();
    let rig = Rig::new(1400.0);
    let mut found = Calibration::default();
    // Without the laser coming on, this pool's regular beat must not give a wrong offset.
    found.find_clock(&rig, run.thermal_frames().skip(40), run.visible_frames_in(window)).unwrap();
    let is_right = |offset: Time| (offset - run.clock_offset()).secs().abs() < 0.01;
    assert!(found.clock_offset.take().is_none_or(is_right));
    found.find_clock(&rig, run.thermal_frames(), run.visible_frames_in(window)).unwrap();
    assert!(found.clock_offset.is_some_and(is_right));
    found.find_map(&rig, run.thermal_frames(), run.visible_frames_in(window)).unwrap();
    let to_scene = found.transform.unwrap().then(&window.to_window().inverse());
    assert!(run.registration_error(&to_scene) < 0.5);
}

#[test]
fn a_stage_that_would_go_unused_is_refused_before_any_frame() {
    let fuser: Box<dyn meltpool::Fuser> = Box::new(meltpool::MaximumFusion);
    let unused = monitor().with_fuser(fuser).thermal(camera(&[], 0.0));
    assert!(matches!(unused, Err(Error::Setting(need)) if need.contains("fuser")));
    let nothing_finds_the_pool = Monitor::builder(Rig::default()).visible(camera(&[], 0.0));
    assert!(matches!(nothing_finds_the_pool, Err(Error::Setting(_))));
}

#[test]
fn a_run_can_move_to_another_thread() {
    let readings = both(monitor(), &[0.0, 0.2], &[0.0, 0.1, 0.2]);
    assert_eq!(std::thread::spawn(|| rows(readings)).join().unwrap().len(), 3);
}
