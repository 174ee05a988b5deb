use criterion::{Criterion, Throughput};
use meltpool::geometry::{reconcile, resize};
use meltpool::metrics::fusion::{Scores, qabf};
use meltpool::metrics::ssim;
use meltpool::models::swinfusion::SwinFusion;
use meltpool::models::{Device, SIMULATED};
use meltpool::sim::cladding::{Cladding, LIQUIDUS};
use meltpool::{Fuser, Span, Time};

pub(crate) fn benches(criterion: &mut Criterion) {
    let pair = Cladding::new(1).pair(Time::from_secs(1.1));
    let mut model = SwinFusion::load(SIMULATED, Device::Cpu).unwrap();
    let mut group = criterion.benchmark_group("fusion");
    for side in [64, 200, 1024] {
        let thermal = pair.thermal.with_pixels(resize(pair.thermal.pixels(), (side, side)));
        let visible = pair.visible.with_pixels(resize(pair.visible.pixels(), (side, side)));
        let (a, b) =
            (thermal.normalise(Span::new(600.0, 2200.0).unwrap()), visible.normalise(Span::BYTE));
        let fusion = model.fuse(&a, &b).unwrap();
        group.throughput(Throughput::Elements((side * side) as u64));
        group.bench_function(format!("swinfusion/{side}"), |bencher| {
            bencher.iter(|| model.fuse(&a, &b));
        });
        group.bench_function(format!("reconcile/{side}"), |bencher| {
            bencher.iter(|| reconcile(&thermal, &visible, &fusion, LIQUIDUS));
        });
        let [a, b, fused] = [&a, &b, &fusion.image].map(|frame| &frame.pixels() * 255.0);
        group.bench_function(format!("ssim/{side}"), |bencher| {
            bencher.iter(|| ssim(a.view(), b.view(), 255.0));
        });
        group.bench_function(format!("qabf/{side}"), |bencher| {
            bencher.iter(|| qabf(a.view(), b.view(), fused.view()));
        });
        if side == 200 {
            group.bench_function("eight_scores/200", |bencher| {
                bencher.iter(|| Scores::of(a.view(), b.view(), fused.view()));
            });
        }
    }
}
