//! Pixels of 10 or 12 bits in a continuous stream, most significant bit first.

/// Appends `table[code]` for each 10-bit code.
pub(super) fn unpack_10(bytes: &[u8], table: &[f32; 1024], values: &mut Vec<f32>) {
    let start = values.len();
    values.resize(start + bytes.len() * 8 / 10, 0.0);
    let level = |code: u64| table[code as usize & 1023];
    let mut done = 0;
    // Four codes fill five bytes, and a load of eight is one instruction.
    for (four, window) in
        values[start..].as_chunks_mut::<4>().0.iter_mut().zip(bytes.array_windows().step_by(5))
    {
        let bits = u64::from_be_bytes(*window);
        *four = [level(bits >> 54), level(bits >> 44), level(bits >> 34), level(bits >> 24)];
        done += 4;
    }
    for (index, value) in values[start..].iter_mut().enumerate().skip(done) {
        *value = level(code(bytes, 10, index).into());
    }
}

/// Appends each 12-bit code.
pub(super) fn unpack_12(bytes: &[u8], values: &mut Vec<f32>) {
    let (start, count) = (values.len(), bytes.len() * 8 / 12);
    values.reserve(count);
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        simd.vectorize(
            #[inline(always)]
            || unpack_12_avx2(simd, bytes, values),
        );
    }
    let done = values.len() - start;
    let pairs = bytes[done / 2 * 3..].as_chunks::<3>().0.iter();
    values.extend(pairs.flat_map(|three| [0, 1].map(|index| f32::from(code(three, 12, index)))));
    values.extend((count % 2 == 1).then(|| f32::from(code(bytes, 12, count - 1))));
}

/// Eight codes from each twelve bytes, for as long as sixteen can be loaded.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn unpack_12_avx2(simd: pulp::x86::V3, bytes: &[u8], values: &mut Vec<f32>) {
    use pulp::cast;

    // The two bytes that hold each code, as one 32-bit lane; 0x80 selects a zero.
    let pairs: [[u8; 4]; 8] = [0, 1, 3, 4, 6, 7, 9, 10].map(|first| [first + 1, first, 0x80, 0x80]);
    let (shifts, mask) = (cast([4_u32, 0, 4, 0, 4, 0, 4, 0]), cast([0xfff_u32; 8]));
    let mut block = [[0.0_f32; 8]; 64];
    for from in (0..bytes.len().saturating_sub(15)).step_by(12 * block.len()) {
        let mut filled = 0;
        for (eight, window) in block.iter_mut().zip(bytes[from..].array_windows::<16>().step_by(12))
        {
            let both_halves = simd.avx2._mm256_broadcastsi128_si256(cast(*window));
            let lanes = simd.avx2._mm256_shuffle_epi8(both_halves, cast(pairs));
            let codes =
                simd.avx2._mm256_and_si256(simd.avx2._mm256_srlv_epi32(lanes, shifts), mask);
            *eight = cast(simd.avx._mm256_cvtepi32_ps(codes));
            filled += 1;
        }
        values.extend_from_slice(block[..filled].as_flattened());
    }
}

/// The code at `index`, which lies within two bytes at either width.
fn code(bytes: &[u8], bits: usize, index: usize) -> u16 {
    let at = index * bits;
    (u16::from_be_bytes([bytes[at / 8], bytes[at / 8 + 1]]) << (at % 8)) >> (16 - bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_paths_agree_with_reading_bit_by_bit() {
        let noise: Vec<u8> =
            (0..2000_u32).map(|i| (i.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
        for length in (0..40).chain(760..800).chain([2000]) {
            let bytes = &noise[..length];
            let bit = |at: usize| f32::from(bytes[at / 8] >> (7 - at % 8) & 1);
            let slow = |bits: usize| -> Vec<f32> {
                let code =
                    |index| (0..bits).fold(0.0, |code, at| 2.0 * code + bit(index * bits + at));
                (0..length * 8 / bits).map(code).collect()
            };
            let (mut ten, mut twelve) = (Vec::new(), Vec::new());
            unpack_10(bytes, &std::array::from_fn(|code| code as f32), &mut ten);
            unpack_12(bytes, &mut twelve);
            assert_eq!((ten, twelve), (slow(10), slow(12)), "{length} bytes");
        }
    }
}
