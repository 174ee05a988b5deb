//! The whole job for one recording.

use std::ops::Range;

use meltpool_core::{Progress, Warnings};
use meltpool_events::{
    Analyser, ScannerOptics, ScannerPath, SeamProjection, WeldVerdict, WindowActivity, Workpiece,
};
use meltpool_io::OutputFolder;
use meltpool_io::events::save_image;
use meltpool_monitor::Class;

use super::input::{Stream, scanner_path};
use super::model::WeldModel;
use super::project::{Images, seconds};
use super::report::ReportContent;
use super::steps::Steps;
use super::survey::Survey;
use super::tables::Tables;
use super::{Job, Projection, WeldSummary};
use crate::Error;

/// Writes a recording's projections, tables, `summary.json` and `report.html`.
///
/// # Errors
/// If a file cannot be read or written, if the events' time runs backward, or if the model or the
/// scanner's log does not fit the recording. Rows measured by then stay, as `rates.partial.csv` and
/// `spatter.partial.csv`.
pub fn run(job: &Job, progress: &mut dyn FnMut(&Progress)) -> Result<WeldSummary, Error> {
    let model = job.model.as_deref().map(WeldModel::load).transpose()?;
    let analysis = job.analysis(model.as_ref());
    model.iter().try_for_each(|model| model.check(&analysis))?;
    job.optics.iter().try_for_each(ScannerOptics::check)?;
    let stream = Stream::open(job)?;
    let sensor = stream.sensor;
    let warnings = stream.warnings();
    let hot_pixels = stream.hot.as_ref().map(|hot| hot.count());
    let path = job.scanner.as_ref().map(|log| scanner_path(job, log)).transpose()?;
    let workpiece = workpiece(job, path.as_ref(), &warnings)?;
    let analyser = Analyser::new(sensor, &analysis)?;
    let mut images = Images::new(sensor, &Projection::ALL);
    images.seam = workpiece.clone().map(|workpiece| SeamProjection::new(sensor, workpiece));

    let mut out = job.open_out()?;
    let mut tables = Tables::create(&mut out)?;
    let mut steps = Steps::create(job, sensor, &mut out)?;
    let survey =
        Survey::of(&job.recording, stream.batches(progress), analyser, images, |events, found| {
            tables.add(found, workpiece.as_ref(), &mut out)?;
            steps.iter_mut().try_for_each(|steps| steps.push(events))
        })?;
    steps.map(Steps::finish).transpose()?;

    path.iter().try_for_each(|path| check_coverage(path, &survey, &warnings))?;
    let verdict = WeldVerdict::of(&survey.history.windows, path.as_ref());
    let classes = window_classes(model.as_ref(), &survey.history.windows, &verdict)?;
    let class =
        model.as_ref().filter(|_| survey.history.span.is_some()).map(|model| model.weld(&survey));
    if survey.history.span.is_none() {
        warnings.push(format!("{} gives no events", job.recording.display()));
    }
    if model.as_ref().is_some_and(WeldModel::is_simulated) {
        warnings
            .push("the model knows simulated welds only; its classes say nothing of a real one");
    }
    if model.is_some() && job.is_filtered() {
        warnings
            .push("the model was trained on unfiltered events, and the filters change its input");
    }
    let summary = WeldSummary {
        sensor,
        events: survey.whole.counts.total,
        inner: survey.whole.counts.inner,
        outer: survey.whole.counts.outer(),
        start_s: survey.history.span.as_ref().map(|span| span.start.secs()),
        end_s: survey.history.span.as_ref().map(|span| span.end.secs()),
        spatters: survey.whole.spatters,
        hot_pixels,
        windows: verdict.windows.iter().flatten().count(),
        stretches: verdict.stretches.clone(),
        class: class.transpose()?,
        seam_origin_mm: survey.images.seam.as_ref().map(|seam| seam.origin().into()),
        seam_mm_per_cell: survey.images.seam.as_ref().map(|seam| seam.mm_per_cell()),
        warnings: warnings.to_vec(),
    };

    let subject = ReportContent {
        job,
        summary: &summary,
        survey: &survey,
        classes: &classes,
        workpiece: workpiece.as_ref(),
        model: model.as_ref(),
    };
    let (saved, html) =
        rayon::join(|| save_images(&survey, &mut out), || subject.report().to_html());
    saved?;
    tables.finish(&survey.history.windows, &verdict, &classes, path.as_ref())?;
    let text = serde_json::to_string_pretty(&summary).expect("a summary is plain data");
    out.save("summary.json", text + "\n")?;
    out.save("report.html", html)?;
    out.finish()?;
    Ok(summary)
}

fn workpiece(
    job: &Job,
    path: Option<&ScannerPath>,
    warnings: &Warnings,
) -> Result<Option<Workpiece>, Error> {
    if let (Some(path), Some(spot), Some(optics)) = (path, job.spot, job.optics) {
        return Ok(Some(Workpiece::new(path.clone(), spot, optics)?));
    }
    if path.is_some() || job.optics.is_some() {
        warnings.push(
            "placing events and spatters on the workpiece needs all of the `scanner` setting, the \
             `spot` setting and the `scale` setting",
        );
    }
    Ok(None)
}

/// The model's class for each window that has a verdict.
fn window_classes(
    model: Option<&WeldModel>,
    windows: &[WindowActivity],
    verdict: &WeldVerdict,
) -> Result<Vec<Option<Class>>, Error> {
    let classes = windows.iter().zip(&verdict.windows).map(|(window, verdict)| match model {
        Some(model) if verdict.is_some() => model.window(&window.activity),
        _ => Ok(None),
    });
    classes.collect()
}

fn save_images(survey: &Survey, out: &mut OutputFolder) -> Result<(), Error> {
    Projection::ALL.into_iter().try_for_each(|one| survey.images.save(one, out))?;
    if let Some(seam) = &survey.images.seam {
        save_image(out.begin("seam_density.npy")?, &[], seam.counts())?;
        save_image(out.begin("seam_last.npy")?, &[], seam.last(seconds).view())?;
    }
    Ok(())
}

/// A path that misses the recording is an error, and one that covers only part of it a warning.
fn check_coverage(path: &ScannerPath, survey: &Survey, warnings: &Warnings) -> Result<(), Error> {
    let Some(Range { start: first, end: last }) = survey.history.span else { return Ok(()) };
    let (start, end) = path.span().into_inner();
    let spans = format!(
        "the scanner path covers {} to {} s of the camera's clock, and the events {} to {} s",
        start.secs(),
        end.secs(),
        first.secs(),
        last.secs()
    );
    if end < first || start > last {
        let mend = "give the camera's time at the scanner's zero with the `scanner_start` setting";
        return Err(Error::Mismatch(format!("{spans}; {mend}")));
    }
    // Some noise before the laser starts and after it stops is no cause for a warning.
    let outside = |window: &&WindowActivity| window.end < start || window.start > end;
    let missed: u64 =
        survey.history.windows.iter().filter(outside).map(|w| w.activity.counts.total).sum();
    let missed = survey.images.seam.as_ref().map_or(missed, |seam| seam.unplaced());
    if missed * 100 > survey.whole.counts.total {
        let share = 100.0 * missed as f64 / survey.whole.counts.total as f64;
        warnings.push(format!(
            "{spans}; the {share:.0} % of events outside it have no place on the seam"
        ));
    }
    Ok(())
}
