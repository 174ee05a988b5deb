//! Grows trees with smartcore's CART, and keeps the one that does best on validation examples.

use meltpool_metrics::ConfusionMatrix;
use serde::Deserialize;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_classifier::{
    DecisionTreeClassifier, DecisionTreeClassifierParameters, SplitCriterion,
};

use super::smote::{self, Row};
use super::{DecisionTree, Example, Node, shares};
use crate::{Error, Feature};

// From the simplest tree on, since the first of equally good ones is kept.
const DEPTHS: [u16; 7] = [1, 2, 3, 4, 5, 6, 8];
const SMALLEST_SPLITS: [usize; 4] = [20, 10, 5, 2];

/// smartcore shows its nodes only through `serde`. Ours are copied out of them, so that the rules
/// can be printed and a saved tree does not depend on that crate's layout.
#[derive(Deserialize)]
struct Grown {
    nodes: Vec<GrownNode>,
}

#[derive(Deserialize)]
struct GrownNode {
    split_feature: usize,
    split_value: Option<f64>,
    true_child: Option<usize>,
    false_child: Option<usize>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Tree(format!("no tree could be grown: {cause}"))
}

impl DecisionTree {
    /// Fits a tree by Gini impurity to `training`, balanced by SMOTE.
    ///
    /// A grid search picks the depth and the smallest node to split, by the mean recall of the
    /// classes in `validation`; if that is empty, in `training`.
    pub fn fit(
        labels: &[String],
        features: &[Feature],
        training: &[Example],
        validation: &[Example],
        seed: u64,
    ) -> Result<Self, Error> {
        if let Some(stray) = training.iter().chain(validation).find(|e| e.class >= labels.len()) {
            return Err(failed(format_args!("class {} has no label", stray.class)));
        }
        if features.is_empty() || training.iter().all(|e| e.class == training[0].class) {
            return Err(failed("give at least one feature, and examples of two classes"));
        }
        let row = |example: &Example| {
            let values = features.iter().map(|&feature| example.activity.feature(feature));
            Ok((values.collect::<Option<_>>().ok_or(Error::NoSpot)?, example.class))
        };
        let rows = training.iter().map(row).collect::<Result<Vec<Row>, Error>>()?;
        let rows = smote::balance(&rows, labels.len(), seed);
        let (values, classes): (Vec<_>, Vec<_>) =
            rows.iter().map(|(values, class)| (values.clone(), *class as u32)).unzip();
        let values = DenseMatrix::from_2d_vec(&values).map_err(failed)?;

        let mut best: Option<(f64, Self)> = None;
        for (depth, split) in DEPTHS.into_iter().flat_map(|d| SMALLEST_SPLITS.map(|s| (d, s))) {
            let parameters = DecisionTreeClassifierParameters {
                criterion: SplitCriterion::Gini,
                // smartcore counts the leaves as a level.
                max_depth: Some(depth + 1),
                min_samples_split: split,
                min_samples_leaf: 1,
                seed: Some(seed),
            };
            let grown =
                DecisionTreeClassifier::fit(&values, &classes, parameters).map_err(failed)?;
            let grown: Grown =
                serde_json::to_value(&grown).and_then(serde_json::from_value).map_err(failed)?;
            let root = grown.copy(0, rows.iter().collect(), features, labels.len());
            let tree = Self { labels: labels.to_vec(), root };
            let score =
                tree.mean_recall(if validation.is_empty() { training } else { validation })?;
            if best.as_ref().is_none_or(|(highest, _)| score > *highest) {
                best = Some((score, tree));
            }
        }
        Ok(best.expect("the grid is not empty").1)
    }

    fn mean_recall(&self, examples: &[Example]) -> Result<f64, Error> {
        let mut confusion = ConfusionMatrix::new(self.labels.len());
        for example in examples {
            confusion.record(example.class, self.probabilities(&example.activity)?.best());
        }
        Ok(confusion.balanced_accuracy().unwrap_or(0.0))
    }
}

impl Grown {
    /// Node `index`, which `rows` reach.
    fn copy(&self, index: usize, rows: Vec<&Row>, features: &[Feature], classes: usize) -> Node {
        let mut counts = vec![0; classes];
        rows.iter().for_each(|row| counts[row.1] += 1);
        let node = &self.nodes[index];
        let (Some(at_most), Some(yes), Some(no)) =
            (node.split_value, node.true_child, node.false_child)
        else {
            return Node::Leaf(counts);
        };
        let (low, high) = rows.iter().partition(|row| row.0[node.split_feature] <= at_most);
        let then = Box::new(self.copy(yes, low, features, classes));
        let otherwise = Box::new(self.copy(no, high, features, classes));
        match (&*then, &*otherwise) {
            // A question that changes nothing only lengthens the rules.
            (Node::Leaf(a), Node::Leaf(b)) if shares(a).best() == shares(b).best() => {
                Node::Leaf(counts)
            }
            _ => Node::Split { feature: features[node.split_feature], at_most, then, otherwise },
        }
    }
}
