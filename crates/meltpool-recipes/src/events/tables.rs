//! `rates.csv`, `spatter.csv` and `windows.csv`. What is not known is an empty cell.

use std::fs::File;
use std::path::PathBuf;

use meltpool_events::{Findings, ScannerPath, WeldVerdict, WindowActivity, Workpiece};
use meltpool_io::{OutputFolder, text_cell};
use meltpool_monitor::Class;
use serde::Serialize;

use crate::Error;

const RATES: &str = "start_s,end_s,events,inner,outer,events_per_s,inner_per_s,outer_per_s";
const SPATTER: &str = "start_s,end_s,from_x_px,from_y_px,to_x_px,to_y_px,events,\
                       speed_px_per_ms,direction_deg,x_mm,y_mm,speed_m_per_s,angle_to_travel_deg";
const WINDOWS: &str =
    "start_s,end_s,seam_mm,x_mm,y_mm,events,inner,outer,spatters,verdict,label,probability";

fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}

struct CsvFile {
    writer: csv::Writer<File>,
    path: PathBuf,
}

impl CsvFile {
    fn create(out: &mut OutputFolder, name: &str, header: &str) -> Result<Self, Error> {
        let writer = csv::Writer::from_writer(out.create(name)?);
        let mut file = Self { writer, path: out.path().join(name) };
        file.row(header.split(',').collect::<Vec<_>>())?;
        Ok(file)
    }

    fn row(&mut self, cells: impl Serialize) -> Result<(), Error> {
        self.writer.serialize(cells).map_err(|cause| Error::at(&self.path)(cause.into()))
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.writer.flush().map_err(|cause| Error::at(&self.path)(cause))
    }
}

pub(super) struct Tables {
    rates: CsvFile,
    spatter: CsvFile,
    windows: CsvFile,
    has_rows: bool,
}

impl Tables {
    pub(super) fn create(out: &mut OutputFolder) -> Result<Self, Error> {
        Ok(Self {
            rates: CsvFile::create(out, "rates.csv", RATES)?,
            spatter: CsvFile::create(out, "spatter.csv", SPATTER)?,
            windows: CsvFile::create(out, "windows.csv", WINDOWS)?,
            has_rows: false,
        })
    }

    /// From the first row on, `out` keeps the rates and the spatters even if the run fails.
    pub(super) fn add(
        &mut self,
        found: &Findings,
        workpiece: Option<&Workpiece>,
        out: &mut OutputFolder,
    ) -> Result<(), Error> {
        if !self.has_rows && !found.rates.is_empty() {
            out.keep("rates.csv");
            out.keep("spatter.csv");
            self.has_rows = true;
        }
        for rate in &found.rates {
            let counts = [Some(rate.counts.total), rate.counts.inner, rate.counts.outer()];
            let per_second = counts.map(|count| rate.per_second(count?).map(rounded));
            self.rates.row((rate.start.secs(), rate.end.secs(), counts, per_second))?;
        }
        for spatter in &found.spatters {
            let flight = workpiece.and_then(|workpiece| workpiece.flight(spatter));
            let place = [0, 1].map(|axis| Some(rounded(flight?.from[axis])));
            let speed = flight.map(|flight| rounded(flight.velocity.norm()));
            let angle = flight.and_then(|flight| flight.angle_deg()).map(rounded);
            self.spatter.row((
                [spatter.start.secs(), spatter.end.secs()],
                [spatter.from.x, spatter.from.y, spatter.to.x, spatter.to.y].map(rounded),
                spatter.events,
                [spatter.velocity.norm() / 1e3, spatter.direction_deg()].map(rounded),
                (place, speed, angle),
            ))?;
        }
        self.rates.flush()?;
        self.spatter.flush()
    }

    pub(super) fn finish(
        mut self,
        windows: &[WindowActivity],
        verdict: &WeldVerdict,
        classes: &[Option<Class>],
        path: Option<&ScannerPath>,
    ) -> Result<(), Error> {
        for ((window, verdict), class) in windows.iter().zip(&verdict.windows).zip(classes) {
            let counts = window.activity.counts;
            let time = window.middle();
            let at = path.and_then(|path| path.position(time));
            let place =
                [path.and_then(|path| path.distance(time)), at.map(|p| p.x), at.map(|p| p.y)];
            self.windows.row((
                [window.start.secs(), window.end.secs()],
                place.map(|mm| mm.map(rounded)),
                (counts.total, counts.inner, counts.outer(), window.activity.spatters),
                verdict.map(|verdict| verdict.name()),
                class.as_ref().map(|class| text_cell(&class.label)),
                class.as_ref().map(|class| rounded(class.probability.into())),
            ))?;
        }
        self.windows.flush()
    }
}
