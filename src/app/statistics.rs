use serde::Serialize;

/// A series of measurements. Every figure of an empty one is 0.
#[derive(Clone, Default)]
pub struct Samples(pub Vec<f64>);

#[derive(Serialize)]
pub(super) struct Percentiles {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

/// A running mean and maximum of counts.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Load {
    pub mean: f64,
    pub max: u64,
    #[serde(skip)]
    samples: u64,
}

impl Samples {
    /// Runs `work` and adds its milliseconds.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = std::time::Instant::now();
        let result = work();
        self.0.push(start.elapsed().as_secs_f64() * 1e3);
        result
    }

    /// By nearest rank. `share` is from 0 to 1.
    pub fn quantile(&self, share: f64) -> f64 {
        let rank = ((self.0.len() as f64 * share).ceil() as usize).saturating_sub(1);
        if self.0.is_empty() { 0.0 } else { *self.0.clone().select_nth_unstable_by(rank, f64::total_cmp).1 }
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The mean of the largest `share` of them.
    pub(super) fn mean_of_largest(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(|a, b| b.total_cmp(a));
        sorted.truncate((sorted.len() as f64 * share).ceil() as usize);
        sorted.iter().sum::<f64>() / sorted.len().max(1) as f64
    }

    pub(super) fn percentiles(&self) -> Percentiles {
        Percentiles { p50: self.median(), p99: self.quantile(0.99), max: self.quantile(1.0) }
    }
}

impl Load {
    pub fn add(&mut self, count: u64) {
        self.samples += 1;
        self.mean += (count as f64 - self.mean) / self.samples as f64;
        self.max = self.max.max(count);
    }
}

impl std::fmt::Display for Load {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "mean {:<10.1} max {}", self.mean, self.max)
    }
}

impl std::fmt::Display for Percentiles {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "median {:<8.3} p99 {:<8.3} max {:.3}", self.p50, self.p99, self.max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_of_one_to_two_hundred() {
        let samples = Samples((1..=200).rev().map(f64::from).collect());
        assert_eq!(
            [samples.median(), samples.quantile(0.99), samples.quantile(1.0), samples.mean_of_largest(0.01)],
            [100.0, 198.0, 200.0, 199.5]
        );
        assert_eq!(Samples::default().median(), 0.0);
    }
}
