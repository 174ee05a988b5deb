use std::io::{Seek, Write};

use super::{Plan, Sink, exactly};
use crate::error::Fault;
use crate::sample::Order;
use crate::{Sample, WholeFile};

/// The header is written last, when the frames are counted, so its length is fixed.
const HEADER: usize = 128;

pub(super) struct Npy(WholeFile);

impl Npy {
    pub(super) fn new(mut file: WholeFile) -> Result<Self, Fault> {
        file.write_all(&[0; HEADER])?;
        Ok(Self(file))
    }
}

impl Sink for Npy {
    fn write(&mut self, plan: &Plan, _: usize, values: &[f32]) -> Result<(), Fault> {
        Ok(match plan.options.sample {
            Sample::U8 => self.0.write_all(&exactly::<u8>(values)?),
            Sample::U16 => self.0.write_all(bytemuck::cast_slice(&exactly::<u16>(values)?)),
            _ => self.0.write_all(bytemuck::cast_slice(values)),
        }?)
    }

    fn finish(mut self: Box<Self>, plan: &Plan, frames: usize) -> Result<(), Fault> {
        let (sample, (rows, columns)) = (plan.options.sample, plan.dim);
        let order = if Order::NATIVE == Order::Big { '>' } else { '<' };
        let (kind, size) = (if sample.is_float() { 'f' } else { 'u' }, sample.bytes());
        let fields = format!(
            "{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': ({frames}, {rows}, {columns}), }}"
        );
        self.0.rewind()?;
        self.0.write_all(b"\x93NUMPY\x01\x00")?;
        self.0.write_all(&(HEADER as u16 - 10).to_le_bytes())?;
        writeln!(self.0, "{fields:0$}", HEADER - 11)?;
        Ok(self.0.finish()?)
    }
}
