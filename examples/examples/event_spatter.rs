//! Tracks the spatter of a simulated laser weld batch by batch, as from a live camera, and finds
//! where on the seam the plates were apart.

use meltpool::events::{
    Analyser, AnalysisSettings, Baseline, Findings, Optics, ScannerPath, Spot, Verdict, Workpiece,
};
use meltpool::recipes::events::TrackingScore;
use meltpool::sim::laser_weld::{Configuration, Scenario, Weld};

fn main() -> anyhow::Result<()> {
    let weld = Weld::simulate(Scenario::Gap, Configuration::Standard, 1);
    let spot = Spot::at(weld.spot.x, weld.spot.y);

    let settings = AnalysisSettings { spot: Some(spot), ..AnalysisSettings::default() };
    let (mut analyser, mut found) = (Analyser::new(weld.sensor, &settings)?, Findings::default());
    for batch in weld.events.chunks(4096) {
        analyser.push(batch, &mut found)?;
    }
    analyser.finish(&mut found)?;

    // The scanner's clock starts at the trigger that it sends.
    let path = ScannerPath::new(weld.path.clone())?.aligned(weld.triggers[0].time);
    let workpiece = Workpiece::new(path.clone(), weld.spot, Optics::scaled(weld.mm_per_px))?;
    let score = TrackingScore::of(&weld, spot, &workpiece, &found.spatters);
    for (truth, measured) in score.speeds.iter().take(5) {
        println!("spatter at {truth:.2} m/s, measured {measured:.2} m/s");
    }
    println!("{score}\n");

    for [from, to] in weld.faults.iter().filter_map(|gap| path.distances(gap.start, gap.end)) {
        println!("true gap  {from:5.1} to {to:5.1} mm");
    }
    let windows = || found.windows.iter().filter(|window| window.complete);
    let usual = Baseline::of(windows().map(|window| &window.activity)).expect("a weld has windows");
    for window in windows() {
        let verdict = usual.verdict(&window.activity);
        if let Some([from, to]) = path.distances(window.start, window.end)
            && verdict != Verdict::Steady
        {
            println!("{:9} {from:5.1} to {to:5.1} mm", verdict.name());
        }
    }
    Ok(())
}
