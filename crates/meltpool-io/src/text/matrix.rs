//! One frame as a matrix of numbers, under whatever header its software wrote.

use super::cells::{cells, lines};
use super::grid::{Grid, Line};
use super::labels::{is_doubled, join_halves, pixel_columns};
use super::{decode, shown};
use crate::error::{Fault, refuse};
use crate::info::frame_of;
use crate::input::Log;
use crate::readers::Opened;
use crate::{Format, Info, OpenOptions, Sample};

const MOST_LINES: usize = 1 << 18;

pub(crate) fn open(bytes: &[u8], options: &OpenOptions, log: &Log) -> Result<Opened, Fault> {
    if memchr::memchr_iter(b'\n', bytes).count() > MOST_LINES {
        refuse!("it has over {MOST_LINES} lines, too many for the rows of one frame");
    }
    let text = decode(bytes);
    let lines = lines(&text);
    let mut grid = Grid::find(&lines, options.decimal)?;
    if let Some((line, text)) = grid
        .titles
        .last()
        .filter(|title| options.labels.is_none() && names_quantities(title.1, &grid))
    {
        refuse!(
            "line {line}, `{}`, names its columns, so it is a table and not a frame; give --labels none to read it as one",
            shown(text)
        );
    }
    let size_line = take_size_line(&mut grid);
    if is_doubled(&grid, options.decimal)? {
        join_halves(&mut grid);
        if options.decimal.is_none() {
            log.warn("its commas are both separator and decimal mark, so each pair of columns is read as one");
        }
    }
    check_lengths(&grid)?;
    let columns = pixel_columns(&mut grid, options.labels, log)?;
    let mut info = Info::new(Format::Text, columns.len(), grid.rows.len(), Sample::F32)?;

    let setting = |names: &[&str]| setting(grid.titles, names);
    if let Some(words) = setting(&["tempunit", "units", "unit", "temperatureunit"]) {
        info.set_unit(words);
    }
    info.emissivity = setting(&["emissivity"])
        .and_then(|value| grid.decimal.parse(value))
        .map(|value| value as f32);
    let length = |name| setting(&[name])?.parse::<usize>().ok();
    let claimed = size_line.or_else(|| length("imagewidth").zip(length("imageheight")));
    if let Some((width, height)) = claimed.filter(|&size| size != (info.width, info.height)) {
        log.warn(format_args!(
            "its header says {width}×{height} pixels, but it holds {}×{}; it was cropped or cut short",
            info.width, info.height
        ));
    }
    if let Some((line, text)) = grid.footer.first() {
        log.warn(format_args!("the text from line {line} on, `{}`, is not read", shown(text)));
    }

    let mut values = Vec::with_capacity(info.pixels());
    for row in &grid.rows {
        values.extend_from_slice(&row.values[columns.clone()]);
    }
    let frame = frame_of(info.dim(), values)?;
    Ok(Opened::new(info, Some(frame)))
}

/// Drops a first row too short to be pixels. Optris gives the width and height there.
fn take_size_line(grid: &mut Grid) -> Option<(usize, usize)> {
    let (width, first) = (grid.width(), &grid.rows[0]);
    let padded = first.values.len() >= width;
    if first.filled > 2 || width <= if padded { 4 } else { 2 } {
        return None;
    }
    match grid.rows.remove(0).values[..] {
        [width, height, ..] if width >= 1.0 && height >= 1.0 => {
            Some((width as usize, height as usize))
        }
        _ => None,
    }
}

/// Every row must reach as far as the longest, if only with empty cells.
fn check_lengths(grid: &Grid) -> Result<(), Fault> {
    let width = grid.width();
    // Where every row ends in a separator, the empty cell after it is no pixel.
    let closed = grid.rows.iter().all(|row| row.values.len() > row.filled);
    let short = grid.rows.iter().find(|row| row.values.len() < width + usize::from(closed));
    let Some((short, long)) = short.zip(grid.rows.iter().find(|row| row.filled == width)) else {
        return Ok(());
    };
    let hint = if grid.separator == b',' { ", or has commas as decimal marks too" } else { "" };
    refuse!(
        "line {} has {} values, but line {} has {width}; the file is cut short or damaged{hint}",
        short.line,
        short.filled,
        long.line
    )
}

/// Whether `title` has a word for each column, and not just `V1`, `V2` and so on.
fn names_quantities(title: &str, grid: &Grid) -> bool {
    let names = cells(title, grid.separator)
        .map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()));
    let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    names.len() == grid.width() && names.windows(2).skip(1).any(|pair| pair[0] != pair[1])
}

/// The value in a title such as `TempUnit=°C`, `Units = Counts` or `;Emissivity:;0,95`.
fn setting<'a>(titles: &[Line<'a>], names: &[&str]) -> Option<&'a str> {
    let padding = [' ', '\t', ';', ',', '"', '#'];
    titles.iter().find_map(|(_, title)| {
        let (name, value) = title.trim_matches(padding).split_once(['=', ':', ';', ',', '\t'])?;
        let name = name.to_lowercase().replace([' ', '"'], "");
        names.contains(&name.as_str()).then(|| value.trim_matches(padding))
    })
}
