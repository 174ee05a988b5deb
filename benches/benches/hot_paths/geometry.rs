use std::convert::Infallible;

use criterion::{Criterion, Throughput};
use meltpool::geometry::{Threshold, measure, resize, warp_into};
use meltpool::ndarray::Array2;
use meltpool::sim::cladding::{Cladding, LIQUIDUS};
use meltpool::{Monitor, Rig, Time};

pub(crate) fn benches(criterion: &mut Criterion) {
    let run = Cladding::new(1);
    let frame = run.pair(Time::from_secs(1.0)).thermal;
    let mut group = criterion.benchmark_group("geometry");
    for side in [64, 200, 1024] {
        let scaled = frame.with_pixels(resize(frame.pixels(), (side, side)));
        let mut target = Array2::zeros((side, side));
        let turn = [[0.9, 0.2, -3.0], [-0.2, 0.9, 9.0], [0.0, 0.0, 1.0]].try_into().unwrap();
        group.throughput(Throughput::Elements((side * side) as u64));
        group.bench_function(format!("measure/{side}"), |bencher| {
            bencher.iter(|| measure(&scaled, Threshold::above(LIQUIDUS)));
        });
        group.bench_function(format!("warp/{side}"), |bencher| {
            bencher.iter(|| warp_into(scaled.pixels(), &turn, 0.0, &mut target));
        });
        group.bench_function(format!("resize/{side}"), |bencher| {
            bencher.iter(|| resize(scaled.pixels(), (48, 48)));
        });
    }
    group.throughput(Throughput::Elements(100)).bench_function("monitor/200", |bencher| {
        bencher.iter(|| {
            let camera = std::iter::repeat_n(Ok::<_, Infallible>(frame.clone()), 100);
            Monitor::new(Rig::new(LIQUIDUS)).unwrap().thermal(camera).count()
        });
    });
}
