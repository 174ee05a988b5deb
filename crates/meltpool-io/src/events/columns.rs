//! Events as a table, in text or in an array: which column is which, and in what unit.

use meltpool_core::{Event, Time};

use super::decoder::Problem;

/// One cell. Whole numbers are kept apart, since times can need all 64 bits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number {
    Whole(i64),
    Real(f64),
}

impl Number {
    fn real(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    #[inline(always)]
    fn whole(self) -> Option<i64> {
        match self {
            Self::Whole(value) => Some(value),
            Self::Real(value) => Some(value as i64).filter(|&whole| whole as f64 == value),
        }
    }

    #[inline(always)]
    fn coordinate(self) -> Option<u16> {
        self.whole()?.try_into().ok()
    }

    #[inline(always)]
    fn polarity(self) -> Option<bool> {
        self.whole().filter(|value| (-1..=1).contains(value)).map(|value| value == 1)
    }
}

/// Time, x, y and polarity.
pub(super) type Row = [Number; 4];

/// Where time, x, y and polarity are among a table's columns.
pub(super) type Order = [usize; 4];

/// Finds the columns by name, with the nanoseconds in one unit of time if the name says.
pub(super) fn named(names: &[impl AsRef<str>]) -> Option<(Order, Option<i64>)> {
    let names: Vec<String> = names.iter().map(|name| name.as_ref().to_lowercase()).collect();
    let words = |column: usize| {
        names[column].split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
    };
    let find = |aliases: &[&str]| {
        (0..names.len()).find(|&column| words(column).next().is_some_and(|w| aliases.contains(&w)))
    };
    let order = [
        find(&["t", "ts", "time", "times", "timestamp", "timestamps"])?,
        find(&["x", "xs", "column", "col"])?,
        find(&["y", "ys", "row"])?,
        find(&["p", "ps", "pol", "polarity", "on"])?,
    ];
    let unit = words(order[0]).skip(1).find_map(|word| match word {
        "s" | "sec" | "seconds" => Some(1_000_000_000),
        "ms" | "milliseconds" => Some(1_000_000),
        "us" | "µs" | "μs" | "microseconds" => Some(1000),
        "ns" | "nanoseconds" => Some(1),
        _ => None,
    });
    Some((order, unit))
}

/// Tells four unnamed columns apart, if only one of the usual orders fits their first rows.
pub(super) fn unnamed(rows: &[[Number; 4]]) -> Option<Order> {
    let fits = |&[t, x, y, p]: &Order| {
        let backward = rows.windows(2).filter(|two| two[1][t].real() < two[0][t].real()).count();
        backward <= rows.len() / 10
            && rows.iter().all(|row| {
                row[x].coordinate().and(row[y].coordinate()).and(row[p].polarity()).is_some()
            })
    };
    let mut fitting = [[0, 1, 2, 3], [3, 0, 1, 2], [2, 0, 1, 3]].into_iter().filter(fits);
    fitting.next().filter(|_| fitting.next().is_none())
}

/// The unit of the time column.
#[derive(Clone, Copy)]
pub(super) struct TimeUnit {
    nanos: i64,
    /// It was taken for microseconds because the first times were whole.
    only_whole: bool,
}

impl TimeUnit {
    /// Without a stated unit, whole numbers are microseconds, as cameras count, and others seconds.
    pub(super) fn choose(stated: Option<i64>, times: &[Number], warn: &dyn Fn(&str)) -> Self {
        let assume = |nanos, unit: &str| {
            warn(&format!(
                "times are taken for {unit}; name the column t_s, t_ms, t_us or t_ns to say"
            ));
            nanos
        };
        let nanos = match stated {
            Some(nanos) => nanos,
            None if times.iter().any(|t| t.whole().is_none()) => assume(1_000_000_000, "seconds"),
            None if times.iter().any(|t| t.real() > 1e17) => assume(1, "nanoseconds"),
            None => return Self { nanos: 1000, only_whole: true },
        };
        Self { nanos, only_whole: false }
    }

    #[inline(always)]
    fn time(self, time: Number) -> Option<Time> {
        match time.whole() {
            Some(whole) => whole.checked_mul(self.nanos).map(Time::from_nanos),
            None if self.only_whole => None,
            // Cameras count microseconds; digits below them come from rounding.
            None => Some((time.real() * (self.nanos as f64 / 1000.0)).round())
                .filter(|micros| micros.abs() < 9e15)
                .map(|micros| Time::from_micros(micros as i64)),
        }
    }

    #[inline(always)]
    pub(super) fn event(self, [time, x, y, polarity]: Row) -> Option<Event> {
        Some(Event::new(self.time(time)?, x.coordinate()?, y.coordinate()?, polarity.polarity()?))
    }

    /// Why `row` is no event.
    pub(super) fn fault(self, [time, x, y, polarity]: Row) -> Problem {
        if self.time(time).is_none() {
            let time = time.real();
            format!(
                "the time {time} does not fit its unit; name the column t_s, t_ms, t_us or t_ns"
            )
        } else if polarity.polarity().is_none() {
            format!("the polarity is {}; it must be 1, 0 or -1", polarity.real())
        } else {
            format!("({}, {}) is no pixel; give whole numbers from 0", x.real(), y.real())
        }
    }
}
