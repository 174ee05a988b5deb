use meltpool::io::{OpenOptions, open_with};
use meltpool_benches::{Timings, recordings};

/// Writes a case in a folder and times reading it. The mean lets the peers check what they read.
pub(crate) fn run(case: &[&str]) -> anyhow::Result<serde_json::Value> {
    let &[name, folder] = case else { anyhow::bail!("give a case and a folder, not {case:?}") };
    let path = recordings::write(name, folder.as_ref())?;
    // The peer leaves ten-bit codes as they are. The timed read makes them linear.
    let options = OpenOptions { counts: name == "cine", ..OpenOptions::default() };
    let last = open_with(&path, &options)?.into_values()?.last().transpose()?;
    let mean = last.and_then(|frame| frame.pixels().mapv(f64::from).mean());
    let ms = Timings::of(|| recordings::read(&path).expect("it was read above")).median_ms();
    Ok(serde_json::json!({ "ms": ms, "path": path, "last_mean": mean }))
}
