//! Compares classifiers on simulated laser welds: `event_study [WELDS [CNN_STEPS]]`.
//!
//! With no arguments it scores the trees on a few welds. The table in docs/events.md is from
//! `event_study 249 600`. Accuracy on simulated welds says nothing of real ones.

use meltpool::events::{ConfusionMatrix, Feature, SpatterTracker, TrackerSettings};
use meltpool::models::train::{Budget, Training};
use meltpool::recipes::events::{LabelledWelds, Projection, score, train};
use meltpool::recipes::training::{self, Job, TrainingTask};
use meltpool::sim::laser_weld::{self, TrackingScore};

/// Of the new welds, which nothing was trained or tuned on.
const NEW_SEED: u64 = 1 << 32;

fn main() -> anyhow::Result<()> {
    let argument = |index| std::env::args().nth(index).map(|text| text.parse::<u64>()).transpose();
    let count = argument(1)?.unwrap_or(50) as usize;
    let steps = argument(2)?;
    let projections = if steps.is_some() { &Projection::ALL[..] } else { &[] };
    let welds = LabelledWelds::Simulated { count, seed: 0 };
    let new = LabelledWelds::Simulated { count, seed: NEW_SEED };
    let folder = tempfile::tempdir()?;
    let model = folder.path().join("model");

    println!("| Balanced accuracy, simulated | Test welds | {count} new welds |\n|---|--:|--:|");
    for (name, features) in
        [("the three counts", Feature::RATES), ("those and spatter", Feature::ALL)]
    {
        let test = train(&welds, features, 0, &model, &mut |_| {})?;
        let new = score(&model, &new, &mut |_| {})?;
        row(&format!("Tree: {name}"), test.balanced_accuracy, &new.welds);
        row(&format!("Tree per window: {name}"), test.windows.balanced_accuracy(), &new.windows);
    }
    for &projection in projections {
        let job = Job {
            task: TrainingTask::Events { welds: welds.clone(), projection },
            training: Training {
                budget: Budget::Steps(steps.unwrap_or_default()),
                ..Training::default()
            },
            out: model.clone(),
        };
        let outcome = training::run(&job, &Default::default(), &mut |_| {})?.outcome;
        let test = outcome.scores.first().map(|score| score.model);
        row(
            &format!("CNN: {projection} projection"),
            test,
            &score(&model, &new, &mut |_| {})?.welds,
        );
    }

    let mut tracking = TrackingScore::default();
    for weld in laser_weld::study(count, NEW_SEED).iter().map(|plan| plan.simulate()) {
        let mut tracker =
            SpatterTracker::new(weld.sensor, Some(weld.keyhole()), TrackerSettings::default())?;
        let mut spatters = Vec::new();
        tracker.push(&weld.events, &mut spatters);
        tracker.finish(&mut spatters);
        tracking.add(&weld, &spatters);
    }
    println!("\n{tracking}");
    Ok(())
}

fn row(method: &str, test: Option<f64>, new: &ConfusionMatrix) {
    let percent =
        |share: Option<f64>| share.map_or("–".into(), |s| format!("{:.1} %", 100.0 * s));
    println!("| {method} | {} | {} |", percent(test), percent(new.balanced_accuracy()));
}
