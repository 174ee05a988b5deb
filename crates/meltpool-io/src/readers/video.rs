//! Video, through the installed `ffmpeg`, at its own bit depth and with each frame's own time.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};

use meltpool_core::{Frame, FrameRate, Intensity, Span, Time};

use super::flat::Layout;
use super::raw::Stream;
use super::{Opened, Source};
use crate::error::{Fault, refuse};
use crate::ffmpeg::{Process, command, file_url};
use crate::input::Log;
use crate::sample::Order;
use crate::{Format, Info, Sample};

/// Set to read the one local file, whatever that refers to.
fn reading(program: &str, path: &Path) -> Command {
    let mut command = command(program);
    command.args(["-protocol_whitelist", "file"]);
    command.args((program == "ffmpeg").then_some("-noautorotate"));
    command.arg("-i").arg(file_url(path)).stdout(Stdio::piped());
    command
}

fn start(command: &mut Command) -> Result<(Process, ChildStdout), Fault> {
    let mut process = Process::start(command)?;
    let output = process.child.stdout.take().expect("`reading` asks for a pipe");
    Ok((process, output))
}

/// What `ffprobe` finds without decoding.
struct Probe {
    stream: HashMap<String, String>,
    /// One for each frame, in order of display, in the stream's time base.
    ticks: Vec<Option<i64>>,
}

impl Probe {
    fn run(log: &Log) -> Result<Self, Fault> {
        let entries = "stream=width,height,pix_fmt,codec_name,avg_frame_rate,time_base,nb_frames:packet=pts,flags";
        let arguments = ["-select_streams", "V:0", "-show_entries", entries, "-of", "default=nw=1"];
        let (mut process, output) = start(reading("ffprobe", &log.path).args(arguments))?;
        let mut probe = Self { stream: HashMap::new(), ticks: Vec::new() };
        for line in BufReader::new(output).lines() {
            match line?.split_once('=') {
                Some(("pts", tick)) => probe.ticks.push(tick.parse().ok()),
                // An edit list has cut this frame out.
                Some(("flags", flags)) if flags.contains('D') => drop(probe.ticks.pop()),
                Some((name, value)) => drop(probe.stream.insert(name.into(), value.into())),
                None => {}
            }
        }
        process.finish().map_err(|fault| fault.within("the video is cut short or damaged"))?;
        probe.ticks.sort_unstable();
        Ok(probe)
    }

    fn text(&self, name: &str) -> &str {
        self.stream.get(name).map_or("", String::as_str)
    }

    fn ratio(&self, name: &str) -> Option<f64> {
        let (above, below) = self.text(name).split_once('/')?;
        Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?)
    }

    /// From the first frame, if every frame has one.
    fn times(&self) -> Option<Vec<Time>> {
        let (first, base) = ((*self.ticks.first()?)?, self.ratio("time_base")?);
        self.ticks
            .iter()
            .map(|&tick| Some(Time::from_secs(tick?.saturating_sub(first) as f64 * base)))
            .collect()
    }
}

/// The bits of one component, from a name such as `yuv420p10le`, `p010le` or `rgb48be`.
fn depth(layout: &str) -> u32 {
    let Some(stem) = layout.strip_suffix("le").or(layout.strip_suffix("be")) else { return 8 };
    match stem[stem.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse::<u32>() {
        Ok(444 | 555 | 565) => 8,
        Ok(number) if [9, 10, 12, 14].contains(&(number % 100)) => number % 100,
        _ => 16,
    }
}

pub(super) fn open(log: &Log) -> Result<Opened, Fault> {
    let probe = Probe::run(log)?;
    let (Ok(width), Ok(height), 1..) =
        (probe.text("width").parse(), probe.text("height").parse(), probe.ticks.len())
    else {
        refuse!("it holds no video frames");
    };
    let stored = probe.text("pix_fmt");
    let colour =
        ["rgb", "bgr", "gbr", "pal", "bayer", "mono"].iter().any(|family| stored.contains(family));
    let bits = if colour && depth(stored) > 8 { 16 } else { depth(stored) };
    let mut info =
        Info::new(Format::Video, width, height, if bits > 8 { Sample::U16 } else { Sample::U8 })?;
    info.frames = Some(probe.ticks.len());
    info.range = Span::new(0.0, ((1 << bits) - 1) as f32).ok();
    info.note("codec", probe.text("codec_name"));
    info.note("pixel_format", stored);
    let times = probe.times().unwrap_or_default();
    info.set_duration(times.last().copied().unwrap_or_default());
    // Containers round their stamps, so the stated rate is the better one unless frames are missing.
    let stated = probe.ratio("avg_frame_rate").and_then(|rate| FrameRate::new(rate).ok());
    let agrees = |rate: &FrameRate| {
        times.last().is_none_or(|&last| {
            (rate.time_of(times.len() - 1) - last).secs().abs() * rate.per_second() < 0.5
        })
    };
    info.rate = stated.filter(agrees).or(info.rate);

    // The stored luma plane is taken as it is: a conversion to grey would stretch its range.
    let (plane, wanted) = match (colour, bits) {
        (true, 8) => ("", "rgb24".into()),
        (true, _) => ("", "rgb48le".into()),
        (false, 8) => ("extractplanes=y,", "gray".into()),
        (false, _) => ("extractplanes=y,", format!("gray{bits}le")),
    };
    let mut command = reading("ffmpeg", &log.path);
    // Renumbering the frames to one a second keeps every version from repeating or dropping any.
    command.args(["-map", "0:V:0", "-vf", &format!("{plane}settb=1,setpts=N"), "-r", "1"]);
    command.args(["-pix_fmt", &wanted, "-f", "rawvideo", "pipe:1"]);
    let layout = Layout::plain(&info, Order::Little, if colour { 3 } else { 1 });
    let (process, output) = start(&mut command)?;
    let listed = probe.text("nb_frames").parse().unwrap_or(0_usize);
    let video = Video {
        process,
        stream: Stream::new(output, layout),
        frames: probe.ticks.len(),
        listed,
        times,
        log: log.clone(),
    };
    Ok(Opened::new(info, video))
}

struct Video {
    process: Process,
    stream: Stream<ChildStdout>,
    frames: usize,
    /// How many frames the container's header promises, if it does.
    listed: usize,
    times: Vec<Time>,
    log: Log,
}

impl Source for Video {
    fn frame(&mut self, index: usize) -> Result<Option<Frame<Intensity>>, Fault> {
        let mut frame = self.stream.frame(index)?;
        if frame.is_none() || index + 1 == self.frames {
            self.stream.frame(usize::MAX)?;
            let (decoded, promised) = (self.stream.arrived, self.frames.max(self.listed));
            match self.process.finish()? {
                _ if decoded == 0 => refuse!("ffmpeg could decode none of its frames"),
                Some(complaint) => self.log.warn(format_args!(
                    "it is cut short or damaged, and {decoded} frames of {promised} were decoded: {complaint}"
                )),
                None if decoded != self.frames => self.log.warn(format_args!("it lists {} frames, but {decoded} were decoded", self.frames)),
                None => {}
            }
        }
        frame.iter_mut().for_each(|frame| frame.time = self.times.get(index).copied());
        Ok(frame)
    }
}
