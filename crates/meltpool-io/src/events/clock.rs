//! The upper bits of a camera's time, which arrive in words of their own and wrap around.

#[derive(Clone)]
pub(super) struct Clock {
    /// How many values the counter has.
    range: u32,
    /// Nanoseconds per count.
    tick: i64,
    /// Counts to leave before the first, if times are to be shifted towards zero.
    lead: Option<u32>,
    /// The time at count 0 of the current lap.
    lap: i64,
    count: Option<u32>,
}

impl Clock {
    /// Far from overflow, whatever a damaged file does.
    const LATEST: i64 = i64::MAX / 2;

    /// EVT3 counts 4096 µs in 12 bits.
    pub(super) fn evt3(shift: bool, offset_us: i64) -> Self {
        let lap = offset_us.saturating_mul(1000).clamp(-Self::LATEST, Self::LATEST);
        Self { range: 1 << 12, tick: 4_096_000, lead: shift.then_some(1), lap, count: None }
    }

    /// EVT2 and EVT2.1 count 64 µs in 28 bits.
    pub(super) fn evt2(shift: bool) -> Self {
        Self { range: 1 << 28, tick: 64_000, lead: shift.then_some(0), lap: 0, count: None }
    }

    /// The last count, or `None` before the first.
    #[inline(always)]
    pub(super) fn count(&self) -> Option<u32> {
        self.count
    }

    /// A fall of half the range or more is a new lap; a smaller one is time running backward.
    #[inline(always)]
    pub(super) fn set(&mut self, count: u32) {
        match (self.count, self.lead) {
            (Some(last), _) if last >= count + self.range / 2 => {
                self.lap = (self.lap + i64::from(self.range) * self.tick).min(Self::LATEST);
            }
            (None, Some(lead)) => self.lap = -i64::from(count.saturating_sub(lead)) * self.tick,
            _ => {}
        }
        self.count = Some(count);
    }

    /// The time of the last count, in nanoseconds.
    #[inline(always)]
    pub(super) fn nanos(&self) -> i64 {
        self.lap + i64::from(self.count.unwrap_or(0)) * self.tick
    }
}
