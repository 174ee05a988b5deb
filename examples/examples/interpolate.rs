//! Doubles a thermal camera's frame rate, and sets each new frame beside the one the camera missed.

use meltpool::geometry::{Threshold, measure};
use meltpool::metrics::rmse;
use meltpool::models::mtvfi::Mtvfi;
use meltpool::models::{Device, SIMULATED};
use meltpool::sim::cladding::{Cladding, LIQUIDUS};
use meltpool::{Interpolator, LinearBlend, Time};

fn main() -> anyhow::Result<()> {
    let run = Cladding::new(7);
    let camera = |milliseconds: i64| run.thermal_close_up(Time::from_micros(1000 * milliseconds));
    let mut model = Mtvfi::load(SIMULATED, Device::Cpu)?;

    println!("Simulated cladding at 50 frames a second");
    println!("          pool area, pixels      RMS error, °C");
    println!("time, ms  truth  MTVFI  blend    MTVFI  blend");
    for now in (1000..5000).step_by(400) {
        let (before, after) = ([now - 30, now - 10].map(camera), [now + 10, now + 30].map(camera));
        let truth = camera(now);
        let learned = model.interpolate(&before, &after, 0.5).map_err(anyhow::Error::from_boxed)?;
        let blend =
            LinearBlend.interpolate(&before, &after, 0.5).map_err(anyhow::Error::from_boxed)?;
        print!("{now:8}");
        for frame in [&truth, &learned, &blend] {
            print!("{:7}", measure(frame, Threshold::above(LIQUIDUS)).map_or(0, |pool| pool.area));
        }
        let error = |pixels| rmse(pixels, truth.pixels());
        println!("{:9.1}{:7.1}", error(learned.pixels())?, error(blend.pixels())?);
    }
    Ok(())
}
