//! A trained verdict on a weld: two decision trees, or a CNN on one projection.

use std::fs;
use std::path::Path;

use meltpool_core::ndarray::Array3;
use meltpool_core::{Classifier, Probabilities, Time};
use meltpool_events::{Activity, AnalysisSettings, DecisionTree};
use meltpool_io::WholeFile;
#[cfg(feature = "models")]
use meltpool_models::classifier::ImageClassifier;
use meltpool_monitor::Class;
use serde::{Deserialize, Serialize};

use super::Projection;
use super::survey::Survey;
use crate::Error;

const FORMAT: &str = "meltpool event trees";
const VERSION: u32 = 1;
/// Made by `meltpool train events --simulated 249 --seed 1`.
const SIMULATED: &str = include_str!("simulated-trees.json");

/// The content of a file of trees.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Trees {
    format: String,
    version: u32,
    /// Counts mean something only with the window and the circle that they were learnt with.
    window_ns: Time,
    spot_radius_px: Option<f64>,
    simulated: bool,
    weld: DecisionTree,
    window: Option<DecisionTree>,
}

#[derive(Clone, Debug)]
enum Kind {
    Trees(Trees),
    #[cfg(feature = "models")]
    Network(Box<ImageClassifier>, Projection),
}

/// Sorts welds, and with trees their windows too, into the classes that it was trained on.
#[derive(Clone, Debug)]
pub(super) struct WeldModel(Kind);

impl WeldModel {
    pub(super) fn of_trees(
        weld: DecisionTree,
        window: Option<DecisionTree>,
        settings: &AnalysisSettings,
        simulated: bool,
    ) -> Self {
        Self(Kind::Trees(Trees {
            format: FORMAT.into(),
            version: VERSION,
            window_ns: settings.window,
            spot_radius_px: settings.spot.map(|spot| spot.radius),
            simulated,
            weld,
            window,
        }))
    }

    #[cfg(feature = "train")]
    pub(super) fn of_network(network: ImageClassifier, projection: Projection) -> Self {
        let network = network.with_subject(format!("{SUBJECT}{projection}"));
        Self(Kind::Network(Box::new(network), projection))
    }

    /// Reads a file from `train events`. `simulated` names the bundled trees.
    pub(super) fn load(path: &Path) -> Result<Self, Error> {
        let invalid = |text: String| Error::content(path, text);
        let bytes = match path.to_str() {
            Some("simulated") => SIMULATED.into(),
            _ => fs::read(path).map_err(Error::at(path))?,
        };
        // A network's file starts with a length, whose upper bytes are zero.
        #[cfg(feature = "models")]
        if bytes.get(7) == Some(&0) {
            let network = ImageClassifier::load(path, meltpool_models::Device::default())?;
            let projection =
                network.subject().and_then(|text| text.strip_prefix(SUBJECT)?.parse().ok());
            let other = || invalid("this network reads camera frames; use `train events`".into());
            return Ok(Self(Kind::Network(Box::new(network), projection.ok_or_else(other)?)));
        }
        let unreadable = |cause| invalid(format!("it is no model from `train events`: {cause}"));
        let content: serde_json::Value = serde_json::from_slice(&bytes).map_err(unreadable)?;
        if content["format"] == FORMAT && content["version"] != VERSION {
            let version = &content["version"];
            return Err(invalid(format!("its version is {version}; it needs a newer meltpool")));
        }
        Ok(Self(Kind::Trees(serde_json::from_value(content).map_err(unreadable)?)))
    }

    /// Writes the model whole, and never over one of `inputs`.
    pub(super) fn save(&self, path: &Path, inputs: &[&Path]) -> Result<(), Error> {
        match &self.0 {
            Kind::Trees(trees) => {
                let text = serde_json::to_string(trees).expect("trees are plain data");
                Ok(WholeFile::save(path, inputs, text + "\n")?)
            }
            #[cfg(feature = "models")]
            Kind::Network(network, _) => {
                meltpool_io::check_not_input(path, inputs)?;
                Ok(network.save(path)?)
            }
        }
    }

    fn trees(&self) -> Option<&Trees> {
        match &self.0 {
            Kind::Trees(trees) => Some(trees),
            #[cfg(feature = "models")]
            Kind::Network(..) => None,
        }
    }

    /// The tree that judges a whole weld, unless this is a CNN.
    pub(super) fn tree(&self) -> Option<&DecisionTree> {
        self.trees().map(|trees| &trees.weld)
    }

    /// Whether it is trees that were grown on simulated welds.
    pub(super) fn is_simulated(&self) -> bool {
        self.trees().is_some_and(|trees| trees.simulated)
    }

    pub(super) fn window_tree(&self) -> Option<&DecisionTree> {
        self.trees()?.window.as_ref()
    }

    pub(super) fn labels(&self) -> &[String] {
        match &self.0 {
            Kind::Trees(trees) => trees.weld.labels(),
            #[cfg(feature = "models")]
            Kind::Network(network, _) => network.as_ref().labels(),
        }
    }

    /// What a CNN reads.
    pub(super) fn projection(&self) -> Option<Projection> {
        match &self.0 {
            Kind::Trees(_) => None,
            #[cfg(feature = "models")]
            Kind::Network(_, projection) => Some(*projection),
        }
    }

    /// The length of the windows that trees were trained with.
    pub(super) fn window_length(&self) -> Option<Time> {
        self.trees().map(|trees| trees.window_ns)
    }

    /// The spot's radius that trees were trained with, if they need a spot.
    pub(super) fn spot_radius(&self) -> Option<f64> {
        self.trees()?.spot_radius_px
    }

    pub(super) fn check(&self, settings: &AnalysisSettings) -> Result<(), Error> {
        let differs = |what| Err(Error::Mismatch(format!("the model was trained with {what}")));
        if let Some(window) = self.window_length().filter(|&window| window != settings.window) {
            return differs(format!("windows of {} ms; use those", window.secs() * 1e3));
        }
        match (self.spot_radius(), settings.spot) {
            (Some(_), None) => Err(meltpool_events::Error::NoSpot.into()),
            (Some(radius), Some(spot)) if radius != spot.radius => {
                differs(format!("a spot radius of {radius} pixels; use that"))
            }
            _ => Ok(()),
        }
    }

    /// For a whole weld. Trees read its `activity`, and a network the `thumbnail` of its projection.
    #[cfg_attr(not(feature = "models"), expect(unused_variables))]
    pub(super) fn probabilities(
        &self,
        activity: &Activity,
        thumbnail: Option<&Array3<f32>>,
    ) -> Result<Probabilities, Error> {
        Ok(match &self.0 {
            Kind::Trees(trees) => trees.weld.probabilities(activity)?,
            #[cfg(feature = "models")]
            Kind::Network(network, _) => {
                let thumbnail = thumbnail.expect("the weld was measured for this network");
                let input = network.read_array(thumbnail.view())?;
                network.classify_all(&[input])?.remove(0)
            }
        })
    }

    pub(super) fn weld(&self, survey: &Survey) -> Result<Class, Error> {
        let thumbnail = self.projection().map(|projection| survey.thumbnail(projection));
        let shares = self.probabilities(&survey.whole, thumbnail.as_ref())?;
        Ok(Class::likeliest(self.labels(), &shares)?)
    }

    /// The class of one window, if the model judges windows.
    pub(super) fn window(&self, activity: &Activity) -> Result<Option<Class>, Error> {
        let Some(tree) = self.window_tree() else {
            return Ok(None);
        };
        Ok(Some(Class::likeliest(tree.labels(), &tree.probabilities(activity)?)?))
    }
}

/// Marks a network's file as one that reads the projection named after it.
#[cfg(feature = "models")]
const SUBJECT: &str = "event projection: ";
