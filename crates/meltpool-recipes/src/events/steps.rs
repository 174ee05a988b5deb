//! A projection for each step of the event rate, stacked in one NumPy file of each kind.

use meltpool_core::{Event, Frame, Intensity, SensorSize, Time};
use meltpool_events::{Sampler, TimeSorter, Window};
use meltpool_io::{CreateOptions, OutputFolder, SampleType, Writer, create_with};

use super::project::Images;
use super::{Job, Projection};
use crate::Error;

pub(super) struct Steps {
    sorter: TimeSorter,
    sampler: Sampler,
    stacks: Stacks,
}

struct Stacks {
    sensor: SensorSize,
    projections: Vec<Projection>,
    writers: Vec<Writer>,
    written: usize,
}

impl Steps {
    /// `None` if the job asks for none.
    pub(super) fn create(
        job: &Job,
        sensor: SensorSize,
        out: &mut OutputFolder,
    ) -> Result<Option<Self>, Error> {
        let projections = Projection::among(&job.per_step);
        if projections.is_empty() {
            return Ok(None);
        }
        let create = |&projection: &Projection| {
            let sample =
                if projection == Projection::Binary { SampleType::U8 } else { SampleType::F32 };
            let options = CreateOptions { sample, ..CreateOptions::default() };
            Ok(create_with(out.begin(&format!("{projection}_steps.npy"))?, &[], &options)?)
        };
        let writers = projections.iter().map(create).collect::<Result<_, Error>>()?;
        Ok(Some(Self {
            sorter: TimeSorter::default(),
            sampler: Sampler::new(job.sampling)?,
            stacks: Stacks { sensor, projections, writers, written: 0 },
        }))
    }

    pub(super) fn push(&mut self, events: &[Event]) -> Result<(), Error> {
        self.stacks.sample(&mut self.sampler, self.sorter.push(events)?)
    }

    /// Without events there are no steps, and no files.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.stacks.sample(&mut self.sampler, self.sorter.rest())?;
        self.sampler.rest().map_or(Ok(()), |rest| self.stacks.write(rest))?;
        if self.stacks.written > 0 {
            self.stacks.writers.into_iter().try_for_each(|writer| writer.finish().map(drop))?;
        }
        Ok(())
    }
}

impl Stacks {
    fn sample(&mut self, sampler: &mut Sampler, events: &[Event]) -> Result<(), Error> {
        let mut outcome = Ok(());
        sampler.push(events, |step| {
            if outcome.is_ok() {
                outcome = self.write(step);
            }
        })?;
        outcome
    }

    fn write(&mut self, step: Window<'_>) -> Result<(), Error> {
        let mut images = Images::new(self.sensor, &self.projections);
        images.add(step.events);
        // An `f32` has too few digits for the camera's own clock.
        let since_start =
            |time: Option<Time>| time.map_or(f32::NAN, |t| (t - step.start).secs() as f32);
        for (&projection, writer) in self.projections.iter().zip(&mut self.writers) {
            writer.write(&Frame::<Intensity>::new(images.levels(projection, since_start)))?;
        }
        self.written += 1;
        Ok(())
    }
}
