//! Lines a thermal camera up with a visible one, in time and space, from the recordings alone.
//!
//! `register RIGS` scores that many simulated rigs.

use anyhow::Context;
use meltpool::sim::cladding::{Cladding, LIQUIDUS};
use meltpool::{Rig, calibrate, clock_offset};

fn main() -> anyhow::Result<()> {
    let rigs: u64 = std::env::args().nth(1).map_or(Ok(1), |count| count.parse())?;
    println!(
        "simulated rig   true offset, ms   found, ms   residual, thermal px   true miss, thermal px"
    );
    for seed in 3000..3000 + rigs {
        let run = Cladding::new(seed);
        let window = run.window();
        let mut rig = Rig::new(LIQUIDUS);

        let offset = clock_offset(&rig, run.thermal_frames(), run.visible_frames_in(window))?
            .context("the laser did not come on")?;
        rig.alignment.clock_offset = Some(offset.secs());
        let fit = calibrate(&mut rig, run.thermal_frames(), run.visible_frames_in(window))?
            .context("the cameras were registered already")?;

        let miss = run.registration_error(&fit.transform.then(&window.to_window().inverse()));
        let [truth, found] = [run.clock_offset(), offset].map(|time| time.secs() * 1e3);
        println!("{seed:13}{truth:18.1}{found:12.1}{:23.2}{miss:24.2}", fit.residual);
    }
    Ok(())
}
