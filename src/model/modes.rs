//! The mode numbers at which sequences are evaluated.

/// Mode numbers j, in increasing order, and how many modes each stands for.
#[derive(Debug, Clone)]
pub(crate) struct Modes {
    pub numbers: Vec<f64>,
    pub counts: Vec<f64>,
}

impl Modes {
    /// Every mode from 1 to `last`.
    pub fn all(last: usize) -> Self {
        Self { numbers: (1..=last).map(|j| j as f64).collect(), counts: vec![1.0; last] }
    }

    /// A quadrature rule for sums up to `last`: about `per_octave` modes between consecutive powers of two.
    ///
    /// Each stands near the middle of its block, and their parity alternates, since many sequences depend on it.
    /// The first `listed` modes are all kept, since a list of numbers need not be smooth.
    pub fn thinned(last: usize, per_octave: usize, listed: usize) -> Self {
        let mut modes = Self { numbers: Vec::new(), counts: Vec::new() };
        let mut done = 0;
        while done < last {
            let block =
                if done < listed { 1 } else { ((done + 1).next_power_of_two() / (2 * per_octave)).max(1) };
            let count = (block - done % block).min(last - done);
            modes.numbers.push((done + (count + 1 + modes.len() % 2) / 2) as f64);
            modes.counts.push(count as f64);
            done += count;
        }
        modes
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// How many of the first modes follow each other without a gap.
    pub fn consecutive(&self) -> usize {
        self.counts.partition_point(|&count| count == 1.0)
    }
}
