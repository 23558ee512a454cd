//! Finding whether the rows drift in time, and how far the noise of neighbours or of a group is shared.

use super::dependence::Dependence;
use super::groups;
use super::sketch::Sketch;
use crate::fit::task::Task;
use crate::fit::{Basis, Structure};
use crate::numerics::optimise::minimise_scalar;
use ndarray::Array2;
use std::cell::OnceCell;

/// A correlation from row to row below this flatters no held-out error much.
const SLIGHT: f64 = 0.3;
/// The noise's correlation is estimated on this many pairs.
const PILOT: usize = 250;

impl Task<'_> {
    /// The rows drift if most of the inputs' leading components persist from group to group, or if one does and the
    /// noise does too.
    pub fn with_dependence(self, sketch: &Sketch) -> Self {
        if self.is_designed {
            return self;
        }
        let firsts = groups::firsts(&self.groups);
        let (persistence, count) = (sketch.persistence(&firsts), firsts.len() as f64);
        // It must be more than slight by three standard errors of the mean of so many correlations.
        let is_clear =
            |correlation: f64, among: usize| correlation > SLIGHT + 3.0 / (count * among as f64).sqrt();
        let typical = persistence.mean().unwrap_or(0.0);
        if persistence.iter().any(|&own| is_clear(own, 1) || is_clear(typical, persistence.len())) {
            let correlation = self.likeliest(Dependence::Serial, &Vec::from_iter(0..PILOT.min(self.count())));
            if is_clear(typical, persistence.len()) || correlation > SLIGHT {
                let lasts = 0.2f64.ln() / typical.max(correlation).ln();
                let gap = (lasts as usize).min(firsts.len() / 10);
                return Self { gap: Some(gap), correlation, ..self };
            }
        }
        let mut shared: Vec<Vec<usize>> = groups::members(&self.groups);
        shared.sort_by_key(|rows| rows.len() == 1);
        if shared[0].len() == 1 {
            return self;
        }
        let each = (PILOT / shared.len()).max(4);
        let mut rows: Vec<usize> =
            shared.iter().flat_map(|rows| rows.iter().take(each)).copied().take(PILOT).collect();
        rows.sort_unstable();
        let correlation = self.likeliest(|correlation| Dependence::Grouped(&self.groups, correlation), &rows);
        Self { correlation, ..self }
    }

    /// The correlation under which a separable prior finds these `rows` most probable.
    fn likeliest<'b>(&self, dependence: impl Fn(f64) -> Dependence<'b>, rows: &[usize]) -> f64 {
        // A noise that is fixed by hand is white.
        if self.settings.noise_std.is_some() {
            return 0.0;
        }
        let (outputs, first) = (self.first_outputs(rows), OnceCell::new());
        let surprise = |ln_own: f64| {
            let dependence = dependence(-ln_own.exp_m1());
            let centred = self.centred(rows, &outputs, dependence);
            let fitted =
                self.sample(&centred, true, 1.0).fit(Structure::Separable, Basis::Principal, first.get());
            let ln_determinant =
                dependence.whiten(rows, &mut Array2::zeros((rows.len(), 0))) + centred.weight.ln();
            fitted.map_or(f64::INFINITY, |fitted| {
                first.get_or_init(|| fitted.tuning);
                0.5 * outputs.ncols() as f64 * ln_determinant - fitted.ln_evidence
            })
        };
        if surprise(0.0) <= surprise((1.0 - SLIGHT).ln()) {
            return 0.0;
        }
        // The search is in a root, to resolve both a mild correlation and that of copies that differ by rounding.
        -(-minimise_scalar(|root| surprise(-root * root), (0.0, 5.0), 4).powi(2)).exp_m1()
    }
}
