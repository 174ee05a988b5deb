//! Events as lines of text.

use meltpool_core::{Event, SensorSize};

use super::columns::{self, ColumnOrder, Number, Row, TimeUnit};
use super::decoder::{Decoded, Decoder, Layout};
use super::format::EventFormat;
use super::source::{Block, Framing, warn_cut};
use crate::error::{Fault, damaged, unsupported};
use crate::input::Log;
use crate::text::digits;
use crate::text::heading::Stated;

/// How many lines are looked at, for the header and again for the columns' content.
const SAMPLE: usize = 200;

#[derive(Clone)]
struct Text {
    /// A space stands for any run of white space.
    separator: u8,
    order: ColumnOrder,
    unit: TimeUnit,
    /// The mark that may group thousands, going by the separator, unless the first times deny it.
    grouping: Option<u8>,
    log: Log,
}

fn cells(line: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let blank = separator == b' ';
    let mut quoted = false;
    let divides = move |&byte: &u8| {
        quoted ^= byte == b'"';
        !quoted && (byte == separator || (blank && byte == b'\t'))
    };
    line.split(divides).filter(move |cell| !(blank && cell.is_empty())).map(|cell| {
        match cell.trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            cell => cell,
        }
    })
}

fn separator_of(line: &[u8]) -> u8 {
    let divides = |separator: &u8| cells(line, *separator).count() >= 4;
    [b';', b'\t', b'|', b','].into_iter().find(divides).unwrap_or(b' ')
}

fn number(cell: &[u8]) -> Option<Number> {
    if let Ok(whole) = str::from_utf8(cell).ok()?.parse() {
        Some(Number::Whole(whole))
    } else if let Ok(real) = fast_float2::parse(cell) {
        Some(Number::Real(real))
    } else if cell.contains(&b',') {
        let point = |&byte: &u8| if byte == b',' { b'.' } else { byte };
        fast_float2::parse(cell.iter().map(point).collect::<Vec<_>>()).ok().map(Number::Real)
    } else {
        let words = [&b"false"[..], b"true", b"off", b"on"];
        let word = words.iter().position(|word| cell.eq_ignore_ascii_case(word))?;
        Some(Number::Whole(word as i64 % 2))
    }
}

/// Whether it is like `1.250`, with `mark` for the point.
fn looks_grouped(cell: &[u8], mark: u8) -> bool {
    matches!(cell, [b'1'..=b'9', .., found, _, _, _] if *found == mark) && cell.len() <= 7
}

fn count_numbers(line: &[u8]) -> usize {
    cells(line, separator_of(line)).filter(|cell| number(cell).is_some()).count()
}

fn is_comment_or_blank(line: &[u8]) -> bool {
    match line.trim_ascii_start() {
        // A spreadsheet's `#DIV/0!` or `####` starts a damaged row, not a comment.
        [b'#', b'A'..=b'Z' | b'#', ..] => count_numbers(line) < 3,
        [b'#' | b'%', ..] => true,
        _ => line.iter().all(|byte| b" \t\r\n,;|\"".contains(byte)),
    }
}

fn row(line: &[u8], separator: u8, order: ColumnOrder) -> Result<Row, Fault> {
    let mut row = [None; 4];
    for (column, cell) in cells(line, separator).enumerate() {
        if let Some(role) = order.iter().position(|&wanted| wanted == column)
            && !cell.is_empty()
        {
            let quoted = || String::from_utf8_lossy(&cell[..cell.len().min(40)]);
            let Some(number) = number(cell) else { damaged!("{:?} is no number", quoted()) };
            row[role] = Some(number);
        }
    }
    match row {
        [Some(time), Some(x), Some(y), Some(polarity)] => Ok([time, x, y, polarity]),
        _ => damaged!("a value is missing; an event needs a time, x, y and a polarity"),
    }
}

/// The sensor's size from `%geometry:1280,720`, or from a line of just the two numbers.
fn stated_size(line: &str) -> Option<SensorSize> {
    let line = line.trim_start_matches(['%', '#', ' ']);
    let sides = line.strip_prefix("geometry").unwrap_or(line).trim_start_matches([':', ' ']);
    sides.trim().replace(' ', "x").parse().ok()
}

/// The layout, if `head` starts a table of events. It is the `whole` file, or ends anywhere.
pub(super) fn layout(head: &[u8], whole: bool, log: &Log) -> Option<Result<Layout, Fault>> {
    let mut start = if head.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let mut lines = head[start..].split_inclusive(|byte| b"\r\n".contains(byte));
    let mut sensor = None;
    let mut named = None;
    for line in lines.clone().take(SAMPLE) {
        if count_numbers(line) >= 4 && !is_comment_or_blank(line) {
            break;
        }
        start += lines.next()?.len();
        let text = String::from_utf8_lossy(line);
        let bare = text.trim_start_matches(['%', '#']).trim().as_bytes();
        let names: Vec<_> = cells(bare, separator_of(bare)).map(String::from_utf8_lossy).collect();
        if let Some(order @ [time, x, y, _]) = columns::named(&names) {
            // `x@1280` and `y@720`, as faery and we write them.
            let side = |column: usize| names[column].split_once('@')?.1.parse().ok();
            sensor = side(x).zip(side(y)).and_then(|(w, h)| SensorSize::new(w, h).ok()).or(sensor);
            let units = take_units(&mut lines, &mut start, time);
            named = Some((order, columns::stated_unit(&names[time], &units)));
            break;
        }
        sensor = sensor.or_else(|| stated_size(&text));
    }
    if !whole {
        lines.next_back();
    }
    let sample: Vec<_> = lines.filter(|line| !is_comment_or_blank(line)).take(SAMPLE).collect();
    let separator = sample.first().map_or(b',', |line| separator_of(line));
    let rows = |order| sample.iter().filter_map(move |line| row(line, separator, order).ok());
    let (order, unit) = match named {
        Some(named) => named,
        None if cells(sample.first()?.trim_ascii(), separator).count() != 4 => return None,
        None => (columns::unnamed(&rows([0, 1, 2, 3]).collect::<Vec<_>>())?, Stated::Nothing),
    };
    let times: Vec<_> = rows(order).map(|row| row[0]).collect();
    let mut written = sample.iter().filter_map(|line| cells(line, separator).nth(order[0]));
    let mark = if separator == b';' { b'.' } else { b',' };
    let grouping = written.all(|t| !t.contains(&mark) || looks_grouped(t, mark)).then_some(mark);
    let framing = Framing::Lines(1 + memchr::memchr_iter(b'\n', &head[..start]).count() as u64);
    Some(TimeUnit::choose(unit, &times, log).map(|unit| {
        let decoder = Box::new(Text { separator, order, unit, grouping, log: log.clone() });
        Layout { format: EventFormat::Csv, sensor, start, end: None, framing, decoder }
    }))
}

/// If the next of `lines` is a row of units, moves `start` past it and gives its cell in `column`.
fn take_units<'a>(
    lines: &mut (impl Iterator<Item = &'a [u8]> + Clone),
    start: &mut usize,
    column: usize,
) -> String {
    let next = lines.clone().enumerate().find(|(_, line)| !is_comment_or_blank(line));
    let Some((blanks, line)) = next.filter(|(_, line)| !line.iter().any(u8::is_ascii_digit)) else {
        return String::new();
    };
    *start += lines.take(blanks + 1).map(<[u8]>::len).sum::<usize>();
    String::from_utf8_lossy(cells(line, separator_of(line)).nth(column).unwrap_or_default()).into()
}

/// The digits at the start of `bytes`: their value and how many they are. Sixteen at most.
#[inline(always)]
fn leading_number(bytes: &[u8]) -> Option<(i64, usize)> {
    let eight = |bytes: &[u8]| {
        let values = digits::values(*bytes.first_chunk()?);
        let count = digits::others(values).trailing_zeros() / 8;
        Some((i64::from(digits::merge(values.unbounded_shl(64 - 8 * count))), count as usize))
    };
    match eight(bytes)? {
        (_, 0) => None,
        (high, 8) => {
            const TENS: [i64; 9] =
                [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
            eight(&bytes[8..]).map(|(low, count)| (high * TENS[count] + low, 8 + count))
        }
        short => Some(short),
    }
}

impl Text {
    /// The usual line: four plain whole numbers. Gives its event and its length.
    #[inline(always)]
    fn plain_line(&self, bytes: &[u8]) -> Option<(Event, usize)> {
        let mut values = [0; 4];
        let mut at = 0;
        for (column, value) in values.iter_mut().enumerate() {
            let (number, length) = leading_number(&bytes[at..])?;
            let next = *bytes.get(at + length)?;
            let is_ended =
                if column < 3 { next == self.separator } else { b"\r\n".contains(&next) };
            *value = is_ended.then_some(number)?;
            at += length + 1;
        }
        let cell = |role: usize| values.get(self.order[role]).map(|&value| Number::Whole(value));
        let event = self.unit.event([cell(0)?, cell(1)?, cell(2)?, cell(3)?])?;
        Some((event, at + usize::from(bytes.get(at) == Some(&b'\n'))))
    }

    fn any_line(&self, line: &[u8]) -> Result<Event, Fault> {
        if let Some(mark) = self.grouping
            && let Some(time) = cells(line, self.separator).nth(self.order[0])
            && looks_grouped(time, mark)
        {
            let mark = if mark == b'.' { "point" } else { "comma" };
            unsupported!(
                "the {mark} in its time may mark decimals or thousands; save it with commas between the cells, decimal points and no grouping"
            );
        }
        let row = row(line, self.separator, self.order)?;
        self.unit.event(row).ok_or_else(|| self.unit.fault(row))
    }
}

impl Decoder for Text {
    fn decode(&mut self, block: &Block, out: &mut Decoded) -> Result<(), Fault> {
        let mut rest = block.bytes();
        while !rest.is_empty() {
            if let Some((event, length)) = self.plain_line(rest) {
                out.push(event);
                rest = &rest[length..];
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', rest);
            let line = &rest[..end.unwrap_or(rest.len())];
            let unended = block.unfinished && end.is_none();
            // A time in the last column can lose digits and still be a number.
            let shrank = |event: Event| {
                self.order.iter().max() == Some(&self.order[0])
                    && out.events().last().is_some_and(|last| event.time < last.time)
            };
            match (!is_comment_or_blank(line)).then(|| self.any_line(line)) {
                None => {}
                Some(Ok(event)) if !(unended && shrank(event)) => out.push(event),
                Some(Err(fault)) if !unended => {
                    let before = &block.bytes()[..block.bytes().len() - rest.len()];
                    let number = block.place + memchr::memchr_iter(b'\n', before).count() as u64;
                    return Err(fault.within(format_args!("line {number}")));
                }
                Some(_) => warn_cut(&self.log),
            }
            rest = &rest[end.map_or(rest.len(), |end| end + 1)..];
        }
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(self.clone()))
    }
}
