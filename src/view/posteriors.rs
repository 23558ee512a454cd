//! Figures of a diagonal posterior.

use super::{Axis, Figure, Mark, Panel, Series};
use crate::diagonal::Posterior;
use ndarray::ArrayRef1;

impl Posterior {
    /// The posterior mean of each eigenvalue, in a band of two standard deviations, against the truth.
    pub fn figure(&self, title: &str, truth: &ArrayRef1<f64>) -> Figure {
        let modes = || (1..).map(f64::from);
        let band = modes()
            .zip(self.mean())
            .zip(self.variance())
            .map(|((j, mean), v)| (j, mean - 2.0 * v.sqrt(), mean + 2.0 * v.sqrt()));
        let mean = Series::new(Mark::Dots, "posterior mean ± 2 sd", modes().zip(self.mean().to_vec()))
            .colour(0)
            .band(band);
        let truth = Series::new(Mark::Dashed, "truth", modes().zip(truth.to_vec()));
        Panel::new(title, Axis::linear("mode j"), Axis::linear("eigenvalue")).with([mean, truth]).into()
    }

    /// The posterior density of one eigenvalue, counted from 0, beside its prior and the truth.
    ///
    /// # Panics
    /// If there is no such mode.
    pub fn density_figure(&self, title: &str, mode: usize, prior_variance: f64, truth: f64) -> Figure {
        let reach = 3.0 * prior_variance.sqrt();
        let density = |mean: f64, variance: f64| {
            let at = move |l: f64| {
                (l, (-0.5 * (l - mean).powi(2) / variance).exp() / (std::f64::consts::TAU * variance).sqrt())
            };
            (-70..=70)
                .map(move |step| at(mean + f64::from(step) / 16.0 * variance.sqrt()))
                .filter(move |(l, _)| l.abs() <= reach)
        };
        let posterior =
            Series::new(Mark::Line, "posterior", density(self.mean()[mode], self.variance()[mode])).colour(0);
        let truth = Series::new(
            Mark::Dashed,
            "truth",
            [(truth, 0.0), (truth, posterior.points.iter().fold(0.0, |peak, p| p.1.max(peak)))],
        );
        let prior = Series::new(Mark::Line, "prior", density(0.0, prior_variance)).colour(1);
        Panel::new(title, Axis::linear("eigenvalue"), Axis::linear("density"))
            .with([prior, posterior, truth])
            .into()
    }
}
