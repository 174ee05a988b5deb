//! LZF, the compression that h5py adds to HDF5.

/// `None` if the stream is damaged or would give more than `most` bytes.
pub(crate) fn decompress(mut stream: &[u8], most: usize) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(most.min(4 * stream.len()));
    while let Some(&control) = stream.split_off_first() {
        let control = usize::from(control);
        if control < 32 {
            output.extend_from_slice(stream.split_off(..=control)?);
        } else {
            let mut length = (control >> 5) + 2;
            if length == 9 {
                length += usize::from(*stream.split_off_first()?);
            }
            let distance = ((control & 31) << 8) + usize::from(*stream.split_off_first()?) + 1;
            let from = output.len().checked_sub(distance)?;
            // A copy may overlap what it writes, so it goes in pieces that are already there.
            while length > 0 {
                let piece = length.min(output.len() - from);
                output.extend_from_within(from..from + piece);
                length -= piece;
            }
        }
        if output.len() > most {
            return None;
        }
    }
    Some(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_may_overlap_but_not_overrun() {
        let stream = [1, b'a', b'b', 0xe0, 1, 1, 0, b'c'];
        assert_eq!(decompress(&stream, 13).unwrap(), b"ababababababc");
        assert_eq!(decompress(&stream, 12), None);
        assert_eq!(decompress(&[0, b'a', 0x20, 1], 99), None);
        assert_eq!(decompress(&[5, b'a'], 99), None);
    }
}
