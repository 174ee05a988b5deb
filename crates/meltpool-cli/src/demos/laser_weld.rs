//! One simulated laser weld of each scenario, measured and set beside the truth.

use std::path::Path;

use anyhow::{Context, Result};
use meltpool::events::{
    Activity, Analyser, AnalysisSettings, DecisionTree, Density, Findings, RateSample,
    SeamProjection, VerdictSpan, WeldVerdict, Workpiece,
};
use meltpool::io::OutputFolder;
use meltpool::io::events::EventWriter;
use meltpool::models::SIMULATED;
use meltpool::recipes::events::{self, LabelledWelds};
use meltpool::sim::laser_weld::{Configuration, LaserWeld, Scenario, TrackingScore};
use meltpool::view::{Gallery, Palette, Picture, Plot, Report, Source, Table, Tone};
use meltpool::{Classifier, Time};

use crate::console;

struct Case {
    weld: LaserWeld,
    workpiece: Workpiece,
    found: Findings,
    whole: Activity,
}

impl Case {
    fn new(scenario: Scenario, seed: u64) -> Result<Self> {
        let weld = LaserWeld::simulate(scenario, Configuration::Standard, seed);
        let settings = AnalysisSettings { spot: Some(weld.keyhole()), ..Default::default() };
        let mut analyser = Analyser::new(weld.sensor, &settings)?;
        let mut found = Findings::default();
        analyser.push(&weld.events, &mut found)?;
        let whole = analyser.finish(&mut found)?;
        Ok(Self { workpiece: weld.workpiece(), weld, found, whole })
    }

    fn name(&self) -> &'static str {
        self.weld.scenario.name()
    }

    /// Since the laser started.
    fn millis(&self, time: Time) -> f64 {
        (time - self.weld.triggers[0].time).secs() * 1e3
    }

    fn row(&self, tree: &DecisionTree) -> Result<[String; 6]> {
        let span = |[from, to]: [f64; 2]| format!("{from:.0}–{to:.0}");
        let list =
            |places: Vec<String>| if places.is_empty() { "–".into() } else { places.join(", ") };
        let path = self.workpiece.path();
        let faults = self.weld.faults.iter().filter_map(|f| path.distances(f.start, f.end));
        let stretches = WeldVerdict::of(&self.found.windows, Some(path)).stretches;
        let found =
            |one: &VerdictSpan| Some(format!("{} {}", one.verdict.name(), span(one.seam_mm?)));
        let mut score = TrackingScore::default();
        score.add(&self.weld, &self.found.spatters);
        Ok([
            self.name().into(),
            Scenario::ALL[tree.probabilities(&self.whole)?.best()].name().into(),
            score.in_view.to_string(),
            self.whole.spatters.to_string(),
            list(faults.map(span).collect()),
            list(stretches.iter().filter_map(found).collect()),
        ])
    }

    fn tracks(&self) -> Picture {
        let mut density = Density::new(self.weld.sensor);
        density.add(&self.weld.events);
        let binary = Picture::new(self.name(), density.binary().mapv(f32::from).view());
        let spatters = self.found.spatters.iter();
        spatters.fold(binary, |picture, one| picture.track("spatter track", [one.from, one.to]))
    }

    fn seam(&self) -> Picture {
        let mut seam = SeamProjection::new(self.weld.sensor, self.workpiece.clone());
        seam.add(&self.weld.events);
        let times = seam.last(|time| time.map_or(f32::NAN, |time| self.millis(time) as f32));
        Picture::new(self.name(), times.view()).mm_per_px(seam.mm_per_cell())
    }

    fn rates(&self) -> Plot {
        let line = |count: fn(&RateSample) -> Option<u64>| {
            let rates = self.found.rates.iter();
            rates.filter_map(move |rate| Some((self.millis(rate.start), count(rate)? as f64)))
        };
        let faults = self.weld.faults.iter().map(|f| [f.start, f.end].map(|t| self.millis(t)));
        Plot::new(self.name(), "time, ms", "events per ms")
            .line("inner", line(|rate| rate.counts.inner))
            .line("outer", line(|rate| rate.counts.outer()))
            .alarms("true fault", faults)
            .half()
    }
}

/// Writes `report.html` into `out`, with a recording and its scanner log to try `events` on.
pub(crate) fn run(seed: u64, out: &Path) -> Result<()> {
    let mut folder = OutputFolder::open(out, &[])?;
    // Five welds are too few for a score. The far seed keeps these apart from the model's own.
    let more = LabelledWelds::Simulated { count: 50, seed: seed ^ 1 << 32 };
    let scores = events::score(SIMULATED.as_ref(), &more, &mut console::progress_bar())?;
    let tree = scores.tree.as_ref().context("the bundled model is trees")?;
    let cases = Scenario::ALL.into_iter().map(|scenario| Case::new(scenario, seed));
    let cases = cases.collect::<Result<Vec<_>>>()?;
    let rows = cases.iter().map(|case| case.row(tree)).collect::<Result<Vec<_>>>()?;
    let mut score = TrackingScore::default();
    cases.iter().for_each(|case| score.add(&case.weld, &case.found.spatters));

    let classes = &scores.welds;
    let count = |truth: usize, guess: usize| classes.rows()[truth][guess];
    let right: usize = (0..classes.classes()).map(|class| count(class, class)).sum();
    let headline = format!("{right} of {} simulated welds are classed rightly", classes.total());

    let caveat =
        "The classes overlap on purpose. Accuracy on simulated welds says nothing of real ones.";
    let headings =
        ["truth", "classed as", "true spatters", "tracks", "true fault, mm", "found, mm"];
    let baseline = format!("against {} without the scanner", score.speed_right_without_scanner);
    let tracks = Gallery::new("Pixels that had an event", "", Palette::Grey).columns(3);
    let seams = Gallery::new("Along the scanner path", "time of the last event, ms", Palette::Heat)
        .columns(3);
    let speeds = Plot::new("Spatter speed over the workpiece", "true, m/s", "measured, m/s");
    let mut report = Report::new("Laser welds under an event camera", Source::Simulated);
    report
        .verdict(Tone::Neutral, &headline, caveat)
        .highlight("Spatters tracked", score.tracked, format!("of {}", score.in_view))
        .highlight("With speed within 10 %", score.speed_right, baseline)
        .highlight("Spurious tracks", score.spurious, "")
        .figure(Table::confusion("Classes", tree.labels(), count))
        .figure(Table::new("One more weld of each kind", headings).rows(rows))
        .section("Projections")
        .figure(tracks.pictures(cases.iter().map(Case::tracks)))
        .figure(seams.pictures(cases.iter().map(Case::seam)))
        .section("Event rates");
    for case in &cases {
        report.figure(case.rates());
    }
    report.figure(speeds.scatter("one spatter", &score.speeds).diagonal("exact"));
    report.section("The tree's rules").preformatted(tree);
    folder.save("report.html", report.to_html())?;
    save(&cases[Scenario::Oil as usize].weld, &mut folder)?;
    folder.finish()?;

    console::print(format_args!("{headline}. {score}"))?;
    let out = out.display();
    console::note(format_args!(
        "wrote {out}/report.html. To measure its weld with oil as you would your own:\n  \
         meltpool events {out}/weld.raw --spot 640,360 --scanner {out}/scanner.csv --scale 0.02 \
         --out {out}/weld"
    ));
    Ok(())
}

fn save(weld: &LaserWeld, folder: &mut OutputFolder) -> Result<()> {
    let mut recording = EventWriter::create(folder.begin("weld.raw")?, Some(weld.sensor), &[])?;
    recording.write(&weld.events, &weld.triggers)?;
    recording.finish()?;
    let mut log = csv::Writer::from_writer(folder.create("scanner.csv")?);
    log.write_record(["time_s", "x_mm", "y_mm"])?;
    for sample in &weld.path {
        let values = [sample.time.secs(), sample.position.x, sample.position.y];
        log.write_record(values.map(|value| format!("{value:.5}")))?;
    }
    Ok(log.flush()?)
}
