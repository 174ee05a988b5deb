//! Numbers at fixed places in a binary record.

use crate::sample::Order;

/// A field that lies past the end reads as zero, which is how old writers leave new fields.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) order: Order,
}

macro_rules! getters {
    ($($type:ident)*) => {$(
        pub(super) fn $type(self, at: usize) -> $type {
            let bytes = self.bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
            match self.order {
                Order::Little => $type::from_le_bytes(bytes),
                Order::Big => $type::from_be_bytes(bytes),
            }
        }
    )*};
}

impl<'a> Fields<'a> {
    pub(super) fn little(bytes: &'a [u8]) -> Self {
        Self { bytes, order: Order::Little }
    }

    getters!(u16 u32 u64 i32 f32 f64);

    /// Up to `length` bytes of text, ended by a NUL.
    pub(super) fn text(self, at: usize, length: usize) -> Option<String> {
        let bytes = self.bytes.get(at..)?.iter().take(length).take_while(|&&byte| byte != 0);
        let text: String =
            bytes.map(|&byte| char::from(byte)).filter(|c| !c.is_control()).collect();
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}
