//! EVT3 and EVT2 sixteen words at a time, with AVX-512.
//!
//! A row or a time holds until the next word of its kind. That looks sequential, but each lane
//! can find the nearest such word before it by counting leading zeros in a mask, and fetch its
//! value with one permutation. The lanes that are events are then packed together and stored.

use std::arch::x86_64::__m512i;
use std::array::from_fn;

use meltpool_core::Event;
use pulp::cast;
use pulp::x86::V4;

use super::clock::Clock;
use super::{evt2, evt3};

type Lanes = __m512i;

#[derive(Clone, Copy)]
pub(super) struct Wide(V4);

#[inline(always)]
fn splat(value: u32) -> Lanes {
    cast([value; 16])
}

#[inline(always)]
fn last(lanes: Lanes) -> u32 {
    cast::<_, [u32; 16]>(lanes)[15]
}

/// The lanes before the first one in `enders`.
#[inline(always)]
fn before(enders: u16) -> u16 {
    enders.wrapping_sub(1) & !enders
}

impl Wide {
    pub(super) fn detect() -> Option<Self> {
        V4::try_new().map(Self)
    }

    /// Compiles `work`, which must be inlined, for these instructions.
    #[inline(always)]
    pub(super) fn enable(self, work: impl FnOnce()) {
        self.0.vectorize(work);
    }

    #[inline(always)]
    fn and(self, lanes: Lanes, bits: u32) -> Lanes {
        self.0.avx512f._mm512_and_si512(lanes, splat(bits))
    }

    #[inline(always)]
    fn equal(self, lanes: Lanes, value: u32) -> u16 {
        self.0.avx512f._mm512_cmpeq_epi32_mask(lanes, splat(value))
    }

    /// For each lane, the value of the nearest lane in `set` at or before it, or else the last of
    /// `earlier`.
    #[inline(always)]
    fn hold(self, values: Lanes, set: u16, earlier: Lanes) -> Lanes {
        let f = self.0.avx512f;
        let so_far = cast::<[u32; 16], _>(from_fn(|lane| (2 << lane) - 1));
        let zeros =
            self.0.avx512cd._mm512_lzcnt_epi32(f._mm512_and_si512(splat(set.into()), so_far));
        // With no lane set this is -1, whose low bits choose the last lane of `earlier`.
        let nearest = f._mm512_sub_epi32(splat(31), zeros);
        f._mm512_permutex2var_epi32(values, nearest, earlier)
    }

    /// Writes the lanes in `events` to the front of `out`, and gives their number. An address is
    /// the column, the polarity in bit 11, and the row from bit 16.
    #[inline(always)]
    fn store(
        self,
        events: u16,
        (start_nanos, micros): (i64, Lanes),
        addresses: Lanes,
        out: &mut [Event; 16],
    ) -> usize {
        let f = self.0.avx512f;
        let nanos =
            f._mm512_mullo_epi32(f._mm512_maskz_compress_epi32(events, micros), splat(1000));
        let addresses = f._mm512_maskz_compress_epi32(events, addresses);
        let start = cast([[start_nanos, 0]; 4]);
        for (quarter, out) in out.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let sources: [u32; 16] = from_fn(|i| (4 * quarter + i / 4 + 16 * (i / 2 % 2)) as u32);
            let fields = f._mm512_permutex2var_epi32(nanos, cast(sources), addresses);
            let fields = f._mm512_srlv_epi32(fields, cast([[0u32, 0, 0, 11]; 4]));
            let fields = f._mm512_and_si512(fields, cast([[u32::MAX, 0, 0x07FF_07FF, 1]; 4]));
            *out = cast(f._mm512_add_epi64(fields, start));
        }
        events.count_ones() as usize
    }

    /// Decodes up to the first word that ends the run. Gives the words read and events written.
    #[inline(always)]
    pub(super) fn evt3(
        self,
        run: &mut evt3::Run,
        words: &[evt3::Word],
        out: &mut [Event],
    ) -> (usize, usize) {
        let f = self.0.avx512f;
        let (mut rows, mut lows) = (splat(run.row.into()), splat(run.low.into()));
        let (mut read, mut written) = (0, 0);
        while let Some(&words) = words[read..].first_chunk::<16>()
            && let Some(out) = out[written..].first_chunk_mut()
        {
            let words = f._mm512_cvtepu16_epi32(cast(words));
            let kinds = f._mm512_srli_epi32::<12>(words);
            let values = self.and(words, 0xFFF);
            let enders = f._mm512_srlv_epi32(splat(evt3::RUN_ENDERS), kinds);
            let enders = f._mm512_test_epi32_mask(enders, splat(1))
                & !self.equal(words, run.high_word.into());
            let plain = before(enders);
            rows = self.hold(values, self.equal(kinds, evt3::ROW.into()) & plain, rows);
            lows = self.hold(values, self.equal(kinds, evt3::TIME_LOW.into()) & plain, lows);
            let addresses = f._mm512_or_si512(f._mm512_slli_epi32::<16>(rows), values);
            let events = self.equal(kinds, evt3::SINGLE.into()) & plain;
            written += self.store(events, (run.high_nanos, lows), addresses, out);
            if enders != 0 {
                read += enders.trailing_zeros() as usize;
                break;
            }
            read += 16;
        }
        (run.row, run.low) = ((last(rows) & 0x7FF) as u16, last(lows) as u16);
        (read, written)
    }

    /// Decodes up to the first trigger or jump in time. Gives the words read and events written.
    #[inline(always)]
    pub(super) fn evt2(
        self,
        clock: &mut Clock,
        words: &[evt2::Word],
        out: &mut [Event],
    ) -> (usize, usize) {
        /// Counts of 64 µs whose nanoseconds still fit a lane.
        const REACH: u32 = 1 << 16;
        let f = self.0.avx512f;
        let (first_count, start_nanos) = (clock.count().unwrap_or(0), clock.nanos());
        let (mut elapsed, mut read, mut written) = (splat(0), 0, 0);
        while let Some(&words) = words[read..].first_chunk::<16>()
            && let Some(out) = out[written..].first_chunk_mut()
        {
            let words: Lanes = cast(words);
            let kinds = f._mm512_srli_epi32::<28>(words);
            let highs = self.equal(kinds, evt2::TIME_HIGH);
            let counts = f._mm512_sub_epi32(self.and(words, evt2::HIGH_BITS), splat(first_count));
            let jumps = highs & f._mm512_cmpge_epu32_mask(counts, splat(REACH));
            let enders = jumps | self.equal(kinds, evt2::TRIGGER);
            let plain = before(enders);
            elapsed = self.hold(counts, highs & plain, elapsed);
            let lows = self.and(f._mm512_srli_epi32::<22>(words), 0x3F);
            let micros = f._mm512_or_si512(f._mm512_slli_epi32::<6>(elapsed), lows);
            let columns = self.and(f._mm512_srli_epi32::<11>(words), 0x7FF);
            let columns = f._mm512_or_si512(columns, f._mm512_slli_epi32::<11>(kinds));
            let addresses = f._mm512_or_si512(columns, f._mm512_slli_epi32::<16>(words));
            let events = f._mm512_cmple_epu32_mask(kinds, splat(evt2::ON)) & plain;
            written += self.store(events, (start_nanos, micros), addresses, out);
            if enders != 0 {
                read += enders.trailing_zeros() as usize;
                break;
            }
            read += 16;
        }
        clock.set(first_count + last(elapsed));
        (read, written)
    }
}
