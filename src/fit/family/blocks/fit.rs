//! Tuning a prior that gives each entry a variance of its own, and conditioning on it.

use super::channels::Channels;
use super::{Block, Blocks, Channel, Entries, solve};
use crate::Result;
use crate::fit::family::{Bases, Fitted, unit_gain};
use crate::fit::prior::{Joint, NoiseTerms, Regression, Terms, Variance, representatives, tune};
use crate::fit::sample::Sample;
use crate::model::{Modes, Sign};
use crate::numerics::linalg::{Cholesky, energies, gathered, product, triangularise};
use crate::space::Expansion;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use std::ops::Range;
use std::sync::Arc;

/// The band of the mode of rank r reaches this many modes over r to either side. On the grid r is the number of points.
/// That keeps a few million entries at any size.
const BUDGET: usize = 1 << 18;
/// The prior is tuned on this many rows, and on half as many where all rows are alike, as on the grid.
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
        let inputs = gathered(&from.coefficients(&sample.inputs), &from.order);
        let outputs = gathered(&to.coefficients(&sample.outputs), &to.order);
        Self { energy: energies(&inputs), totals: energies(&outputs), inputs, outputs }
    }
}

/// Ranges of rows, each with the columns within its band. N pairs tell apart no more than a few N entries of a row,
/// unless a prior that is fixed by hand says which.
fn layout<const N: usize>(
    sample: &Sample,
    to: &Expansion,
    entries: &impl Entries<N>,
) -> Vec<(Range<usize>, Vec<usize>)> {
    let (mut layout, mut first) = (Vec::new(), 0);
    let useful = if sample.prior.is_some() { usize::MAX } else { 3 * sample.freedom as usize };
    while first < to.modes() {
        let rank = if to.is_grid() { to.modes() } else { first + 1 };
        let reach = (BUDGET / rank).min(useful).clamp(16, 512) as f64;
        let rows = first..to.modes().min(first.saturating_add(entries.height(reach)));
        let columns = entries.columns(&rows, reach);
        first = rows.end;
        layout.extend((!columns.is_empty()).then_some((rows, columns)));
    }
    layout
}

/// At most how many means and prior variances that layout has.
pub fn entries([inputs, outputs]: [f64; 2]) -> f64 {
    2.0 * (inputs * outputs).min(48.0 * outputs.max(inputs) + 10.0 * BUDGET as f64)
}

/// `entries` lays out the terms for one input that is a function.
pub(in crate::fit::family) fn fit<E: Entries<N>, const N: usize>(
    sample: &Sample,
    bases @ [from, to]: &Bases,
    sorted: &Sorted,
    entries: impl Fn(&mut Terms, Channel) -> E,
) -> Result<Fitted> {
    let mut terms = Terms::default();
    let entries = Channels::new(&mut terms, bases, sorted, entries);
    let [input_ranks, ranks] = bases.each_ref().map(|modes| modes.ranks());
    let colour = sorted.totals.select(Axis(0), &ranks) / sample.freedom;
    let (noise, layout) =
        (NoiseTerms::new(&mut terms, sample, to, &colour, [0.5, 0.02]), layout(sample, to, &entries));
    let fixed = |rows: Range<usize>, columns: &[usize]| {
        let of_formula = |(formula, factor): (&crate::Values, f64)| {
            let rows =
                Modes { counts: vec![1.0; rows.len()], numbers: rows.map(|j| j as f64 + 1.0).collect() };
            let all = formula.matrix("prior", &rows, columns[columns.len() - 1] + 1, Sign::NonNegative)?;
            Ok::<_, crate::Error>(gathered(&all, columns) * (factor / unit_gain(bases).powi(2)))
        };
        sample.prior.map(of_formula).transpose()
    };
    let inputs_of = |columns: &[usize]| gathered(&sorted.inputs, columns);

    let chosen = representatives(to, &colour, if to.is_grid() { TUNED_ROWS / 2 } else { TUNED_ROWS });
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
                prior: match fixed(j..j + 1, columns)? {
                    Some(row) => row.into_iter().map(Variance::fixed).collect(),
                    None => columns.iter().map(|&k| entries.variance(j, k)).collect(),
                },
                noise: noise.parts(mode),
                likelihood: Joint { gram, energy, cross, total: sorted.totals[j], freedom: sample.freedom },
            });
        }
    }
    let tuned = tune(&terms, &regressions)?;
    let (parameters, noise) = (&tuned.parameters, noise.at(&tuned.parameters));

    let (mut blocks, mut misfits, mut expected) =
        (Vec::new(), &colour * sample.freedom / &noise, noise.clone());
    for (rows, columns) in &layout {
        let variance = |(j, k): (usize, usize)| entries.variance(rows.start + j, columns[k]).at(parameters);
        let prior = fixed(rows.clone(), columns)?
            .unwrap_or_else(|| Array2::from_shape_fn((rows.len(), columns.len()), variance));
        let (outputs, inputs) =
            (to.order[rows.clone()].to_vec(), columns.iter().map(|&k| from.order[k]).collect());
        let (targets, noise) = (sorted.outputs.slice(s![.., rows.clone()]), noise.select(Axis(0), &outputs));
        let own = inputs_of(columns);
        let pairs = [own.view(), targets.view()];
        let mean = match sample.prior {
            Some(_) => solve::exact(pairs, &prior, &noise)?,
            None => solve::mean(pairs, &prior, &noise, sample.freedom)?,
        };
        let residuals = energies(&(product(own.view(), mean.t()) - targets)) / noise;
        let sizes = (mean.pow2() / (&prior + f64::MIN_POSITIVE)).sum_axis(Axis(1));
        outputs.iter().zip(residuals + sizes).for_each(|(&mode, misfit)| misfits[mode] = misfit);
        let signals = prior.dot(&sorted.energy.select(Axis(0), columns)) / sample.freedom;
        outputs.iter().zip(signals).for_each(|(&mode, signal)| expected[mode] += signal);
        blocks.push(Block { outputs, inputs, mean, prior });
    }
    // A row's ln det C, less that for its expected variance alone, changes slowly with the row. So the tuned rows stand
    // for all.
    let simple = expected.ln() * sample.freedom;
    let (mut surprise, share) =
        (simple.sum(), to.modes() as f64 / chosen.iter().map(|(_, count)| count).sum::<f64>());
    for (row, (mode, count, inputs)) in regressions.iter().zip(counts) {
        let own = ln_determinant(inputs.view(), &(row.variances(parameters).0 / noise[mode]))?;
        surprise += share * count * (own + sample.freedom * noise[mode].ln() - simple[mode]);
    }
    let design = gathered(&sorted.inputs, &input_ranks);
    let design = if design.nrows() > design.ncols() { triangularise(design.view()) } else { design };
    let posterior = Arc::new(Blocks { blocks, noise, design, freedom: sample.freedom });
    Ok(Fitted { posterior, ln_evidence: -0.5 * (surprise + misfits.sum()) - tuned.price })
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
