//! Estimates a simulated pool's temperature from the visible camera, frame by frame as if live.

use meltpool::models::cae::Autoencoder;
use meltpool::models::{Device, SIMULATED};
use meltpool::sim::ded::{Energy, Wall};
use meltpool::{Celsius, Error, Estimates, Frame};

fn main() -> anyhow::Result<()> {
    let mut network = Autoencoder::load(SIMULATED, Device::Cpu)?;
    let samples: Vec<_> = Wall::new(1).deposit(Energy::ALL).collect();
    let camera = samples.iter().map(|sample| Ok::<_, Error>(sample.visible.clone()));
    let peak = |map: &Frame<Celsius>| map.pixels().fold(f32::MIN, |top, &value| top.max(value));

    println!("{:18}{:>10}{:>14}", "simulated energy", "peak, °C", "estimate, °C");
    for (estimate, sample) in
        Estimates::sliding(&mut network, camera).zip(&samples).skip(9).step_by(12)
    {
        let estimate = estimate?;
        let state = if sample.depositing { sample.energy.name() } else { "laser off" };
        let flag = if estimate.unfamiliar { "  unfamiliar" } else { "" };
        println!("{state:18}{:10.0}{:14.0}{flag}", peak(&sample.thermal), peak(&estimate.map));
    }
    Ok(())
}
