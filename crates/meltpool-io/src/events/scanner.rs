//! The scanner's log: where the laser was when.

use std::path::Path;

use meltpool_core::nalgebra::Point2;
use meltpool_core::{ScannerSample, Time};

use crate::{Error, Table};

const SECONDS: &[(&str, f64)] =
    &[("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("µs", 1e-6), ("ns", 1e-9)];
const MILLIMETRES: &[(&str, f64)] = &[("mm", 1.0), ("um", 1e-3), ("µm", 1e-3), ("m", 1e3)];

/// Reads a table with the columns `time_s`, `x_mm` and `y_mm`.
///
/// Times may also be in `ms`, `us` or `ns`, and positions in `um` or `m`. A column's name must
/// give its unit, since scanners agree on none.
pub fn read_scanner_path(path: impl AsRef<Path>) -> Result<Vec<ScannerSample>, Error> {
    let path = path.as_ref();
    let text = std::fs::read(path).map_err(Error::at(path))?;
    let quantities = [(&["time", "t"][..], SECONDS), (&["x"], MILLIMETRES), (&["y"], MILLIMETRES)];
    // For each quantity and each unit, the names that the column may have and its factor.
    let choices = quantities.map(|(names, units)| {
        let spell = |unit| names.iter().map(|name| format!("{name}_{unit}")).collect::<Vec<_>>();
        units.iter().map(|&(unit, factor)| (spell(unit).join("|"), factor)).collect::<Vec<_>>()
    });
    let any_unit = choices.each_ref().map(|choices| {
        choices.iter().map(|(names, _)| names.as_str()).collect::<Vec<_>>().join("|")
    });
    let table = Table::from_reader(&text[..], path, &any_unit.each_ref().map(String::as_str))?;
    let column = |quantity: usize| -> Result<Vec<f64>, Error> {
        let is_there = |names: &str| Table::from_reader(&text[..], path, &[names]).is_ok();
        let factor =
            choices[quantity].iter().find(|(names, _)| is_there(names)).map_or(1.0, |c| c.1);
        Ok(table.column(&any_unit[quantity])?.into_iter().map(|value| value * factor).collect())
    };
    let (times, xs, ys) = (column(0)?, column(1)?, column(2)?);
    let sample = |row: usize| ScannerSample {
        time: Time::from_secs(times[row]),
        position: Point2::new(xs[row], ys[row]),
    };
    Ok((0..table.rows()).map(sample).collect())
}
