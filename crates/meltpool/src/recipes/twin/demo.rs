//! The twin of a simulated wall, with temperature estimated from the visible camera alone.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use meltpool_models::SIMULATED;
use meltpool_sim::ded::{self, Energy, Wall};
use meltpool_view::Source;

use super::{Feed, Gauges, Settings, Show, Shown, ToolPath};
use crate::recipes::monitor::{Observer, Output, Stages, record};
use crate::{Error, Monitor, Rig};

const LAYERS: usize = 20;
/// These layers get too much energy.
const FAULTY: [usize; 3] = [4, 12, 13];
/// Of stainless steel, in g/cm³.
const DENSITY: f64 = 7.9;

/// Builds a wall in real time, with faults in three layers, and writes a monitor's files to `out`.
///
/// The simulator gives the tool path and the feed, in place of any in `settings`.
pub fn demo(
    seed: u64,
    out: &Path,
    settings: Settings,
    stop: Arc<AtomicBool>,
    serving: impl FnOnce(&str),
    observer: &mut dyn Observer,
) -> Result<Shown, Error> {
    let energy = |layer| if FAULTY.contains(&layer) { Energy::Excessive } else { Energy::Normal };
    let layers = (0..LAYERS).map(energy);
    let route = Wall::route(layers.clone()).map(|(time, position)| (time.secs(), position));
    let tool_path = ToolPath::new(route)?;
    let frames = tool_path.points().len();
    let feed = Feed::new(ded::FEED_G_PER_MIN, 1.0, DENSITY)?;
    let settings = Settings { tool_path: Some(tool_path), feed: Some(feed), ..settings };

    let mut rig = Rig::new(ded::LIQUIDUS_C);
    (rig.visible.scale, rig.alarms.pauses) = (Some(ded::MM_PER_PIXEL), true);
    let gauges = Gauges::new(&rig, false, true, true);
    let mut output = Output::new(out, Source::Simulated);
    output.title = "Directed energy deposition".into();
    (output.live, output.stop) = (true, stop);
    let stages = Stages { temperature: Some(SIMULATED.into()), ..Stages::default() };
    let camera = Wall::new(seed).deposit(layers).map(|frame| Ok::<_, Infallible>(frame.visible));
    let readings = stages.apply(Monitor::new(rig)?, &mut output, false, true)?.visible(camera);

    let heading = (output.title.clone(), output.source);
    let mut show = Show::open(heading, gauges, settings, &output.stop, observer)?;
    serving(show.twin.url());
    show.begin(Some(frames), readings.rig());
    let summary = record(readings, &output, &mut show)?;
    Ok(show.finish(summary))
}
