//! Just enough of FlatBuffers to read AEDAT4. Anything out of bounds is `None`.

/// A table: a position in a buffer, with a list of where its fields are.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    buffer: &'a [u8],
    at: usize,
}

fn bytes<const N: usize>(buffer: &[u8], at: usize) -> Option<[u8; N]> {
    buffer.get(at..)?.first_chunk().copied()
}

/// Where the offset stored at `at` points.
fn follow(buffer: &[u8], at: usize) -> Option<usize> {
    at.checked_add(u32::from_le_bytes(bytes(buffer, at)?) as usize)
}

impl<'a> Table<'a> {
    pub(super) fn root(buffer: &'a [u8]) -> Option<Self> {
        Self::behind(buffer, 0)
    }

    fn behind(buffer: &'a [u8], offset_at: usize) -> Option<Self> {
        let table = Self { buffer, at: follow(buffer, offset_at)? };
        table.list().map(|_| table)
    }

    /// The offsets of the fields.
    fn list(self) -> Option<&'a [u8]> {
        let back = i32::from_le_bytes(bytes(self.buffer, self.at)?);
        let start = usize::try_from(self.at as i64 - i64::from(back)).ok()?;
        let length = usize::from(u16::from_le_bytes(bytes(self.buffer, start)?));
        self.buffer.get(start + 4..start + length)
    }

    /// Where a field is, unless it was left out for having its default value.
    pub(super) fn field(self, index: usize) -> Option<usize> {
        let offset = u16::from_le_bytes(bytes(self.list()?, 2 * index)?);
        (offset != 0).then_some(self.at + usize::from(offset))
    }

    pub(super) fn scalar<const N: usize>(self, index: usize) -> Option<[u8; N]> {
        bytes(self.buffer, self.field(index)?)
    }

    /// A vector's or a string's stated length, and the buffer from its first element on.
    pub(super) fn vector(self, index: usize) -> Option<(usize, &'a [u8])> {
        let at = follow(self.buffer, self.field(index)?)?;
        Some((u32::from_le_bytes(bytes(self.buffer, at)?) as usize, &self.buffer[at + 4..]))
    }

    /// The tables of a vector, as far as the buffer holds them.
    pub(super) fn tables(self, index: usize) -> impl Iterator<Item = Table<'a>> {
        let (count, elements) = self.vector(index).unwrap_or_default();
        let first = self.buffer.len() - elements.len();
        (0..count).map_while(move |i| Self::behind(self.buffer, first + 4 * i))
    }
}
