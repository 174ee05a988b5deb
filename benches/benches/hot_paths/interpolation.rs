use criterion::{Criterion, Throughput};
use meltpool::geometry::resize;
use meltpool::models::mtvfi::Mtvfi;
use meltpool::models::{Device, SIMULATED};
use meltpool::sim::cladding::Cladding;
use meltpool::{Interpolator, LinearBlend, Time};

pub(crate) fn benches(criterion: &mut Criterion) {
    let run = Cladding::new(1);
    let close_ups = [1.0, 1.02, 1.04, 1.06].map(|time| run.thermal_close_up(Time::from_secs(time)));
    let mut model = Mtvfi::load(SIMULATED, Device::Cpu).unwrap();
    let mut group = criterion.benchmark_group("interpolation");
    for (rows, columns) in [(64, 64), (200, 200), (480, 640)] {
        let frames = close_ups
            .each_ref()
            .map(|frame| frame.with_pixels(resize(frame.pixels(), (rows, columns))));
        let (before, after) = frames.split_at(2);
        group.throughput(Throughput::Elements((rows * columns) as u64));
        group.bench_function(format!("mtvfi/{columns}x{rows}"), |bencher| {
            bencher.iter(|| model.interpolate(before, after, 0.5).unwrap());
        });
        group.bench_function(format!("blend/{columns}x{rows}"), |bencher| {
            bencher.iter(|| LinearBlend.interpolate(before, after, 0.5).unwrap());
        });
    }
    group.finish();
}
