//! `report.html` for one recording.

use meltpool_core::Time;
use meltpool_events::{Sampling, SeamProjection, VerdictSpan, Workpiece};
use meltpool_monitor::Class;
use meltpool_view::{Gallery, Palette, Picture, Plot, Report, Source, Table, Tone, number};

use super::model::WeldModel;
use super::survey::Survey;
use super::{Job, WeldSummary};

/// So many tracks are drawn; more would hide the events under them.
const MOST_TRACKS: usize = 300;
const SINCE: &str = "ms since the first event";

pub(super) struct ReportContent<'a> {
    pub(super) job: &'a Job,
    pub(super) summary: &'a WeldSummary,
    pub(super) survey: &'a Survey,
    /// One for each window.
    pub(super) classes: &'a [Option<Class>],
    pub(super) workpiece: Option<&'a Workpiece>,
    pub(super) model: Option<&'a WeldModel>,
}

impl ReportContent<'_> {
    pub(super) fn report(&self) -> Report {
        let Self { summary, survey, .. } = self;
        let mut report = Report::new("Event camera", Source::Recorded);
        let tone = if summary.stretches.is_empty() { Tone::Neutral } else { Tone::Caution };
        let reason = format!(
            "Each of {} windows is compared with this recording's median one. A weld that is \
             faulty from end to end is steady too.",
            summary.windows
        );
        report
            .subtitle(self.job.recording.display())
            .verdict(tone, summary, reason)
            .warnings(&summary.warnings)
            .highlight("Events", number(summary.events as f64), "")
            .highlight("Spatters", summary.spatters, "tracked");
        if let Some(span) = &survey.history.span {
            report.highlight("Duration", number(survey.history.millis(span.end)), "ms");
            report.section("Event rate").figure(self.rates());
            self.projections(&mut report);
            self.spatter(&mut report);
            self.windows(&mut report);
        }
        if let Some(tree) = self.model.and_then(WeldModel::tree) {
            report.section("The model's rules for a whole weld").preformatted(tree);
        }
        report.section("Settings").facts(self.facts());
        report
    }

    fn rates(&self) -> Plot {
        let mut plot = Plot::new("Event rate", "time since the first event, ms", "events per ms");
        for (name, series) in
            ["total", "inner", "outer"].into_iter().zip(&self.survey.history.rates)
        {
            if !series.is_empty() {
                plot = plot.line(name, series);
            }
        }
        let span = |one: &VerdictSpan| {
            [one.start_s, one.end_s]
                .map(|seconds| self.survey.history.millis(Time::from_secs(seconds)))
        };
        plot.alarms("burst or quiet", self.summary.stretches.iter().map(span))
    }

    fn shade(&self, time: Option<Time>) -> f32 {
        time.map_or(f32::NAN, |time| self.survey.history.millis(time) as f32)
    }

    fn projections(&self, report: &mut Report) {
        let Survey { images, history, .. } = self.survey;
        let mut binary = Picture::new("", images.density.binary().mapv(f32::from).view());
        for spatter in history.spatters.iter().take(MOST_TRACKS) {
            binary = binary.track("spatter track", [spatter.from, spatter.to]);
        }
        let levels = images.density.counts().mapv(|count| (count as f32 + 1.0).log10());
        let density = Gallery::new("Density", "log₁₀(1 + events)", Palette::Heat);
        let first = Picture::new("first", images.times().first(|time| self.shade(time)).view());
        let last = Picture::new("last", images.times().last(|time| self.shade(time)).view());
        let times = Gallery::new("Time of each pixel's event", SINCE, Palette::Heat);
        report
            .section("Projections")
            .figure(Gallery::new("Pixels that had an event", "", Palette::Grey).picture(binary))
            .figure(density.picture(Picture::new("", levels.view())))
            .figure(times.pictures([first, last]));
        if let Some((seam, workpiece)) = images.seam.as_ref().zip(self.workpiece) {
            report.figure(self.seam(seam, workpiece));
        }
    }

    /// The projection along the scanner's path, under that path.
    fn seam(&self, seam: &SeamProjection, workpiece: &Workpiece) -> Gallery {
        let (rows, columns) = seam.counts().dim();
        let [width, height] =
            [columns, rows].map(|cells| number(cells as f64 * seam.mm_per_cell()));
        let caption = format!("{width} × {height} mm, with x to the right and y downward");
        let samples = workpiece.path().samples();
        let path = samples.iter().step_by(samples.len().div_ceil(1000));
        let cells = path.map(|sample| (sample.position - seam.origin()) / seam.mm_per_cell());
        let picture = Picture::new(caption, seam.last(|time| self.shade(time)).view())
            .mm_per_px(seam.mm_per_cell())
            .track("laser", cells.map(|cell| [cell.x, cell.y]));
        Gallery::new("Along the scanner path", SINCE, Palette::Heat).picture(picture)
    }

    fn spatter(&self, report: &mut Report) {
        let spatters = &self.survey.history.spatters;
        if spatters.is_empty() {
            return;
        }
        report.section("Spatter");
        let mut histogram = |title, unit, values: Vec<f64>| {
            report.figure(Plot::new(title, unit, "spatters").histogram("", values));
        };
        if let Some(workpiece) = self.workpiece {
            let flights = || spatters.iter().filter_map(|spatter| workpiece.flight(spatter));
            let speeds = flights().map(|flight| flight.velocity.norm());
            let angles = flights().filter_map(|flight| flight.angle_deg()).map(f64::abs);
            histogram("Speed over the workpiece", "speed, m/s", speeds.collect());
            histogram("Angle to the travel", "angle (180 is backward), °", angles.collect());
        } else {
            let speeds = spatters.iter().map(|spatter| spatter.velocity.norm() / 1e3);
            let angles = spatters.iter().map(|spatter| spatter.direction_deg());
            histogram("Speed in the image", "speed, px per ms", speeds.collect());
            histogram("Direction in the image", "direction (90 is downward), °", angles.collect());
        }
        if self.summary.spatters > spatters.len() as u64 {
            report
                .text(format!("These are the first {}; spatter.csv has them all.", spatters.len()));
        }
    }

    fn windows(&self, report: &mut Report) {
        let span = |[from, to]: [f64; 2]| format!("{} to {}", number(from), number(to));
        let millis = |times: [Time; 2]| span(times.map(|time| self.survey.history.millis(time)));
        let stretches = self.summary.stretches.iter().map(|stretch| {
            let times = millis([stretch.start_s, stretch.end_s].map(Time::from_secs));
            [stretch.verdict.name().into(), times, stretch.seam_mm.map_or("–".into(), span)]
        });
        let labels = self.classes.iter().map(|class| class.as_ref().map(|class| &class.label));
        let labelled: Vec<_> = self.survey.history.windows.iter().zip(labels).collect();
        let classes: Vec<_> = (labelled.chunk_by(|(_, one), (_, next)| one == next))
            .filter_map(|run| {
                let (&(first, label), &(last, _)) = (run.first()?, run.last()?);
                let times = [first.start, last.end];
                let along = |workpiece: &Workpiece| workpiece.path().distances(times[0], times[1]);
                let place = self.workpiece.and_then(along).map_or("–".into(), span);
                Some([label?.clone(), millis(times), place])
            })
            .collect();
        let table =
            |title, first| Table::new(title, [first, "time, ms", "along the seam, mm"]).half();
        if stretches.len() + classes.len() > 0 {
            report.section("Along the seam");
        }
        if stretches.len() > 0 {
            report.figure(table("Unlike the median window", "verdict").rows(stretches));
        }
        if !classes.is_empty() {
            report.figure(table("The model's class for each window", "class").rows(classes));
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Job { scanner, optics, model, roi, denoise, .. } = self.job;
        let analysis = self.job.analysis(self.model);
        let ms = |time: Time| format!("{} ms", time.secs() * 1e3);
        let spot = analysis
            .spot
            .map(|spot| format!("{}, {}; radius {} px", spot.centre.x, spot.centre.y, spot.radius));
        let step = match analysis.sampling {
            Sampling::Period(period) => ms(period),
            Sampling::Count(count) => format!("{count} events"),
        };
        let mirrored = if optics.is_some_and(|optics| optics.mirror) { ", mirrored" } else { "" };
        let region = roi.map(|r| format!("{}×{} px from {}, {}", r.width, r.height, r.left, r.top));
        let facts = [
            ("Sensor", Some(self.summary.sensor.to_string())),
            ("Spot", spot),
            ("Rate step", Some(step)),
            ("Window", Some(ms(analysis.window))),
            ("Scanner", scanner.as_ref().map(|path| path.display().to_string())),
            ("Scale", optics.map(|optics| format!("{} mm per pixel", optics.mm_per_px))),
            ("Rotation", optics.map(|optics| format!("{}°{mirrored}", optics.rotation_deg))),
            ("Region", region),
            ("Hot pixels removed", self.summary.hot_pixels.map(|count| count.to_string())),
            ("Noise filter", denoise.map(ms)),
            ("Model", model.as_ref().map(|path| path.display().to_string())),
        ];
        facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
