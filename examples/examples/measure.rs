//! Measures a pool in a simulated thermal frame, or in a recording: `measure [FILE THRESHOLD]`.

use meltpool::geometry::{Pool, Threshold, measure};
use meltpool::sim::cladding::{Cladding, LIQUIDUS, SCALE};
use meltpool::{Time, io};

fn main() -> anyhow::Result<()> {
    if let [_, path, level] = &std::env::args().collect::<Vec<_>>()[..] {
        for frame in io::open(path)?.into_intensity() {
            match measure(&frame?, Threshold::above(level.parse()?)) {
                Some(pool) => println!("{} px, {:.1} by {:.1}", pool.area, pool.length, pool.width),
                None => println!("no pool"),
            }
        }
        return Ok(());
    }

    let run = Cladding::new(1).without_anomalies();
    let pair = run.pair(Time::from_secs(1.5));
    let pools = [&pair.truth.temperature, &pair.thermal]
        .map(|frame| measure(frame, Threshold::above(LIQUIDUS)));
    let [Some(truth), Some(seen)] = pools else { anyhow::bail!("there is no pool") };
    let show = |name: &str, value: &dyn Fn(&Pool) -> f64| {
        println!("{name:20}{:10.2}{:10.2}", value(&truth), value(&seen));
    };
    println!("{:20}{:>10}{:>10}", "simulated pool", "truth", "camera");
    show("area, mm²", &|pool| pool.area as f64 * SCALE * SCALE);
    show("length, mm", &|pool| pool.length * SCALE);
    show("width, mm", &|pool| pool.width * SCALE);
    show("peak, °C", &|pool| pool.peak.into());
    show("cooling rate, °C/s", &|pool| pool.cooling_rate(SCALE, run.speed()).unwrap_or(f64::NAN));
    Ok(())
}
