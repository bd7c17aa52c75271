//! Timing ticks.

use std::time::Instant;

/// Engines take turns of this many ticks, so that a busy spell of the machine slows all alike.
pub const TURN: usize = 60;

/// Milliseconds, in the order of the ticks.
#[derive(Clone, Default)]
pub struct Times(pub Vec<f64>);

impl Times {
    pub fn time(&mut self, tick: impl FnOnce()) {
        let start = Instant::now();
        tick();
        self.0.push(start.elapsed().as_secs_f64() * 1e3);
    }

    pub fn first(&self, ticks: usize) -> Self {
        Self(self.0[..ticks].to_vec())
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share) as usize]
    }
}

/// Our figure, and then each other's with its ratio to ours.
pub fn against<'a>(unit: &str, figures: impl IntoIterator<Item = (&'a str, f64)>) -> String {
    let figures: Vec<_> = figures.into_iter().collect();
    let digits = |figure: f64| (2.0 - figure.log10().floor()).clamp(0.0, 3.0) as usize;
    let ours = figures[0].1;
    let mut text = format!("{ours:.0$} {unit}", digits(ours));
    for &(name, figure) in &figures[1..] {
        text +=
            &format!("; {name} {figure:.0$}, {1:.2$}×", digits(figure), figure / ours, digits(figure / ours).min(2));
    }
    text
}
