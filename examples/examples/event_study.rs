//! Compares classifiers on simulated laser welds: `event_study [WELDS [CNN_STEPS]]`.
//!
//! With no arguments it scores the trees on a few welds. The table in docs/events.md is from
//! `event_study 249 600`. Accuracy on simulated welds says nothing of real ones.

use meltpool::models::train::{Budget, Training};
use meltpool::recipes::events::{Projection, Study};

fn main() -> anyhow::Result<()> {
    let argument = |index| std::env::args().nth(index).map(|text| text.parse::<u64>()).transpose();
    let (welds, steps) = (argument(1)?.unwrap_or(50), argument(2)?);
    let projections = if steps.is_some() { &Projection::ALL[..] } else { &[] };

    let mut study = Study::of_trees(welds as usize, 0, projections)?;
    for &projection in projections {
        let budget = Budget::Steps(steps.unwrap_or_default());
        study.add_network(projection, &Training { budget, ..Training::default() })?;
    }
    println!("{study}");
    Ok(())
}
