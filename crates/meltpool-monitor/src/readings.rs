//! A monitor at work: each shot goes through the steps, and then to the judge.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use meltpool_core::{Celsius, Classifier, Frame, Intensity, Unit};

use crate::annotate::Annotating;
use crate::judge::{Judge, Setup};
use crate::watchdog::{OnSilence, Watchdog};
use crate::{
    Class, Columns, Error, Estimating, Fusing, Judgement, Measuring, Reading, Row, Shot, View,
};

/// What measures a shot. One camera with a classifier alone has nothing that does.
pub(crate) enum Steps {
    Thermal(Option<Measuring<Celsius>>),
    Visible(Option<Measuring<Intensity>>),
    Estimated(Box<Estimating>),
    Both(Box<Fusing>),
}

impl Steps {
    /// Takes the next of a recording's `shots` into `ahead`; several, if they are quicker together.
    fn look_ahead(
        &mut self,
        shots: &mut impl Iterator<Item = Result<Shot, Error>>,
        ahead: &mut VecDeque<Result<Shot, Error>>,
    ) {
        const MOST_PIXELS: usize = 1 << 21;
        const MOST_FRAMES: usize = 32;
        ahead.extend(shots.next());
        let Self::Estimated(estimating) = self else { return };
        let mut frames = Vec::new();
        while let Some(Ok(Shot { visible: Some(frame), .. })) = ahead.get(frames.len()) {
            frames.push(frame.clone());
            if frames.len() < MOST_FRAMES && frames.len() * frame.as_slice().len() < MOST_PIXELS {
                ahead.extend(shots.next());
            }
        }
        estimating.look_ahead(&frames);
    }

    fn measure(&mut self, shot: Shot, classifier: &mut FrameClassifier) -> Result<Reading, Error> {
        let class = match (classifier, &shot.visible, &shot.thermal, &*self) {
            (Some(classifier), Some(frame), ..) => Some(Class::of(frame, classifier)?),
            (Some(classifier), None, Some(frame), Self::Thermal(_)) => {
                Some(Class::of(&frame.clone().assume_unit(), classifier)?)
            }
            _ => None,
        };
        let mut reading = Reading::default();
        match self {
            Self::Thermal(measuring) => reading.thermal = view(shot.thermal, measuring)?,
            Self::Visible(measuring) => reading.visible = view(shot.visible, measuring)?,
            Self::Estimated(estimating) => {
                reading = shot.visible.map_or(Ok(reading), |frame| estimating.measure(frame))?;
            }
            Self::Both(fusing) => reading = fusing.measure(shot)?,
        }
        reading.class = class;
        Ok(reading)
    }
}

type FrameClassifier = Option<Box<dyn Classifier<Frame<Intensity>>>>;
type BoxedResults<T> = Box<dyn Iterator<Item = Result<T, Error>> + Send>;

/// Where the next reading comes from.
pub(crate) enum Source<S> {
    Shots { shots: S, steps: Box<Steps>, classifier: FrameClassifier },
    Measured(BoxedResults<Reading>),
    Ended,
}

/// A running [`Monitor`](crate::Monitor). It ends with its cameras, or after its first error, and
/// is `Send` if they are.
///
/// Each reading comes at once, with the alarms that can be known then. With hindsight some change:
/// the first frames get limits, and a pool that faded for good was no alarm. Those rows come from
/// [`final_rows`](Self::final_rows), and the verdict on them from [`finish`](Self::finish).
pub struct Readings<S> {
    source: Source<S>,
    annotating: Annotating,
    judge: Judge,
    watchdog: Option<Watchdog>,
    live: bool,
    /// The numbers of the rows so far.
    rows: Range<usize>,
}

/// [`Readings`] of any cameras, as one type.
pub type BoxedReadings = Readings<BoxedResults<Shot>>;

impl<S> Readings<S> {
    pub(crate) fn new(
        source: Source<S>,
        annotating: Annotating,
        judge: Judge,
        live: bool,
        first: usize,
    ) -> Self {
        Self { source, annotating, judge, watchdog: None, live, rows: first..first }
    }

    /// How the run is recorded and measured.
    pub fn setup(&self) -> &Setup {
        self.judge.setup()
    }

    /// The columns of its rows.
    pub fn columns(&self) -> &Columns {
        self.judge.columns()
    }

    /// Has `tell` called while the cameras give no frame.
    pub fn on_silence(&mut self, tell: OnSilence) {
        self.watchdog = Some(Watchdog::start(tell));
    }

    /// Takes the rows that have become final, in order: some thousands of rows after their
    /// readings, or at the run's end. Those that are not taken before the next reading are dropped.
    pub fn final_rows(&mut self) -> impl Iterator<Item = Row> {
        self.judge.final_rows()
    }

    /// Ends the run here, which makes the remaining rows final.
    pub fn stop(&mut self) {
        self.source = Source::Ended;
        self.judge.stop();
    }

    /// Ends the run here, and gives the verdict on its frames so far.
    pub fn finish(self) -> Judgement {
        let mut judgement = self.judge.finish();
        judgement.warnings.extend(self.annotating.warning());
        judgement
    }

    fn complete(&mut self, mut reading: Reading) -> Result<Reading, Error> {
        let frame = self.rows.end;
        self.annotating.annotate(&mut reading, frame)?;
        Row::fill(&mut reading, frame, self.judge.setup(), self.judge.columns());
        self.rows.end += 1;
        self.judge.judge(&mut reading)?;
        Ok(reading)
    }
}

fn view<U: Unit>(
    frame: Option<Frame<U>>,
    measuring: &mut Option<Measuring<U>>,
) -> Result<Option<View<U>>, Error> {
    match (frame, measuring) {
        (Some(frame), Some(measuring)) => measuring.measure(frame).map(Some),
        (frame, _) => Ok(frame.map(View::from)),
    }
}

impl<S: Iterator<Item = Result<Shot, Error>> + Send + 'static> Readings<S> {
    /// The same run, for cameras that are chosen at run time.
    pub fn boxed(self) -> BoxedReadings {
        let Self { source, annotating, judge, watchdog, live, rows } = self;
        let source = match source {
            Source::Shots { shots, steps, classifier } => {
                Source::Shots { shots: Box::new(shots) as _, steps, classifier }
            }
            Source::Measured(readings) => Source::Measured(readings),
            Source::Ended => Source::Ended,
        };
        Readings { source, annotating, judge, watchdog, live, rows }
    }

    /// Lets `wrap` drive the reading and measuring of frames, such as on another thread. It gets
    /// readings with their pools but no rows yet, and must give the same. Judging stays here.
    ///
    /// This is for recordings: a live camera's stalls are no longer seen.
    #[must_use]
    pub fn measuring_through<I>(mut self, wrap: impl FnOnce(BoxedResults<Reading>) -> I) -> Self
    where
        I: Iterator<Item = Result<Reading, Error>> + Send + 'static,
    {
        let measured = match self.source {
            Source::Shots { mut shots, mut steps, mut classifier } => {
                let mut ahead = VecDeque::new();
                Box::new(std::iter::from_fn(move || {
                    if ahead.is_empty() {
                        steps.look_ahead(&mut shots, &mut ahead);
                    }
                    let shot = ahead.pop_front()?;
                    Some(shot.and_then(|shot| steps.measure(shot, &mut classifier)))
                }))
            }
            Source::Measured(readings) => readings,
            Source::Ended => return self,
        };
        self.source = Source::Measured(Box::new(wrap(measured)));
        self
    }

    /// Leaves the frames before the row of that `number` unmeasured, unless they are being measured
    /// [elsewhere](Self::measuring_through). They get no rows.
    pub fn skip_to(&mut self, number: usize) {
        if let Source::Shots { shots, .. } = &mut self.source
            && number > self.rows.end
        {
            shots.nth(number - self.rows.end - 1);
            self.rows.end = number;
        }
    }

    /// The frames that are still to come, cleaned and paired, with nothing measured. There are none
    /// after [`measuring_through`](Self::measuring_through).
    pub fn into_shots(self) -> impl Iterator<Item = Result<Shot, Error>> {
        let Source::Shots { shots, .. } = self.source else { return None.into_iter().flatten() };
        Some(shots).into_iter().flatten()
    }
}

impl<S: Iterator<Item = Result<Shot, Error>>> Iterator for Readings<S> {
    type Item = Result<Reading, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let measured = match &mut self.source {
            Source::Shots { shots, steps, classifier } => {
                // A camera may take its time to deliver the first frame.
                let asked = (self.live && !self.rows.is_empty()).then(Instant::now);
                let patience = asked.map_or(f64::INFINITY, |_| self.judge.patience());
                let shot = match &self.watchdog {
                    Some(watchdog) => watchdog.over(patience, || shots.next()),
                    None => shots.next(),
                };
                if let Some(asked) = asked {
                    self.judge.waited(asked.elapsed());
                }
                shot.map(|shot| steps.measure(shot?, classifier))
            }
            Source::Measured(readings) => readings.next(),
            Source::Ended => None,
        };
        let reading = measured.map(|reading| self.complete(reading?));
        if !matches!(reading, Some(Ok(_))) {
            self.stop();
        }
        reading
    }
}
