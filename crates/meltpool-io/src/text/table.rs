use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::cells::{SEPARATORS, cells, is_comment, lines};
use super::number::is_number;
use super::{decode, shown};
use crate::error::{Fault, refuse};
use crate::input::{LARGEST_WHOLE, check_whole};
use crate::{Decimal, Error};

/// A text table of named numeric columns, however it was saved.
///
/// Any separator, either decimal mark, titles above the header, blank rows, `#` comments and a
/// byte-order mark all give the same numbers. Names match whatever their case and punctuation,
/// so `time_s` finds `Time (s)`. A name may list other spellings, as in `"time_s|time|t"`.
///
/// ```
/// let text = "Run 7\nFrame;Time (s)\n0;0,00\n1;0,04\n";
/// let table = meltpool_io::Table::from_reader(text.as_bytes(), "times.csv", &["time_s|time"])?;
/// assert_eq!(table.column("time_s")?, [0.0, 0.04]);
/// # Ok::<(), meltpool_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    path: PathBuf,
    /// Each column's spellings, with the file's own last.
    names: Vec<String>,
    /// All the cells, row after row, each row as long as `names`.
    cells: csv::StringRecord,
    lines: Vec<usize>,
    decimal: Decimal,
}

impl Table {
    /// Reads a table that has the `required` columns, and perhaps others.
    ///
    /// A file with no header is accepted if it has exactly those columns, in that order.
    pub fn read(path: impl AsRef<Path>, required: &[&str]) -> Result<Self, Error> {
        let path = path.as_ref();
        let open = || {
            let file = File::open(path)?;
            check_whole(file.metadata()?.len()).map(|()| file)
        };
        Self::from_reader(open().map_err(Error::at(path))?, path, required)
    }

    /// [`read`](Self::read) from anywhere. `name` stands for the table in messages.
    pub fn from_reader(
        reader: impl Read,
        name: impl AsRef<Path>,
        required: &[&str],
    ) -> Result<Self, Error> {
        let (path, mut bytes) = (name.as_ref(), Vec::new());
        reader.take(LARGEST_WHOLE + 1).read_to_end(&mut bytes).map_err(Error::at(path))?;
        check_whole(bytes.len() as u64).map_err(Error::at(path))?;
        Self::parse(&decode(&bytes), path, required).map_err(Error::at(path))
    }

    /// How many rows it has: at least one.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file, from 1, that holds `row`. It is for messages about a value.
    pub fn line(&self, row: usize) -> usize {
        self.lines[row]
    }

    /// Whether it has a column of this name.
    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// A column's numbers. A cell that is empty or not a finite number is an error.
    pub fn column(&self, name: &str) -> Result<Vec<f64>, Error> {
        self.numbers(name, f64::is_finite).map_err(Error::at(&self.path))
    }

    /// A column's numbers, with NaN where a cell is empty or says that it is missing.
    pub fn column_with_gaps(&self, name: &str) -> Result<Vec<f64>, Error> {
        self.numbers(name, |value| !value.is_infinite()).map_err(Error::at(&self.path))
    }

    /// The same, and infinities too, for a caller that judges each row by itself.
    pub fn column_as_written(&self, name: &str) -> Result<Vec<f64>, Error> {
        self.numbers(name, |_| true).map_err(Error::at(&self.path))
    }

    fn find(&self, name: &str) -> Option<usize> {
        name.split('|').find_map(|name| self.names.iter().position(|known| answers_to(known, name)))
    }

    fn numbers(&self, name: &str, allowed: fn(f64) -> bool) -> Result<Vec<f64>, Fault> {
        let Some(column) = self.find(name) else {
            refuse!("it has no column named {}", spellings(name))
        };
        let cells = self.cells.iter().skip(column).step_by(self.names.len());
        let number = |(cell, line): (&str, &usize)| {
            let value = if cell.is_empty() { Some(f64::NAN) } else { self.decimal.parse(cell) };
            if let Some(value) = value.filter(|&value| allowed(value)) {
                return Ok(value);
            }
            let name = shown(self.names[column].rsplit('|').next().unwrap_or_default());
            let found = if cell.is_empty() {
                "the cell is empty".into()
            } else {
                format!("`{}` is not a number", shown(cell))
            };
            refuse!("line {line}, column {} ({name}): {found}", column + 1)
        };
        cells.zip(&self.lines).map(number).collect()
    }

    fn parse(text: &str, path: &Path, required: &[&str]) -> Result<Self, Fault> {
        let lines = lines(text);
        let Header { names, separator, body } = Header::find(&lines, required)?;
        let (mut all, mut numbers) = (csv::StringRecord::new(), Vec::new());
        let header = body.checked_sub(1).map(|at| lines[at].1);
        let mut body = lines[body..].iter().copied().peekable();
        body.next_if(|line| header.is_some() && is_units_row(line.1, separator, &names));
        while let Some((number, line)) = body.next() {
            // Logs that were joined end to end repeat their header.
            if is_comment(line) || Some(line) == header {
                continue;
            }
            let mut line = std::borrow::Cow::from(line);
            // A quoted note may run over several lines.
            let mut open = line.matches('"').count() % 2 == 1 && cells_open_quote(&line, separator);
            while open {
                let Some((_, more)) = body.next() else {
                    refuse!("line {number}: a quote is never closed")
                };
                line.to_mut().push_str(more);
                open = more.matches('"').count() % 2 == 0;
            }
            let line = line.replace("\"\"", "");
            let mut cells = cells(&line, separator);
            all.extend(cells.by_ref().chain(std::iter::repeat("")).take(names.len()));
            if cells.any(|cell| !cell.is_empty()) {
                refuse!(
                    "line {number} has more cells than the {} columns; if commas are also its decimal marks, save it with semicolons",
                    names.len()
                );
            }
            numbers.push(number);
        }
        if numbers.is_empty() {
            refuse!("it has a header but no rows");
        }
        let commas = all.as_slice().contains(',');
        let decimal = match Decimal::infer(all.iter().take_while(|_| commas), separator) {
            Ok(decimal) => decimal,
            Err(cell) => refuse!(
                "the comma in `{}` may mark decimals or thousands; save it with decimal points and no grouping",
                shown(cell)
            ),
        };
        Ok(Self { path: path.into(), names, cells: all, lines: numbers, decimal })
    }
}

/// Whether `line` only gives units, and those that the required names end in, as `mm` for `y_mm`.
/// Any other unit is left to fail as a cell that is no number.
fn is_units_row(line: &str, separator: u8, names: &[String]) -> bool {
    cells(line, separator).zip(names).all(|(cell, name)| {
        let wanted = name.split_once('|').and_then(|(required, _)| required.rsplit_once('_'));
        !cell.starts_with(|c: char| c.is_ascii_digit())
            && (cell == "-" || !is_number(cell))
            && wanted.is_none_or(|(_, unit)| answers_to(unit, cell))
    })
}

/// Whether a quote begins a cell, as an inch mark inside one does not.
fn cells_open_quote(line: &str, separator: u8) -> bool {
    line.starts_with('"') || line.as_bytes().windows(2).any(|pair| pair == [separator, b'"'])
}

struct Header {
    names: Vec<String>,
    separator: u8,
    /// The index of the first line after it.
    body: usize,
}

impl Header {
    fn find(lines: &[(usize, &str)], required: &[&str]) -> Result<Self, Fault> {
        const MOST_TITLES: usize = 200;
        let top = &lines[..lines.len().min(MOST_TITLES)];
        let candidates =
            || (0..top.len()).flat_map(|at| SEPARATORS.map(|separator| (at, separator)));
        let names = |(at, separator): (usize, u8)| -> Vec<&str> {
            let line = top[at]
                .1
                .trim_start_matches(['#', ' '])
                .trim_end_matches([' ', char::from(separator)]);
            cells(line, separator).collect()
        };
        let position = |names: &[&str], wanted: &str| {
            wanted
                .split('|')
                .find_map(|wanted| names.iter().position(|name| answers_to(wanted, name)))
        };
        // A title may hold a column's name as a word, but no row of numbers follows it.
        let leads_numbers = |(at, separator): (usize, u8)| {
            separator != b' '
                || lines.get(at + 1).is_none_or(|next| {
                    cells(next.1.trim(), b' ').filter(|cell| is_number(cell)).count() + 1
                        >= names((at, b' ')).len().max(2)
                })
        };
        let mut nearest = (0, Vec::new());
        for candidate in candidates().filter(|&candidate| leads_numbers(candidate)) {
            let names = names(candidate);
            let found: Vec<_> =
                required.iter().filter_map(|wanted| position(&names, wanted)).collect();
            if found.len() == required.len() {
                let mut known: Vec<_> = names.iter().map(|name| name.replace('|', " ")).collect();
                for (&column, wanted) in found.iter().zip(required) {
                    if names.iter().filter(|name| answers_to(names[column], name)).count() > 1 {
                        refuse!(
                            "line {}: two columns are named `{}`",
                            top[candidate.0].0,
                            shown(names[column])
                        );
                    }
                    known[column] = format!("{wanted}|{}", known[column]);
                }
                return Ok(Self { names: known, separator: candidate.1, body: candidate.0 + 1 });
            } else if found.len() > nearest.0 {
                nearest = (found.len(), names);
            }
        }
        // Only comments may stand above rows with no header: other words may name another unit.
        let first = top.iter().position(|line| !line.1.starts_with('#')).filter(|_| nearest.0 == 0);
        let Some(first) = first.or((nearest.0 > 0).then_some(0)) else { refuse!("it has no rows") };
        let fits = |&separator: &u8| {
            let cells = names((first, separator));
            nearest.0 == 0 && cells.len() == required.len() && cells.into_iter().all(is_number)
        };
        if let Some(separator) = SEPARATORS.into_iter().find(fits) {
            let names = required
                .iter()
                .map(|name| format!("{name}|{}", name.split('|').next().unwrap_or_default()));
            return Ok(Self { names: names.collect(), separator, body: first });
        }
        let missing = required.iter().find(|wanted| position(&nearest.1, wanted).is_none());
        let header = if nearest.0 > 0 { nearest.1.join(", ") } else { top[first].1.into() };
        refuse!(
            "it has no column named {}; its header reads `{}`",
            spellings(missing.unwrap_or(&"")),
            shown(&header)
        )
    }
}

/// Whether one of the spellings in `known` is `name`, but for case and punctuation.
fn answers_to(known: &str, name: &str) -> bool {
    let letters = |name: &str| -> String {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let name = letters(name);
    known.split('|').any(|known| letters(known) == name)
}

fn spellings(name: &str) -> String {
    format!("`{}`", name.replace('|', "` or `"))
}
