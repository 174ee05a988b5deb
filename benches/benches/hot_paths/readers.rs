use criterion::{Criterion, Throughput};
use meltpool_benches::recordings::{CASES, read, write};

pub(crate) fn benches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("readers");
    group.sample_size(20);
    for (case, shape) in CASES {
        let folder = tempfile::tempdir().unwrap();
        // Written only if the case is run.
        let path = std::cell::LazyCell::new(|| write(case, folder.path()).unwrap());
        group.throughput(Throughput::Elements(shape.iter().product::<usize>() as u64));
        group.bench_function(case, |bencher| {
            let path = &*path;
            bencher.iter(|| read(path).unwrap());
        });
    }
}
