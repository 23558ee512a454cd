//! The pairs made ready for training: their units, complete inputs, and how they depend on each other.

use super::basis::Bases;
use super::sample::{Centred, QUIETEST, Sample};
use super::screen::dependence::Dependence;
use super::screen::groups::{self, Classes};
use super::screen::sketch::{self, Sketch};
use super::validation::folds::{Fold, folds};
use super::{Basis, Candidate, Settings};
use crate::Result;
use crate::error::ensure;
use crate::numerics::{normals, stream};
use crate::space::{Completion, Domain, Functions, Law, Units};
use ndarray::{ArcArray2, Array1, Array2, Axis};
use std::sync::{Arc, OnceLock};

pub(super) struct Task<'a> {
    pub settings: &'a Settings,
    pub candidates: Vec<Candidate>,
    /// In the order of [`Basis::ALL`].
    pub bases: Vec<Arc<Bases>>,
    /// One for each input channel.
    pub laws: Vec<Law>,
    pub inputs: Completion,
    /// The outputs, with their gaps.
    pub outputs: Functions,
    pub units: [Units; 2],
    /// The output points that are predicted by the one value that they always had.
    pub pinned: Vec<usize>,
    /// The pairs that are held out together.
    pub groups: Classes,
    /// How many pairs joined another's group because they share its input, or nearly.
    pub copies: usize,
    /// If the rows drift, the number of groups after which they are nearly independent.
    pub gap: Option<usize>,
    /// The noise's correlation from row to row if they drift, and otherwise within a group.
    pub correlation: f64,
    /// Whether each input lies outside what the others excite, so that cross-validation is blind.
    pub is_designed: bool,
}

impl<'a> Task<'a> {
    pub fn new(
        [inputs, outputs]: [Functions; 2],
        named: Option<&Classes>,
        settings: &'a Settings,
    ) -> Result<Self> {
        let (x, y) = rayon::join(|| Units::of(&inputs, "inputs"), || Units::of(&outputs, "outputs"));
        let units = [x?, y?];
        ensure!(
            units[1].stretches > 0,
            "all the outputs are the same function, so there is nothing to learn from"
        );
        ensure!(
            units[0].stretches > 0 || settings.no_intercept,
            "all the inputs are the same function, so the operator cannot be told from an intercept"
        );
        let bridged = inputs.bridged(&units[0].mean, &units[0].own);
        let (scale, domain) = (units[0].scale(true), inputs.domain.clone());
        let sketch = Sketch::new(&bridged, |rows| (&rows - &units[0].mean) / &scale)?;
        // Subjects agree in a few covariates or visits without being copies, and the levels of a factor are no impulses.
        let is_dense = |own: &Functions| !own.domain.0[0].is_covariate && !own.are_sparse();
        let has_functions = inputs.channels().iter().any(is_dense);
        let copies =
            if has_functions { sketch.copies() } else { [(); 2].map(|()| Vec::from_iter(0..inputs.count())) };
        let (groups, alike, copies) = groups::group(copies, named)?;
        let distinct = groups::firsts(&alike);
        let is_designed = has_functions && sketch::are_designed(&bridged, &units[0].scale(false), &distinct)?;
        drop(bridged);
        let mixed_units = units.iter().any(Units::are_mixed);
        let candidates = Candidate::list([&domain, &outputs.domain], mixed_units, is_designed, settings)?;
        let noise = settings.input_variances(&domain, &units[0].common)?;
        let (laws, inputs) = Law::learn(inputs, &units[0], &distinct, &noise)?;
        let may_pin =
            |&&point: &&usize| !is_designed && (!settings.no_intercept || units[1].mean[point] == 0.0);
        let pinned = units[1].constant.iter().filter(may_pin).copied().collect();
        let independent = Self {
            bases: Basis::ALL.iter().map(|basis| basis.on([&domain, &outputs.domain]).into()).collect(),
            gap: None,
            correlation: 0.0,
            settings,
            candidates,
            laws,
            inputs,
            outputs,
            units,
            pinned,
            groups,
            copies,
            is_designed,
        };
        Ok(independent.with_dependence(&sketch))
    }

    /// That of the inputs.
    pub fn domain(&self) -> &Domain {
        &self.bases[0][0].domain
    }

    pub fn count(&self) -> usize {
        self.outputs.count()
    }

    /// The places of the candidates that may enter the blend.
    pub fn allowed(&self) -> Vec<usize> {
        (0..self.candidates.len()).filter(|&at| self.settings.allows(self.candidates[at])).collect()
    }

    /// About how many bytes `fits` of all the candidates take at once, with their held-out predictions.
    pub fn memory(&self, fits: usize) -> f64 {
        let points = self.units.each_ref().map(|units| units.mean.len() as f64);
        // Past this many pairs, the rows that a fit keeps are compressed, and not all are scored.
        let kept = (self.count() as f64).min((points[0] + points[1]).max(3000.0)) * (points[0] + points[1]);
        let each = |own: &Candidate| 4.0 * kept + fits as f64 * (own.structure.family().entries)(points);
        8.0 * self.candidates.iter().map(each).sum::<f64>()
    }

    pub fn has_gaps(&self) -> bool {
        self.units.iter().flat_map(|units| &units.counts).any(|&count| count < self.count() as f64)
    }

    /// Whether a candidate gains by better guesses in the gaps. The modes of a mask owe nothing to the points that are never
    /// measured. And where the inputs are unknown there too, that costs any candidate more than a guess does.
    pub fn sees_gaps(&self, candidate: Candidate) -> bool {
        let is_scattered = |&count: &f64| count > 0.0 && count < self.count() as f64;
        let unseen = |units: &Units| units.counts.iter().filter(|&&count| count == 0.0).count();
        let is_shared =
            self.outputs.domain.0[0].is_masked() && unseen(&self.units[0]) >= unseen(&self.units[1]);
        candidate.basis != Basis::Masked && !is_shared
            || self.units.iter().flat_map(|units| &units.counts).any(is_scattered)
    }

    pub fn dependence(&self) -> Dependence<'_> {
        match self.gap {
            _ if self.correlation == 0.0 => Dependence::None,
            Some(_) => Dependence::Serial(self.correlation),
            None => Dependence::Grouped(&self.groups, self.correlation),
        }
    }

    pub fn folds(&self) -> Vec<Fold> {
        let key = |values: &ArcArray2<f64>, units: &Units| {
            let direction = normals(values.ncols(), &mut stream(0)) / &units.own;
            values.map_axis(Axis(1), |row| {
                ((&row - &units.mean) * &direction).iter().filter(|term| !term.is_nan()).sum::<f64>()
            })
        };
        let keys =
            key(&self.inputs.values, &self.units[0]) + 0.618 * key(&self.outputs.values, &self.units[1]);
        folds(&self.groups, self.gap, &keys, self.inputs.values.len() + self.outputs.values.len())
    }

    /// The outputs of these rows, with a first guess in their gaps that owes nothing to other rows.
    pub fn first_outputs(&self, rows: &[usize]) -> ArcArray2<f64> {
        let own = self.outputs.select(rows);
        // The mean of a few sparse values at each point is rough, and would live on in the intercept.
        let centre = || if own.are_sparse() { Array1::zeros(own.values.ncols()) } else { own.mean() };
        if self.has_gaps() { own.bridged(&centre(), &self.units[1].own) } else { own.values }
    }

    /// The inputs of these `rows` with complete `outputs`, one for each.
    pub fn centred(&self, rows: &[usize], outputs: &ArcArray2<f64>, dependence: Dependence) -> Centred {
        let [x, y] = &self.units;
        let pairs = |range: std::ops::Range<usize>| {
            let inputs = self.inputs.values.select(Axis(0), &rows[range.clone()]);
            [inputs - &x.mean, &outputs.slice_axis(Axis(0), range.into()) - &y.mean]
        };
        let mut centred = if let Dependence::None = dependence {
            Centred::new(&Array1::ones(rows.len()), pairs)
        } else {
            let ([mut inputs, mut outputs], mut constant) =
                (pairs(0..rows.len()), Array2::ones((rows.len(), 1)));
            for values in [&mut inputs, &mut outputs, &mut constant] {
                dependence.whiten(rows, values);
            }
            let pairs = |range: std::ops::Range<usize>| {
                [&inputs, &outputs].map(|side| side.slice_axis(Axis(0), range.clone().into()).to_owned())
            };
            Centred::new(&constant.remove_axis(Axis(1)), pairs)
        };
        centred.means[0] += &x.mean;
        centred.means[1] += &y.mean;
        centred
    }

    /// The centred rows in standard units. Their noise variance is that of a measurement over `information`.
    pub fn sample(&self, centred: &Centred, rescaled: bool, information: f64) -> Sample<'_> {
        let ([x, y], Settings { noise_std, prior, .. }) = (&self.units, self.settings);
        let scales = [x.scale(rescaled), y.scale(rescaled)];
        Sample {
            inputs: &centred.rows[0] / &scales[0],
            outputs: &centred.rows[1] / &scales[1],
            means: [0, 1].map(|side| &centred.means[side] / &scales[side]),
            scales,
            freedom: centred.count - 1.0,
            weight: centred.weight,
            all_bases: &self.bases,
            noise: noise_std.map(|std| ((std / y.common[0]).powi(2) / information).max(QUIETEST)),
            prior: prior.as_ref().map(|prior| (prior, (x.common[0] / y.common[0]).powi(2))),
            is_designed: self.is_designed,
            is_ranked: self.is_designed || self.has_gaps() || self.domain().0.len() > 1,
            principal: OnceLock::new(),
        }
    }
}
