//! What is gathered beside the rows: layers, the map of the part, the score, the beat and thermal history.

mod beat;
mod history;
mod layers;
mod part;
mod score;

use meltpool_core::Warnings;
use meltpool_io::OutputFolder;
use meltpool_monitor::judge::Setup;
use meltpool_monitor::study::{
    AlarmScore, Oscillation, Oscillations, PoolSpectrum, Probed, Scoring,
};
use meltpool_monitor::{Columns, Reading, Row};
use meltpool_view::Report;

use super::Job;
use crate::Error;
use history::History;
use layers::LayerTable;
use part::Places;

/// What the study adds to the [summary](super::Summary).
pub(super) struct StudyFindings {
    pub(super) layers: usize,
    pub(super) score: Option<AlarmScore>,
    pub(super) oscillation: Option<Oscillation>,
    pub(super) probes: Vec<Probed>,
}

pub(super) struct Study {
    layers: LayerTable,
    places: Option<Places>,
    scoring: Option<Scoring>,
    oscillations: Oscillations,
    /// Known once the run has ended.
    spectrum: Option<PoolSpectrum>,
    history: Option<History>,
}

impl Study {
    pub(super) fn create(
        job: &Job,
        setup: &Setup,
        columns: &Columns,
        folder: &mut OutputFolder,
    ) -> Result<Self, Error> {
        let scoring =
            job.score_against.as_ref().map(|truth| Scoring::new(columns, truth, &job.rig.alarms));
        Ok(Self {
            scoring: scoring.transpose()?,
            layers: LayerTable::create(setup, columns, folder)?,
            places: Places::new(columns),
            oscillations: Oscillations::new(columns),
            spectrum: None,
            history: History::create(job, setup, columns, folder)?,
        })
    }

    pub(super) fn add(&mut self, reading: &Reading) -> Result<(), Error> {
        self.history.as_mut().map_or(Ok(()), |history| history.add(reading))
    }

    pub(super) fn add_final(&mut self, row: &Row) -> Result<(), Error> {
        self.places.iter_mut().for_each(|places| places.add(row));
        self.scoring.iter_mut().for_each(|scoring| scoring.add(row));
        self.oscillations.add(row);
        self.layers.add(row)
    }

    /// Writes its files.
    pub(super) fn finish(&mut self, warnings: &Warnings) -> Result<StudyFindings, Error> {
        self.spectrum = self.oscillations.finish();
        let probes = self.history.as_mut().map(|history| history.finish(warnings)).transpose()?;
        Ok(StudyFindings {
            layers: self.layers.finish()?,
            score: self.scoring.as_ref().map(|scoring| score::checked(scoring.score(), warnings)),
            oscillation: self.spectrum.as_ref().and_then(|spectrum| spectrum.peak.clone()),
            probes: probes.unwrap_or_default(),
        })
    }

    /// Adds a section for each part that the run has.
    pub(super) fn show(&self, setup: &Setup, report: &mut Report) {
        self.places.iter().for_each(|places| places.show(setup, report));
        self.scoring.iter().for_each(|scoring| score::show(&scoring.score(), report));
        self.layers.show(report);
        self.history.iter().for_each(|history| history.show(report));
        self.spectrum.iter().for_each(|spectrum| beat::show(spectrum, report));
    }
}
