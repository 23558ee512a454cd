//! Cross-validation in which every candidate is tuned afresh without the pairs that it is scored on.

use super::blend::{Blend, Part};
use super::pairs::Pairs;
use super::sample::{MANY, Sample};
use super::{Candidate, Component, Settings, candidate};
use crate::Result;
use crate::error::require;
use crate::numerics::{Progress, normals, stream};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::Range;

const FOLDS: usize = 5;
/// With many pairs one split is enough, and it holds out about this many at most.
const MOST_HELD_OUT: usize = 2000;

/// Which pairs are held out together.
pub(super) struct Folds {
    /// The group of each pair.
    pub groups: Vec<usize>,
    /// The pairs of each part. A part's blend is weighed on the other parts.
    parts: Vec<Vec<usize>>,
    /// The parts that each fold holds out.
    folds: Vec<Vec<usize>>,
}

impl Folds {
    /// Groups are dealt out in an order that their values decide, so the order of the rows changes nothing.
    pub fn new(pairs: &Pairs, names: Option<&[String]>, given: usize) -> Result<Self> {
        let count = pairs.rows.len();
        let groups: Vec<usize> = match names {
            Some(names) => {
                require!(
                    names.len() == given,
                    "groups",
                    "there are {} group names for {given} pairs; give one for each",
                    names.len()
                );
                let mut first = HashMap::new();
                pairs
                    .rows
                    .iter()
                    .enumerate()
                    .map(|(pair, &row)| *first.entry(&names[row]).or_insert(pair))
                    .collect()
            }
            None => (0..count).collect(),
        };
        let keys = [&pairs.inputs, &pairs.outputs]
            .map(|functions| functions.dot(&normals(functions.ncols(), &mut stream(0))));
        let mut members = vec![(0.0, Vec::new()); count];
        for (pair, &group) in groups.iter().enumerate() {
            members[group].0 += keys[0][pair] + 0.618 * keys[1][pair];
            members[group].1.push(pair);
        }
        members.retain(|(_, rows)| !rows.is_empty());
        members.sort_by(|a, b| b.1.len().cmp(&a.1.len()).then(a.0.total_cmp(&b.0)));
        require!(
            members.len() >= 2 && count - members[0].1.len() >= 2,
            "groups",
            "at least 2 pairs must lie outside the largest group"
        );

        let single = count > MANY && members.len() >= FOLDS * FOLDS && members[0].1.len() < count / FOLDS;
        let stride = if single { FOLDS.max(count / MOST_HELD_OUT).min(members.len() / FOLDS) } else { 1 };
        let mut parts = vec![Vec::new(); FOLDS.min(members.len())];
        for (_, rows) in members.into_iter().skip(stride / 2).step_by(stride) {
            parts.iter_mut().min_by_key(|part| part.len()).expect("several parts").extend(rows);
        }
        let folds = if single {
            vec![(0..parts.len()).collect()]
        } else {
            (0..parts.len()).map(|part| vec![part]).collect()
        };
        Ok(Self { groups, parts, folds })
    }

    pub fn count(&self) -> usize {
        self.folds.len()
    }
}

/// Fits every candidate. One that breaks down numerically is replaced by the mean, and so gets no weight.
pub(super) fn fit_all(
    candidates: &[Candidate],
    sample: &Sample,
    progress: &Progress,
) -> Result<Vec<Component>> {
    let fit = |candidate: &Candidate| {
        let component = candidate.fit(sample);
        progress.advance();
        if let Err(crate::Error::Numerical(_)) = component { Candidate::MEAN.fit(sample) } else { component }
    };
    candidates.par_iter().with_max_len(1).map(fit).collect()
}

/// What cross-validation found, in standard units.
pub(super) struct Validation {
    /// The pairs that were held out.
    pub rows: Vec<usize>,
    /// Their places in each part.
    pub parts: Vec<Range<usize>>,
    /// Each candidate's sum of squared residuals.
    pub errors: Array1<f64>,
    pub blend: Blend,
    /// The blend's residuals, with weights from the other parts. Zero where nothing was measured.
    pub residuals: Array2<f64>,
    /// 1 where a value was measured, else 0.
    pub measured: Array2<f64>,
    /// The blend's posterior variances.
    pub variances: Array2<f64>,
    /// The mean number of pairs that a fold trained on.
    pub trained_on: f64,
    /// The least noise variance that a main candidate assumed.
    pub least_noise: f64,
}

impl Validation {
    pub fn new(
        pairs: &Pairs,
        folds: &Folds,
        list: &[(Candidate, bool)],
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Self> {
        let candidates: Vec<Candidate> = list.iter().map(|(candidate, _)| *candidate).collect();
        let (count, width) = pairs.outputs.dim();
        let run = |(fold, held): (usize, &Vec<usize>)| {
            let mut trains = vec![true; count];
            held.iter().flat_map(|&part| &folds.parts[part]).for_each(|&row| trains[row] = false);
            let sample = Sample::new(
                pairs,
                &(0..count).filter(|&row| trains[row]).collect::<Vec<_>>(),
                &folds.groups,
                settings,
            )?;
            let mut components = fit_all(&candidates, &sample, progress)?;
            let parts: Vec<Part> = held
                .iter()
                .map(|&part| Part::new(fold, pairs, &folds.parts[part], &sample, &components))
                .collect();
            components.iter_mut().for_each(Component::forget_matrix);
            Ok(((components, sample.freedom + 1.0), parts))
        };
        let (mut fitted, parts): (Vec<_>, Vec<_>) =
            folds.folds.par_iter().enumerate().with_max_len(1).map(run).collect::<Result<_>>()?;
        let parts: Vec<Part> = parts.into_iter().flatten().collect();

        let blend = Blend::new(parts.iter(), list);
        fitted.iter_mut().for_each(|(components, _)| {
            components.iter_mut().enumerate().for_each(|(at, component)| blend.assign(at, component))
        });
        let blended = |(index, part): (usize, &Part)| {
            let others = parts.iter().enumerate().filter(|(other, _)| *other != index).map(|(_, part)| part);
            Blend::new(others, list).residuals(part).into_iter().collect()
        };
        let variances = |part: &Part| {
            candidate::variances(&fitted[part.fold].0, part.inputs.view(), &pairs.grids)
                .iter()
                .copied()
                .collect::<Vec<f64>>()
        };
        let rows = folds.parts.concat();
        let stacked = |values: Vec<Vec<f64>>| {
            Array2::from_shape_vec((rows.len(), width), values.concat()).expect("a row for each pair")
        };
        let least_noise = |(components, _): &(Vec<Component>, f64)| {
            components
                .iter()
                .filter(|c| c.is_main())
                .filter_map(Component::noise)
                .reduce(f64::min)
                .unwrap_or(0.0)
        };
        Ok(Self {
            least_noise: fitted.iter().map(least_noise).sum::<f64>() / fitted.len() as f64,
            parts: folds
                .parts
                .iter()
                .scan(0, |end, rows| {
                    *end += rows.len();
                    Some(*end - rows.len()..*end)
                })
                .collect(),
            errors: parts.iter().fold(Array1::zeros(list.len()), |sum, part| sum + part.products.diag()),
            residuals: stacked(parts.iter().enumerate().map(blended).collect()),
            measured: pairs.measured.select(Axis(0), &rows).mapv(f64::from),
            variances: stacked(parts.par_iter().map(variances).collect()),
            trained_on: fitted.iter().map(|(_, pairs)| pairs).sum::<f64>() / fitted.len() as f64,
            blend,
            rows,
        })
    }
}
