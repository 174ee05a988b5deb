use std::ops::Range;

/// Consecutive items of one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Which run.
    pub run: usize,
    /// Which of its items.
    pub items: Range<usize>,
}

/// Data divided by run or by contiguous block, since neighbouring frames are near copies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// What the weights are fitted to.
    pub training: Vec<Block>,
    /// What they are judged on. It is empty if there is too little data.
    pub validation: Vec<Block>,
}

impl Split {
    /// Holds out about `share` of runs with these `lengths`.
    ///
    /// Whole runs are held out, from the last, if that takes no more than twice `share`. Otherwise
    /// the end of each run is. No run is cut into a block shorter than `shortest`.
    pub fn new(lengths: &[usize], share: f64, shortest: usize) -> Self {
        let block = |run, items| Block { run, items };
        let shortest = shortest.max(1);
        let mut runs: Vec<_> = (0..lengths.len()).filter(|&run| lengths[run] >= shortest).collect();
        let wanted = share * runs.iter().map(|&run| lengths[run] as f64).sum::<f64>();
        let (mut kept, mut held) = (runs.len(), 0.0);
        while kept > 1 && held < wanted {
            kept -= 1;
            held += lengths[runs[kept]] as f64;
        }
        let can_cut = runs.iter().any(|&run| lengths[run] >= 2 * shortest);
        if !can_cut || (wanted..=2.0 * wanted).contains(&held) {
            let whole = |runs: Vec<usize>| runs.into_iter().map(|run| block(run, 0..lengths[run]));
            let validation = whole(runs.split_off(kept)).collect();
            return Self { training: whole(runs).collect(), validation };
        }
        let mut split = Self::default();
        for run in runs {
            let length = lengths[run];
            let mut cut = length;
            if length >= 2 * shortest {
                cut -=
                    ((share * length as f64).round() as usize).clamp(shortest, length - shortest);
                split.validation.push(block(run, cut..length));
            }
            split.training.push(block(run, 0..cut));
        }
        split
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held_out(lengths: &[usize], shortest: usize) -> Vec<(usize, Range<usize>)> {
        let split = Split::new(lengths, 0.2, shortest);
        split.validation.into_iter().map(|block| (block.run, block.items)).collect()
    }

    #[test]
    fn many_runs_are_split_by_run() {
        assert_eq!(held_out(&[10; 5], 1), [(4, 0..10)]);
        assert_eq!(held_out(&[1, 1], 1), [(1, 0..1)]);
    }

    #[test]
    fn few_runs_give_their_ends() {
        assert_eq!(held_out(&[100, 80], 1), [(0, 80..100), (1, 64..80)]);
        assert_eq!(Split::new(&[100], 0.2, 1).training, [Block { run: 0, items: 0..80 }]);
    }

    #[test]
    fn no_block_is_too_short_to_use() {
        assert_eq!(held_out(&[20, 3], 7), [(0, 13..20)]);
        assert_eq!(held_out(&[13], 7), []);
        assert_eq!(Split::new(&[3], 0.2, 7), Split::default());
    }
}
