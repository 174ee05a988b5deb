use criterion::{Criterion, Throughput};
use meltpool::Time;
use meltpool::sim::cladding::Cladding;
use meltpool::view::twin::{Access, Reading, Sample, Scene, Twin};
use meltpool::view::{Gallery, Palette, Picture, Plot, Report, Series, Source};

pub(crate) fn benches(criterion: &mut Criterion) {
    let frame = Cladding::new(1).pair(Time::from_secs(1.0)).thermal;
    let line =
        || (0..1_000_000_u32).map(|i| (i, i.wrapping_mul(2_654_435_761))).collect::<Series>();
    let series = line();
    let mut group = criterion.benchmark_group("view");
    group.bench_function("report/6 plots, 6 maps", |bencher| {
        bencher.iter(|| {
            let mut report = Report::new("Run", Source::Simulated);
            for _ in 0..6 {
                report.figure(Plot::new("Width", "frame", "px").line("measured", &series));
            }
            let maps = (0..6).map(|_| Picture::new("", frame.pixels()));
            report.figure(Gallery::new("Maps", "°C", Palette::Heat).pictures(maps)).to_html()
        });
    });
    group.bench_function("publish/200", |bencher| {
        let access = Access { address: ([127, 0, 0, 1], 0).into(), ..Access::default() };
        let (title, tool_path, bead_note) = Default::default();
        let scene = Scene { title, source: Source::Simulated, tool_path, bead_note };
        let twin = Twin::serve(&access, &scene).unwrap();
        let readings = vec![Reading { name: "Width", unit: "px", value: 40.0, limits: None }];
        let sample = Sample { map: Some(frame.clone()), readings, ..Sample::default() };
        bencher.iter(|| twin.publish(sample.clone()));
    });
    group.throughput(Throughput::Elements(1_000_000));
    group.bench_function("series/1000000", |bencher| bencher.iter(line));
}
