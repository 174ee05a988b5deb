use std::path::Path;

use meltpool::events::Feature;
use meltpool::recipes::events::{LabelledWelds, score, train};

#[test]
fn spatter_features_class_simulated_welds_better_than_the_counts_alone() {
    let welds = |seed| LabelledWelds::Simulated { count: 100, seed };
    let scores = |model: &Path| {
        let scores = score(model, &welds(1 << 32), &mut |_| {}).unwrap();
        [scores.welds, scores.windows].map(|scores| scores.balanced_accuracy().unwrap())
    };
    let folder = tempfile::tempdir().unwrap();
    let grown = |features| {
        let model = folder.path().join("trees.json");
        train(&welds(0), features, 0, &model, &mut |_| {}).unwrap();
        scores(&model)
    };
    let baseline = grown(Feature::RATES);
    for ours in [grown(Feature::ALL), scores("simulated".as_ref())] {
        assert!(ours[0] > baseline[0] && ours[1] > baseline[1], "{ours:?} against {baseline:?}");
    }
}
