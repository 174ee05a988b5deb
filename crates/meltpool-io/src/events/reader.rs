//! Streams a recording's events, on one thread or several.

use std::fs::File;
use std::io::{Cursor, Read};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;

use meltpool_core::{Event, EventBatch, SensorSize, Trigger, Warnings};
use serde::{Deserialize, Serialize};

use super::decoder::{Decoded, Decoder, Problem};
use super::detect::{self, Format};
use super::source::{Block, Source};
use crate::Error;

/// How to read events. The defaults suit any file with a header.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The format, for a stream without a header.
    pub format: Option<Format>,
    /// The sensor's size, in place of the header's.
    pub sensor: Option<SensorSize>,
    /// Start a RAW file's events and triggers near time zero, exactly as Metavision does.
    pub shift_time: bool,
    /// How many bytes to read at once, up to 16 MiB. The default keeps a batch in the cache.
    pub chunk_bytes: usize,
    /// Threads for [`EventReader::fold_batches`]. By default one for a small file, and up to four.
    pub threads: Option<NonZero<usize>>,
    /// Decode as on a processor without AVX-512. The events are the same.
    pub portable: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            format: None,
            sensor: None,
            shift_time: false,
            chunk_bytes: 1 << 16,
            threads: None,
            portable: false,
        }
    }
}

/// Opens a file of events, in any format.
pub fn open(path: impl AsRef<Path>) -> Result<EventReader, Error> {
    open_with(path, &ReadOptions::default())
}

/// Opens a file of events, with options.
pub fn open_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<EventReader, Error> {
    let path = path.as_ref();
    let file = File::open(path).map_err(Error::at(path))?;
    let length = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
    Ok(EventReader { length, ..EventReader::new(file, path, options)? })
}

/// Opens a file of events, and gives the sensor's size, for work that needs one.
///
/// If neither the file nor the options state it, the file is read once more to find how far its
/// events reach, and a warning says so.
pub fn open_sized(
    path: impl AsRef<Path>,
    options: &ReadOptions,
) -> Result<(EventReader, SensorSize), Error> {
    let path = path.as_ref();
    let reader = open_with(path, options)?;
    if let Some(sensor) = reader.sensor() {
        return Ok((reader, sensor));
    }
    let extent = if reader.length.is_some() { reader.summary()?.extent } else { None };
    let size = extent.ok_or_else(|| "it does not state the sensor's size; give it".to_owned());
    let size = size.and_then(|[width, height]| {
        SensorSize::new(width, height).map_err(|_| {
            format!("its events span {width}x{height} pixels, past any sensor; give the true size")
        })
    });
    let sensor = size.map_err(|problem| Error::Content { path: path.into(), problem })?;
    let reader = open_with(path, &ReadOptions { sensor: Some(sensor), ..options.clone() })?;
    reader.warnings().push(format!(
        "{} does not state the sensor's size; {sensor}, as far as its events reach, is used",
        path.display()
    ));
    Ok((reader, sensor))
}

/// A stretch of a recording, borrowed from its reader.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// In the order recorded.
    pub events: &'a [Event],
    /// In the order recorded.
    pub triggers: &'a [Trigger],
    /// Rises from each batch to the next in the file.
    pub index: u64,
    /// How much of the file is read, for showing progress.
    pub bytes_read: u64,
}

/// A stream of events and triggers.
///
/// As an iterator it gives owned batches; [`read`](Self::read) saves that copy. Events off the
/// sensor are left out, with a warning. An error ends the stream.
pub struct EventReader {
    source: Source,
    decoder: Box<dyn Decoder>,
    worker: Worker,
    about: About,
    length: Option<u64>,
    threads: Option<NonZero<usize>>,
}

struct About {
    path: PathBuf,
    format: Format,
    sensor: Option<SensorSize>,
    warnings: Warnings,
    stray: Once,
}

/// One thread's buffers.
#[derive(Default)]
struct Worker {
    block: Block,
    decoded: Decoded,
}

impl About {
    fn confine(&self, decoded: &mut Decoded) {
        if let Some(sensor) = self.sensor
            && let Some(Event { x, y, .. }) = decoded.confine(sensor)
        {
            let name = self.path.display();
            self.stray.call_once(|| {
                self.warnings.push(format!(
                    "{name}: events off the {sensor} sensor, such as at ({x}, {y}), are left out; \
                     if the sensor is larger, give its size"
                ));
            });
        }
    }

    fn error(&self, fault: Problem) -> Error {
        Error::Content { path: self.path.clone(), problem: fault }
    }
}

impl EventReader {
    /// Reads from any stream, such as a camera's pipe. `name` stands for it in messages.
    pub fn new(
        mut input: impl Read + Send + 'static,
        name: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let (path, warnings) = (name.as_ref(), Warnings::default());
        let name = path.display().to_string();
        let head = detect::read_head(&mut input).map_err(Error::at(path))?;
        let unknown = match head.len() {
            0 => "the file is empty",
            _ => {
                "no events are found in it; give a RAW, DAT or AEDAT4 file with its header, \
                 or UTF-8 text or a C-ordered NPY array with the columns t, x, y and p"
            }
        };
        let layout = detect::layout(&head, options, &name, &warnings)
            .unwrap_or_else(|| Err(unknown.into()))
            .map_err(|problem| Error::Content { path: path.into(), problem })?;
        let mut head = Cursor::new(head);
        head.set_position(layout.start as u64);
        let source = Source {
            input: Box::new(head.chain(input)),
            framing: layout.framing,
            offset: layout.start as u64,
            end: layout.end,
            chunk: options.chunk_bytes.clamp(1, 1 << 24),
            carried: Vec::new(),
            finished: false,
            blocks: 0,
            name,
            warnings: warnings.clone(),
        };
        let (format, sensor) = (layout.format, options.sensor.or(layout.sensor));
        Ok(Self {
            source,
            decoder: layout.decoder,
            worker: Worker::default(),
            about: About { path: path.into(), format, sensor, warnings, stray: Once::new() },
            length: None,
            threads: options.threads,
        })
    }

    /// How the events are stored.
    pub fn format(&self) -> Format {
        self.about.format
    }

    /// The sensor's size, if the file or the options state it.
    pub fn sensor(&self) -> Option<SensorSize> {
        self.about.sensor
    }

    /// The list of warnings, which grows as the stream is read.
    pub fn warnings(&self) -> Warnings {
        self.about.warnings.clone()
    }

    /// The next batch that is not empty, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Batch<'_>>, Error> {
        let Worker { block, decoded } = &mut self.worker;
        decoded.clear();
        while decoded.events().is_empty() && decoded.triggers.is_empty() {
            let more = self.source.next(block).and_then(|more| {
                if more { self.decoder.decode(block, decoded).map(|()| true) } else { Ok(false) }
            });
            if !more
                .inspect_err(|_| self.source.finished = true)
                .map_err(|f| self.about.error(f))?
            {
                return Ok(None);
            }
            self.about.confine(decoded);
        }
        let (index, bytes_read) = (self.source.blocks, self.source.offset);
        Ok(Some(Batch { events: decoded.events(), triggers: &decoded.triggers, index, bytes_read }))
    }

    /// Gives every batch to `add`, on several threads and in no fixed order, for work such as
    /// counting. Each thread adds to a total of its own, made by `start`; all are returned.
    pub fn fold_batches<T: Send>(
        self,
        start: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, Batch<'_>) + Sync,
    ) -> Result<Vec<T>, Error> {
        let threads = match (self.threads, self.length) {
            (Some(threads), _) => threads.get().min(64),
            (None, Some(0x10_0000..)) => {
                thread::available_parallelism().map_or(1, |n| n.get().min(4))
            }
            (None, _) => 1,
        };
        let forks: Vec<_> = (0..threads).map(|_| self.decoder.fork()).collect();
        let (source, decoder, about) =
            (Mutex::new(self.source), Mutex::new(self.decoder), self.about);
        // Each thread takes a block through every step, so the data stays in its own cache.
        let work = |mut fork: Option<Box<dyn Decoder>>| -> Result<T, (u64, Problem)> {
            let (mut total, Worker { mut block, mut decoded }) = (start(), Worker::default());
            loop {
                let mut reading = lock(&source);
                let more = reading.next(&mut block).inspect_err(|_| reading.finished = true);
                let (index, bytes_read) = (reading.blocks, reading.offset);
                if !more.map_err(|fault| (index, fault))? {
                    return Ok(total);
                }
                // Taking the decoder before letting go of the source keeps the blocks in order.
                let mut shared = fork.is_none().then(|| lock(&decoder));
                drop(reading);
                decoded.clear();
                let decoder = shared.as_deref_mut().or(fork.as_mut()).expect("one of the two");
                let result = decoder.decode(&block, &mut decoded);
                drop(shared);
                result.inspect_err(|_| lock(&source).finished = true).map_err(|f| (index, f))?;
                about.confine(&mut decoded);
                let (events, triggers) = (decoded.events(), &decoded.triggers[..]);
                add(&mut total, Batch { events, triggers, index, bytes_read });
            }
        };
        let mut results: Vec<_> = thread::scope(|scope| {
            let (mut forks, work) = (forks.into_iter(), &work);
            let own = forks.next().flatten();
            let others: Vec<_> = forks.map(|fork| scope.spawn(move || work(fork))).collect();
            let joined = others.into_iter().map(|thread| thread.join());
            let joined = joined.map(|end| end.unwrap_or_else(|p| std::panic::resume_unwind(p)));
            std::iter::once(work(own)).chain(joined).collect()
        });
        // The fault reported is the first in the file, whichever thread met it.
        results.sort_by_key(|result| result.as_ref().err().map(|&(place, _)| place));
        results.into_iter().map(|result| result.map_err(|(_, fault)| about.error(fault))).collect()
    }
}

/// A step takes a few microseconds, less than it takes to fall asleep and wake up.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    for _ in 0..4000 {
        if let Ok(guard) = mutex.try_lock() {
            return guard;
        }
        std::hint::spin_loop();
    }
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Iterator for EventReader {
    type Item = Result<EventBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let own = |batch: Batch<'_>| EventBatch {
            events: batch.events.to_vec(),
            triggers: batch.triggers.to_vec(),
        };
        self.read().map(|batch| batch.map(own)).transpose()
    }
}
