//! Judges simulated runs by a good one, as `monitor --reference` does, with no file read or written.

use anyhow::{Context, Result};
use meltpool::monitor::{Judgement, Monitor, MonitorBuilder, Rig};
use meltpool::sim::cladding::{Cladding, LIQUIDUS};

fn judge(monitor: MonitorBuilder, run: &Cladding) -> Result<Judgement> {
    let mut readings = monitor.thermal(run.thermal_frames())?;
    for reading in &mut readings {
        // A controller would act on `reading.row.alarms` here.
        reading?;
    }
    Ok(readings.finish())
}

fn main() -> Result<()> {
    let monitor = || Monitor::builder(Rig::new(LIQUIDUS));
    let sound = Cladding::new(1).without_anomalies();
    let first = judge(monitor(), &sound)?;
    // The camera is slanted and the rig has no `plane`, so sizes change with the heading.
    println!("Each run turns a corner at 2.5 s, which changes its picture and raises alarms.");
    println!("A sound run, by itself:\n  {first}");

    let reference = first.as_reference.context("the run had too few pools")?.named("sound");
    let faulty = sound.clone().with_power_loss(4.4..4.9);
    for (truth, run) in [("The same run", sound), ("The laser falters from 4.4 to 4.9 s", faulty)] {
        println!("{truth}:\n  {}", judge(monitor().with_reference(reference.clone()), &run)?);
    }
    Ok(())
}
