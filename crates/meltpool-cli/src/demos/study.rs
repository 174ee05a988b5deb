//! A study of four simulated pads: their recordings and logs, each one's results, and the comparison.

use std::fs;
use std::path::Path;

use anyhow::Result;
use meltpool::io::{CreateOptions, OutputFolder, SampleType, create_with};
use meltpool::recipes::{compare, monitor};
use meltpool::sim::pad::{self, Pad};
use meltpool::view::number;
use meltpool::{FrameRate, Mark, Plane, Rig};

use crate::console;

/// Each run's name, its current in amperes and its speed in millimetres per second.
const RUNS: [(&str, f64, f64); 4] =
    [("pad1", 95.0, 6.0), ("pad2", 110.0, 6.0), ("pad3", 125.0, 6.0), ("pad4", 125.0, 7.5)];
/// In this run the current dips, during these seconds.
const FAULTY: &str = "pad2";
const DIP: std::ops::Range<f64> = 10.4..11.0;
const TRUTH: &str = "Lack of fusion";
/// Lines of the log in each second.
const LOG_RATE: f64 = 200.0;

pub(crate) fn run(seed: u64, out: &Path) -> Result<()> {
    let mut folder = OutputFolder::open(out, &[])?;
    let data = folder.begin("data")?;
    let results = folder.begin("results")?;
    fs::create_dir(&data)?;
    let rig = rig()?;
    fs::write(data.join("rig.toml"), rig.to_toml())?;
    let parameters = data.join("parameters.csv");
    write_table(&parameters, &["Run", "Current (A)", "Speed (mm/s)"], RUNS)?;

    let mut runs = Vec::new();
    for (name, current, speed) in RUNS {
        let pad = Pad::new(seed.wrapping_add(runs.len() as u64), current, speed);
        let pad = if name == FAULTY { pad.with_dip(DIP) } else { pad };
        let recording = data.join(name).with_extension("npy");
        let log = data.join(name).with_extension("csv");
        write_recording(&pad, &recording)?;
        write_log(&pad, &log)?;
        let job = monitor::Job {
            thermal: Some(recording),
            log: Some(log),
            score_against: (name == FAULTY).then(|| TRUTH.into()),
            rig: rig.clone(),
            out: results.join(name),
            simulated: true,
            ..monitor::Job::default()
        };
        let summary = monitor::run(&job, &mut ())?;
        let beat = summary.oscillation.as_ref().map_or(f64::NAN, |beat| beat.frequency_hz);
        console::print(format_args!(
            "{name}, {current} A at {speed} mm/s: {}; the pool beats at {} Hz, and the current at {} Hz",
            summary.headline.to_lowercase(),
            number(beat),
            pad::PULSE_HZ
        ))?;
        console::list(&summary.score)?;
        runs.push(job.out);
    }

    let job = compare::Job { runs, parameters: Some(parameters), out: results.join("comparison") };
    console::print(compare::run(&job, &mut |_| {})?)?;
    folder.save("report.html", fs::read(job.out.join("report.html"))?)?;
    folder.finish()?;
    console::note(format_args!(
        "wrote {}, with the recordings and logs in data/",
        out.join("report.html").display()
    ));
    Ok(())
}

/// The plate's corners are its marks, and the probes lie on the first bead and the last.
fn rig() -> Result<Rig> {
    let pixel = |mm: [f64; 2]| pad::pixel_of(mm.into()).map(|at| (10.0 * at).round() / 10.0).into();
    let [length, width] = pad::PLATE_MM;
    let corners = [[0.0, 0.0], [length, 0.0], [length, width], [0.0, width]];
    let mut rig = Rig::new(pad::LIQUIDUS_C);
    rig.thermal.unit = Some(meltpool::TemperatureUnit::CELSIUS);
    rig.thermal.fps = Some(FrameRate::new(pad::FRAMES_PER_SECOND)?);
    rig.thermal.plane =
        Some(Plane::try_from(corners.map(|mm| Mark { pixel: pixel(mm), mm }).to_vec())?);
    rig.isotherms = vec![800.0];
    rig.probes = vec![pixel([22.0, 14.0]), pixel([22.0, 8.0])];
    rig.alarms.pauses = true;
    Ok(rig)
}

fn write_recording(pad: &Pad, path: &Path) -> Result<()> {
    let options = CreateOptions { sample: SampleType::U16, ..CreateOptions::default() };
    let mut writer = create_with(path, &[], &options)?;
    pad.frames().try_for_each(|frame| writer.write(&frame))?;
    writer.finish()?;
    Ok(())
}

fn write_log(pad: &Pad, path: &Path) -> Result<()> {
    let line = |index: usize| {
        let seconds = index as f64 / LOG_RATE;
        let torch = pad.torch(seconds);
        let measured = [torch.current_a, torch.voltage_v, torch.place.x, torch.place.y];
        (
            seconds,
            measured.map(|value| (100.0 * value).round() / 100.0),
            torch.bead,
            u8::from(torch.is_faulty),
        )
    };
    let headings = ["Time (s)", "Current (A)", "Voltage (V)", "X (mm)", "Y (mm)", "Layer", TRUTH];
    write_table(path, &headings, (0..=(pad.duration() * LOG_RATE) as usize).map(line))
}

fn write_table(
    path: &Path,
    headings: &[&str],
    rows: impl IntoIterator<Item: serde::Serialize>,
) -> Result<()> {
    let mut table = csv::WriterBuilder::new().has_headers(false).from_path(path)?;
    table.write_record(headings)?;
    rows.into_iter().try_for_each(|row| table.serialize(row))?;
    Ok(table.flush()?)
}
