//! Welds of known class, reduced to what the classifiers read.

use std::path::{Path, PathBuf};

use meltpool_core::ndarray::Array3;
use meltpool_core::{Progress, Warning, Warnings};
use meltpool_events::{Analyser, AnalysisSettings, LabelledActivity, WindowActivity};
use meltpool_io::events::{ReadOptions, holds_events};
use meltpool_io::list_folder;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::input::Stream;
use super::project::Images;
use super::survey::Survey;
use super::{Job, Projection, spans};
use crate::Error;

/// Where welds of known class come from.
#[derive(Clone, Debug)]
pub enum LabelledWelds {
    /// Recordings, in a folder for each of two or more classes.
    ///
    /// Every window of a weld takes its class, unless `NAME.spans.csv` lies beside `NAME.raw`:
    /// then only those between a row's `start_s` and `end_s` do, and the rest are left out.
    Folder {
        /// It holds the classes' folders.
        root: PathBuf,
        /// How to read the recordings.
        reading: ReadOptions,
        /// How to measure them.
        analysis: AnalysisSettings,
    },
    /// Simulated laser welds.
    #[cfg(feature = "sim")]
    Simulated {
        /// From 10 to 100,000.
        count: usize,
        /// Different seeds share no weld.
        seed: u64,
    },
}

/// Those welds, ready to train on.
#[derive(Clone, Debug)]
pub(super) struct MeasuredWelds {
    pub(super) labels: Vec<String>,
    pub(super) welds: Vec<LabelledWeld>,
    pub(super) settings: AnalysisSettings,
    pub(super) simulated: bool,
    pub(super) warnings: Vec<Warning>,
    files: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) struct LabelledWeld {
    pub(super) whole: LabelledActivity,
    pub(super) windows: Vec<LabelledActivity>,
    /// The projection that a network reads, if one was asked for.
    pub(super) thumbnail: Option<Array3<f32>>,
}

/// 60, 20 and 20 % of each class.
#[derive(Default)]
pub(super) struct Split<'a> {
    pub(super) training: Vec<&'a LabelledWeld>,
    pub(super) validation: Vec<&'a LabelledWeld>,
    pub(super) test: Vec<&'a LabelledWeld>,
}

/// A recording in a class's folder.
struct Entry {
    recording: PathBuf,
    spans: Option<PathBuf>,
    class: usize,
}

impl LabelledWeld {
    /// `class_of` is asked about each whole window, with its index. One without a class is left out.
    fn new(
        survey: &Survey,
        class: usize,
        projection: Option<Projection>,
        class_of: impl Fn(usize, &WindowActivity) -> Option<usize>,
    ) -> Self {
        let label = |(index, window): (usize, &WindowActivity)| {
            Some(LabelledActivity { activity: window.activity, class: class_of(index, window)? })
        };
        Self {
            whole: LabelledActivity { activity: survey.whole, class },
            windows: survey.history.whole_windows().iter().enumerate().filter_map(label).collect(),
            thumbnail: projection.map(|projection| survey.thumbnail(projection)),
        }
    }
}

impl LabelledWelds {
    /// `projection` is the one that a network will read.
    pub(super) fn measure(
        &self,
        projection: Option<Projection>,
        progress: &mut dyn FnMut(&Progress),
    ) -> Result<MeasuredWelds, Error> {
        match self {
            Self::Folder { root, reading, analysis } => {
                MeasuredWelds::read(root, reading, analysis, projection, progress)
            }
            #[cfg(feature = "sim")]
            Self::Simulated { count, seed } => {
                MeasuredWelds::simulate(*count, *seed, projection, progress)
            }
        }
    }
}

impl MeasuredWelds {
    fn read(
        folder: &Path,
        reading: &ReadOptions,
        settings: &AnalysisSettings,
        projection: Option<Projection>,
        progress: &mut dyn FnMut(&Progress),
    ) -> Result<Self, Error> {
        let mut classes = list_folder(folder)?;
        classes.retain(|path| path.is_dir());
        if classes.len() < 2 {
            let problem = "it needs a folder of recordings for each of two or more classes";
            return Err(Error::content(folder, problem));
        }
        let warnings = Warnings::default();
        let mut entries = Vec::new();
        for (class, folder) in classes.iter().enumerate() {
            entries.extend(list_class(folder, class, &warnings)?);
        }
        let measure = |Entry { recording, spans, class }: &Entry| {
            let job =
                Job { recording: recording.clone(), reading: reading.clone(), ..Job::default() };
            let stream = Stream::open(&job)?;
            let said = stream.warnings();
            let analyser = Analyser::new(stream.sensor, settings);
            let analyser = analyser.map_err(|error| Error::content(recording, error))?;
            let images = Images::new(stream.sensor, projection.as_slice());
            let ignore = &mut |_: &Progress| {};
            let survey =
                Survey::of(recording, stream.batches(ignore), analyser, images, |_, _| Ok(()))?;
            warnings.extend(said.to_vec());
            let marked =
                spans.as_ref().map(|file| spans::marked(file, survey.history.whole_windows()));
            let marked = marked.transpose()?;
            Ok(LabelledWeld::new(&survey, *class, projection, |index, _| {
                marked.as_ref().is_none_or(|marked| marked[index]).then_some(*class)
            }))
        };
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into();
        let files = entries.iter().flat_map(|entry| entry.spans.iter().chain([&entry.recording]));
        Ok(Self {
            labels: classes.iter().map(name).collect(),
            welds: measure_all(&entries, measure, progress)?,
            settings: *settings,
            simulated: false,
            warnings: warnings.to_vec(),
            files: files.cloned().collect(),
        })
    }

    #[cfg(feature = "sim")]
    fn simulate(
        count: usize,
        seed: u64,
        projection: Option<Projection>,
        progress: &mut dyn FnMut(&Progress),
    ) -> Result<Self, Error> {
        use meltpool_events::Spot;
        use meltpool_sim::laser_weld::{self, LARGEST_STUDY, Scenario, WeldPlan};

        if !(10..=LARGEST_STUDY).contains(&count) {
            let problem = format!("{count} welds cannot be studied; give 10 to {LARGEST_STUDY}");
            return Err(Error::Setting(problem));
        }
        let around = |spot| AnalysisSettings { spot: Some(spot), ..AnalysisSettings::default() };
        let measure = |plan: &WeldPlan| {
            let weld = plan.simulate();
            let analyser = Analyser::new(weld.sensor, &around(weld.keyhole()))?;
            let images = Images::new(weld.sensor, projection.as_slice());
            let batches = weld.events.chunks(1 << 13).map(|events| Ok(events.to_vec()));
            let survey =
                Survey::of("a simulated weld".as_ref(), batches, analyser, images, |_, _| Ok(()))?;
            Ok(LabelledWeld::new(&survey, weld.scenario as usize, projection, |_, window| {
                Some(weld.scenario_during(window.start, window.end) as usize)
            }))
        };
        Ok(Self {
            labels: Scenario::ALL.map(|scenario| scenario.name().into()).into(),
            welds: measure_all(&laser_weld::study(count, seed), measure, progress)?,
            // A model keeps only the spot's radius.
            settings: around(Spot::at(0.0, 0.0)),
            simulated: true,
            warnings: Vec::new(),
            files: Vec::new(),
        })
    }

    /// The files that were read, which a model must not be saved over.
    pub(super) fn files(&self) -> Vec<&Path> {
        self.files.iter().map(PathBuf::as_path).collect()
    }

    pub(super) fn split(&self, seed: u64) -> Split<'_> {
        let mut split = Split::default();
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        for class in 0..self.labels.len() {
            let mut own: Vec<_> = self.welds.iter().filter(|w| w.whole.class == class).collect();
            own.shuffle(&mut random);
            let fifth = (own.len() + 2) / 5;
            split.test.extend(own.drain(..fifth));
            split.validation.extend(own.drain(..fifth));
            split.training.extend(own);
        }
        split
    }
}

fn list_class(folder: &Path, class: usize, warnings: &Warnings) -> Result<Vec<Entry>, Error> {
    let (span_files, others): (Vec<_>, _) =
        list_folder(folder)?.into_iter().partition(|file| spans::recording_of(file).is_some());
    let mut entries = Vec::new();
    for file in others {
        if holds_events(&file) {
            let spans = span_files.iter().find(|spans| spans::belongs_to(spans, &file)).cloned();
            entries.push(Entry { recording: file, spans, class });
        } else {
            warnings.push(format!("{} holds no events, and is passed over", file.display()));
        }
    }
    if entries.is_empty() {
        return Err(Error::content(folder, "it holds no event recording; add some, or remove it"));
    }
    let is_used = |file: &PathBuf| entries.iter().any(|entry| entry.spans.as_ref() == Some(file));
    if let Some(orphan) = span_files.iter().find(|file| !is_used(file)) {
        let problem = "no recording goes with it; each NAME.raw may have one NAME.spans.csv";
        return Err(Error::content(orphan, problem));
    }
    Ok(entries)
}

/// Measures on several threads, and reports on this one.
fn measure_all<T: Sync>(
    sources: &[T],
    measure: impl Fn(&T) -> Result<LabelledWeld, Error> + Sync,
    progress: &mut dyn FnMut(&Progress),
) -> Result<Vec<LabelledWeld>, Error> {
    let mut welds = Vec::with_capacity(sources.len());
    for share in sources.chunks(8 * rayon::current_num_threads()) {
        welds.extend(share.par_iter().map(&measure).collect::<Result<Vec<_>, _>>()?);
        progress(&Progress::new("welds", welds.len() as u64, Some(sources.len() as u64)));
    }
    Ok(welds)
}
