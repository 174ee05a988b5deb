//! Events as a NumPy array: one record each, or one row of four columns.

use ndarray_npy::npy::header::Header;

use super::columns::{self, Number, Row, TimeUnit};
use super::decoder::{Decoded, Decoder, Problem};
use super::detect::{Format, Layout};
use super::source::{Block, Framing};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// One number's place in a record, and its NumPy type.
#[derive(Clone, Copy)]
struct Field {
    offset: usize,
    size: usize,
    kind: u8,
    big_endian: bool,
}

impl Field {
    /// From a type such as `<u2`.
    fn new(offset: usize, code: &str) -> Option<Self> {
        let [order, kind, size @ ..] = code.as_bytes() else { return None };
        let size = str::from_utf8(size).ok()?.parse::<u8>().ok()?.into();
        let size = if *kind == b'U' { 4 * size } else { size };
        Some(Self { offset, size, kind: *kind, big_endian: *order == b'>' })
    }

    fn is_number(self) -> bool {
        matches!((self.kind, self.size), (b'b' | b'i' | b'u', 1 | 2 | 4 | 8) | (b'f', 4 | 8))
    }

    #[inline(always)]
    fn read(self, record: &[u8]) -> Number {
        let bits = match record[self.offset..][..self.size] {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.try_into().map_or(0, u64::from_le_bytes),
        };
        let unused = 64 - 8 * self.size as u32;
        let bits = if self.big_endian { bits.swap_bytes() >> unused } else { bits };
        match (self.kind, self.size) {
            (b'f', 4) => Number::Real(f32::from_bits(bits as u32).into()),
            (b'f', _) => Number::Real(f64::from_bits(bits)),
            (b'i', _) => Number::Whole((bits << unused) as i64 >> unused),
            _ => Number::Whole(bits.min(i64::MAX as u64) as i64),
        }
    }
}

#[derive(Clone, Copy)]
struct Npy {
    fields: [Field; 4],
    record: usize,
    start: u64,
    unit: TimeUnit,
}

#[inline(always)]
fn row([a, b, c, d]: [Field; 4], record: &[u8]) -> Row {
    [a.read(record), b.read(record), c.read(record), d.read(record)]
}

fn header(head: &[u8]) -> Option<(Header, &[u8])> {
    // The parser allocates the stated length and recurses on brackets, so both are checked first.
    let length = match *head.get(6..12)? {
        [1, _, low, high, ..] | [_, _, low, high, 0, 0] => u16::from_le_bytes([low, high]),
        _ => return None,
    };
    let mut depth = 0u8;
    for byte in head.get(10..10 + usize::from(length))? {
        depth =
            (depth + u8::from(b"([{".contains(byte))).saturating_sub(b")]}".contains(byte).into());
        (depth <= 4).then_some(())?;
    }
    let mut data = head;
    Some((Header::from_reader(&mut data).ok()?, data))
}

/// The layout, if `head` starts an array of events.
pub(super) fn layout(head: &[u8], warn: &dyn Fn(&str)) -> Option<Layout> {
    let (header, data) = header(head)?;
    let (fields, record, unit) = match (header.type_descriptor.as_list(), &header.shape[..]) {
        (Some(members), [_] | [_, 1]) => {
            let (mut names, mut fields, mut record) = (Vec::new(), Vec::new(), 0);
            for member in members {
                let [name, code] = &member.as_tuple()?[..] else { return None };
                // A field with a title is named by a pair.
                names.push(name.as_tuple().map_or(Some(name), |pair| pair.last())?.as_string()?);
                let field = Field::new(record, code.as_string()?)?;
                record += field.size;
                fields.push(field);
            }
            let (order, unit) = columns::named(&names)?;
            let fields = order.map(|column| fields[column]);
            fields.iter().all(|field| field.is_number()).then_some((fields, record, unit))?
        }
        (None, [_, 4]) if !header.layout.is_fortran() => {
            let cell =
                Field::new(0, header.type_descriptor.as_string()?).filter(|f| f.is_number())?;
            let at = |column: usize| Field { offset: column * cell.size, ..cell };
            let rows = data.chunks_exact(4 * cell.size).map(|r| row([0, 1, 2, 3].map(at), r));
            (columns::unnamed(&rows.collect::<Vec<_>>())?.map(at), 4 * cell.size, None)
        }
        _ => return None,
    };
    let times: Vec<_> = data.chunks_exact(record).map(|record| fields[0].read(record)).collect();
    let start = head.len() - data.len();
    let unit = TimeUnit::choose(unit, &times, warn);
    Some(Layout {
        format: Format::Npy,
        sensor: None,
        start,
        end: Some(
            (header.shape[0] as u64).saturating_mul(record as u64).saturating_add(start as u64),
        ),
        framing: Framing::Records(record),
        decoder: Box::new(Npy { fields, record, start: start as u64, unit }),
    })
}

impl Decoder for Npy {
    fn decode(&mut self, block: &Block, out: &mut Decoded) -> Result<(), Problem> {
        let records = block.bytes().chunks_exact(self.record);
        let count = records.len();
        for (index, (slot, record)) in out.room(count).iter_mut().zip(records).enumerate() {
            *slot = self.unit.event(row(self.fields, record)).ok_or_else(|| {
                let index = (block.place - self.start) / self.record as u64 + index as u64;
                format!("row {index}: {}", self.unit.fault(row(self.fields, record)))
            })?;
        }
        out.keep(count);
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(*self))
    }
}
