//! Tuning a prior that gives each entry a variance of its own, and conditioning on it.

use super::channels::Channels;
use super::draft::Draft;
use super::layout::layout;
use super::{Blocks, Channel, Entries, active, kin};
use crate::Result;
use crate::fit::family::{Bases, Earlier, Fitted, are_curves, parameters, unit_gain};
use crate::fit::prior::{Joint, NoiseTerms, Regression, Terms, Variance, representatives, tune};
use crate::fit::sample::Sample;
use crate::model::{Modes, Sign};
use crate::numerics::linalg::{Cholesky, energies, gathered, product, reordered, triangularise};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use std::sync::Arc;

/// The prior is tuned on this many rows, and on half as many where all rows are alike, as on the grid. Fields have twice
/// the parameters, and get twice the rows.
const TUNED_ROWS: usize = 24;

/// A sample's coefficients in the order of frequency, and their sums of squares.
pub struct Sorted {
    pub inputs: Array2<f64>,
    pub outputs: Array2<f64>,
    pub energy: Array1<f64>,
    pub totals: Array1<f64>,
}

impl Sorted {
    pub(in crate::fit::family) fn new(sample: &Sample, [from, to]: &Bases) -> Self {
        let inputs = reordered(from.coefficients(&sample.inputs), &from.order);
        let outputs = reordered(to.coefficients(&sample.outputs), &to.order);
        Self { energy: energies(&inputs), totals: energies(&outputs), inputs, outputs }
    }
}

/// `entries` lays out the terms for one input that is a function.
pub(in crate::fit::family) fn fit<E: Entries<N>, const N: usize>(
    sample: &Sample,
    bases @ [from, to]: &Bases,
    sorted: &Sorted,
    earlier: Earlier,
    entries: impl Fn(&mut Terms, Channel) -> E,
) -> Result<Fitted> {
    let mut terms = Terms::default();
    let entries = Channels::new(&mut terms, bases, sorted, entries);
    let [input_ranks, ranks] = bases.each_ref().map(|modes| modes.ranks());
    let colour = sorted.totals.select(Axis(0), &ranks) / sample.freedom;
    let (noise, layout) =
        (NoiseTerms::new(&mut terms, sample, to, &colour, [0.5, 0.02]), layout(sample, bases, &entries));
    let fixed = |rows: &[usize], columns: &[usize]| {
        let of_formula = |(formula, factor): (&crate::Values, f64)| {
            let rows = Modes {
                counts: vec![1.0; rows.len()],
                numbers: rows.iter().map(|&j| j as f64 + 1.0).collect(),
            };
            let all = formula.matrix("prior", &rows, columns[columns.len() - 1] + 1, Sign::NonNegative)?;
            Ok::<_, crate::Error>(gathered(&all, columns) * (factor / unit_gain(bases).powi(2)))
        };
        sample.prior.map(of_formula).transpose()
    };
    let inputs_of = |columns: &[usize]| gathered(&sorted.inputs, columns);

    let are_fields = !are_curves([&from.domain, &to.domain]);
    let count = if are_fields { 2 * TUNED_ROWS } else { TUNED_ROWS };
    let chosen = representatives(to, &colour, if to.is_grid() { count / 2 } else { count });
    let grams = layout
        .iter()
        .filter(|(rows, _)| chosen.iter().any(|&(mode, _)| rows.contains(&ranks[mode])))
        .map(|block| {
            let inputs = inputs_of(&block.1);
            let gram = product(inputs.t(), inputs.view());
            (block, inputs, gram.diag().to_owned(), gram)
        });
    let (grams, mut regressions, mut counts) = (grams.collect::<Vec<_>>(), Vec::new(), Vec::new());
    for ((rows, columns), inputs, energy, gram) in &grams {
        for &(mode, count) in chosen.iter().filter(|(mode, _)| rows.contains(&ranks[*mode])) {
            let j = ranks[mode];
            let cross = sorted.outputs.column(j).dot(inputs);
            counts.push((mode, count, inputs));
            regressions.push(Regression {
                // A row that stands for many is one row of evidence about them, and the noise of real data is shared
                // between rows. So it counts for less than the root of their number.
                weight: 0.6 * count.sqrt(),
                prior: match fixed(&[j], columns)? {
                    Some(row) => row.into_iter().map(Variance::fixed).collect(),
                    None => columns.iter().map(|&k| entries.variance(j, k)).collect(),
                },
                noise: noise.parts(mode),
                likelihood: Joint { gram, energy, cross, total: sorted.totals[j], freedom: sample.freedom },
            });
        }
    }
    let tuned = tune(&terms, &regressions, parameters(earlier))?;
    let (parameters, noise) = (&tuned.parameters, noise.at(&tuned.parameters));

    let draft = |rows: &[usize], columns: &[usize]| {
        let variance = |(j, k): (usize, usize)| entries.variance(rows[j], columns[k]).at(parameters);
        let variances = fixed(rows, columns)?
            .unwrap_or_else(|| Array2::from_shape_fn((rows.len(), columns.len()), variance));
        Ok(Draft::new(sorted, rows, columns, variances, rows.iter().map(|&j| noise[to.order[j]]).collect()))
    };
    let loudness = Array1::from_iter(to.order.iter().map(|&mode| colour[mode] / noise[mode]));
    let drafts_of = |(rows, columns): &(Vec<usize>, Vec<usize>)| match sample.prior {
        Some(_) => Ok(vec![draft(rows, columns)?]),
        None => active::drafts(rows, columns, &entries, &loudness, are_fields, sorted, draft),
    };
    let drafts = layout.par_iter().map(drafts_of).collect::<Result<Vec<_>>>()?;
    let mut drafts = Vec::from_iter(drafts.into_iter().flatten());
    drafts.retain(|draft| !draft.columns.is_empty());
    let mut informed = vec![Vec::new(); to.modes()];
    if are_fields && !to.is_grid() {
        let mut messages = vec![Vec::new(); to.modes()];
        let found: Vec<_> = drafts.par_iter().map(|draft| draft.messages(sorted, sample.freedom)).collect();
        drafts
            .iter()
            .flat_map(|draft| &draft.rows)
            .zip(found.into_iter().flatten())
            .for_each(|(&j, own)| messages[j] = own);
        informed = kin::priors(&entries, &messages);
    }
    let solved = drafts.into_par_iter().map(|draft| draft.solve(sample, bases, sorted, &informed));
    let (mut blocks, mut misfits, mut expected) =
        (Vec::new(), &colour * sample.freedom / &noise, noise.clone());
    for (block, own, signals) in solved.collect::<Result<Vec<_>>>()? {
        for (at, &mode) in block.outputs.iter().enumerate() {
            (misfits[mode], expected[mode]) = (own[at], expected[mode] + signals[at] / sample.freedom);
        }
        blocks.push(block);
    }
    // A row's ln det C, less that for its expected variance alone, changes slowly with the row. So the tuned rows stand
    // for all. They cost as much as the posterior, and are left out where nobody asks for the likelihood.
    let simple = expected.ln() * sample.freedom;
    let (mut surprise, share) =
        (simple.sum(), to.modes() as f64 / chosen.iter().map(|(_, count)| count).sum::<f64>());
    for (row, (mode, count, inputs)) in regressions.iter().zip(counts).filter(|_| sample.is_ranked) {
        let own = ln_determinant(inputs.view(), &(row.variances(parameters).0 / noise[mode]))?;
        surprise += share * count * (own + sample.freedom * noise[mode].ln() - simple[mode]);
    }
    let design = gathered(&sorted.inputs, &input_ranks);
    let design = if design.nrows() > design.ncols() { triangularise(design.view()) } else { design };
    let posterior = Arc::new(Blocks { blocks, noise, design, freedom: sample.freedom });
    Ok(Fitted {
        posterior,
        ln_evidence: -0.5 * (surprise + misfits.sum()) - tuned.price,
        tuning: tuned.into(),
    })
}

/// ln det(I + X diag(`ratios`) Xᵀ), from the smaller of the two forms that have it.
fn ln_determinant(inputs: ArrayView2<f64>, ratios: &Array1<f64>) -> Result<f64> {
    let seen = Vec::from_iter(
        (0..ratios.len())
            .zip(ratios * energies(&inputs))
            .filter(|(_, signal)| *signal > 1e-3)
            .map(|(k, _)| k),
    );
    let scaled = gathered(&inputs, &seen) * ratios.select(Axis(0), &seen).sqrt();
    let tall = if scaled.nrows() < scaled.ncols() { scaled.t() } else { scaled.view() };
    let mut gram = product(tall.t(), tall);
    gram.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-14) + 1.0);
    Ok(Cholesky::new(gram)?.ln_determinant())
}
