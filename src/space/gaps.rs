//! Filling gaps with their conditional mean under a Gaussian law, and what that leaves in doubt.
//!
//! With the precision Q, the missing values m have the mean −Q_mm⁻¹ Q_mo x_o and the covariance Q_mm⁻¹.

use super::complete::Doubts;
use super::gaussian::{Gaussian, Precision};
use super::{Functions, Grid, Units};
use crate::Result;
use crate::numerics::linalg::{Cholesky, gathered, scattered, standard};
use crate::numerics::{Stream, stream};
use ndarray::{ArcArray2, Array1, Array2, Axis, Zip};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The doubt in a gap is kept as at most this many patterns of error. Past it they are random, and a 95% band that
/// rests on nothing else holds 94%.
const PATTERNS: usize = 32;
/// Gaps are solved for this many points at a time, which takes about a millisecond.
const BLOCK: usize = 512;
/// A law is learnt from about this many values at most, which bounds its time and its size in a model.
const EXAMPLE_VALUES: usize = 1 << 18;

/// The functions that a law was learnt from. Each is completed as if it had been left out.
struct Examples<'a> {
    rows: &'a [usize],
    values: &'a ArcArray2<f64>,
    /// The factor on each one's outer product in the covariance.
    factor: f64,
}

impl Gaussian {
    /// Those of the `rows` that a law is learnt from.
    pub(super) fn examples(rows: &[usize], grid: &Grid) -> Vec<usize> {
        let count = (EXAMPLE_VALUES / grid.points()).clamp(64, 1000).min(rows.len());
        (0..count).map(|at| rows[at * rows.len() / count]).collect()
    }

    /// Learns the law from the functions in `rows`, which are in order, and completes all of them.
    ///
    /// Gaps are drawn from the law and the law is estimated again, in turns. Each turn leaves of the first guess's
    /// error about the share of values that are missing.
    pub(super) fn learn(
        functions: Functions,
        units: &Units,
        rows: &[usize],
    ) -> Result<(Self, ArcArray2<f64>, Doubts)> {
        let grid = &functions.domain.0[0];
        let rows = Self::examples(rows, grid);
        let (chosen, all) = (functions.select(&rows), Vec::from_iter(0..rows.len()));
        let missing = chosen.gaps() as f64 / chosen.values.len() as f64;
        let (mut values, rng) = (chosen.bridged(&units.mean, &units.own), &mut stream(0));
        let (mut law, mut factor) = Self::estimate(grid, &values, &units.own)?;
        for _ in 0..(1e-4f64.ln() / missing.ln()).min(16.0) as usize {
            let examples = Examples { rows: &all, values: &values, factor };
            values = law.condition(chosen.values.clone(), Some(examples), Some(rng))?.0;
            (law, factor) = Self::estimate(grid, &values, &units.own)?;
        }
        let examples = Examples { rows: &rows, values: &values, factor };
        let (values, doubts) = law.condition(functions.values, Some(examples), None)?;
        Ok((law, values, doubts))
    }

    /// Completes new functions.
    pub(super) fn fill(&self, values: ArcArray2<f64>) -> Result<(ArcArray2<f64>, Doubts)> {
        self.condition(values, None, None)
    }

    /// Fills the gaps with their mean or, given a stream, with a draw.
    fn condition(
        &self,
        mut values: ArcArray2<f64>,
        examples: Option<Examples>,
        rng: Option<&mut Stream>,
    ) -> Result<(ArcArray2<f64>, Doubts)> {
        let mut sharing = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for (row, function) in values.rows().into_iter().enumerate() {
            if function.iter().any(|value| value.is_nan()) {
                let missing = (0..function.len()).filter(|&point| function[point].is_nan()).collect();
                sharing.entry(missing).or_default().push(row);
            }
        }
        let mut places = vec![None; values.nrows()];
        if sharing.is_empty() {
            return Ok((values, Doubts::of_errors(places, self.mean.len(), Vec::new())));
        }
        let precision = self.precision();
        let draws = rng.map(|rng| precision.draws(values.nrows(), rng));
        let probes =
            draws.is_none().then(|| precision.draws(PATTERNS, &mut stream(0)) / (PATTERNS as f64).sqrt());
        let solve = |(missing, rows): (&Vec<usize>, &Vec<usize>)| {
            let gap = Gap::new(&precision, missing, values.ncols())?;
            let fill = |&row: &usize| {
                let known = (&values.row(row) - &self.mean) / &self.scale;
                let own = examples.as_ref().and_then(|examples| {
                    let own = (&examples.values.row(examples.rows.binary_search(&row).ok()?) - &self.mean)
                        / &self.scale;
                    Some((own, examples.factor, examples.rows.len() as f64))
                });
                gap.fill(known, own, draws.as_ref().map(|draws| draws.row(row).to_owned()))
            };
            let errors =
                probes.as_ref().map(|probes| gap.errors(probes) * self.scale.select(Axis(0), missing));
            Ok((rows.iter().map(fill).collect::<Vec<_>>(), errors))
        };
        let solved: Vec<_> = sharing.par_iter().map(solve).collect::<Result<_>>()?;
        let mut doubts = Vec::new();
        for ((missing, rows), (fills, errors)) in sharing.into_iter().zip(solved) {
            for (row, fill) in rows.into_iter().zip(fills) {
                places[row] = errors.is_some().then_some(doubts.len());
                for (&point, value) in missing.iter().zip(fill) {
                    values[[row, point]] = self.mean[point] + self.scale[point] * value;
                }
            }
            doubts.extend(errors.map(|errors| (missing, errors)));
        }
        Ok((values, Doubts::of_errors(places, self.mean.len(), doubts)))
    }
}

/// The system Q_mm for one set of missing points.
struct Gap<'a> {
    precision: &'a Precision<'a>,
    missing: &'a [usize],
    points: usize,
    /// The factors of its diagonal blocks.
    factors: Vec<Cholesky>,
}

impl<'a> Gap<'a> {
    fn new(precision: &'a Precision, missing: &'a [usize], points: usize) -> Result<Self> {
        let factor = |points: &[usize]| {
            let mut block = precision.block(points);
            block.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-13));
            Cholesky::new(block)
        };
        Ok(Self {
            precision,
            missing,
            points,
            factors: missing.chunks(BLOCK).map(factor).collect::<Result<_>>()?,
        })
    }

    /// The missing values of a function. If it is one of `count` examples, its `own` term is first taken out of the
    /// law, by the formula of Sherman and Morrison. A `draw` of covariance Q turns the mean into a draw.
    fn fill(
        &self,
        known: Array1<f64>,
        own: Option<(Array1<f64>, f64, f64)>,
        draw: Option<Array1<f64>>,
    ) -> Array1<f64> {
        let (own, factor, count) = own.unwrap_or((Array1::zeros(self.points), 0.0, 2.0));
        let shift = &own / (count - 1.0).max(1.0);
        let known = (known + &shift).mapv(|value| if value.is_nan() { 0.0 } else { value });
        let mut images = self.precision.apply(&ndarray::stack![Axis(0), known, own]);
        let (along, distance) = (images.row(1).dot(&known), images.row(1).dot(&own));
        draw.inspect(|draw| images.row_mut(0).scaled_add(1.0, draw));
        let images = gathered(&images, self.missing);
        let solved = self.solve(images.clone());
        let (mean, lever, pull) = (-&solved.row(0), solved.row(1), images.row(1));
        let factor = factor * count / (count - 1.0).max(1.0);
        let gain = factor / (1.0 - factor * distance).max(f64::EPSILON);
        let step = gain * (along + pull.dot(&mean)) / (1.0 + gain * pull.dot(&lever));
        mean - &lever * step - shift.select(Axis(0), self.missing)
    }

    /// Rows whose outer products sum to Q_mm⁻¹: exactly for a few points, and otherwise on average.
    fn errors(&self, probes: &Array2<f64>) -> Array2<f64> {
        if self.missing.len() <= PATTERNS {
            return self.factors[0].inverse_factor().reversed_axes();
        }
        self.solve(gathered(probes, self.missing))
    }

    fn by_blocks(&self, rows: Array2<f64>) -> Array2<f64> {
        let mut rows = standard(rows);
        for mut row in rows.rows_mut() {
            let blocks = row.as_slice_mut().expect("standard layout").chunks_mut(BLOCK);
            blocks.zip(&self.factors).for_each(|(block, factor)| factor.solve(block));
        }
        rows
    }

    /// Q_mm⁻¹ times each row: at once for one block, and for more by conjugate gradients with the blocks as the
    /// preconditioner. They stop when what is left is about a hundredth of a conditional standard deviation.
    fn solve(&self, mut residuals: Array2<f64>) -> Array2<f64> {
        let mut directions = self.by_blocks(residuals.clone());
        if self.factors.len() == 1 {
            return directions;
        }
        let dots = |a: &Array2<f64>, b: &Array2<f64>| (a * b).sum_axis(Axis(1)).insert_axis(Axis(1));
        let ratio = |a: &Array2<f64>, b: &Array2<f64>| {
            Zip::from(a).and(b).map_collect(|a, &b| if b > 0.0 { a / b } else { 0.0 })
        };
        let (mut solution, mut progress) = (Array2::zeros(residuals.dim()), dots(&residuals, &directions));
        for _ in 0..self.missing.len() {
            let images = self.precision.apply(&scattered(&directions, self.missing, self.points));
            let images = gathered(&images, self.missing);
            let steps = ratio(&progress, &dots(&directions, &images));
            solution += &(&directions * &steps);
            residuals -= &(images * &steps);
            let preconditioned = self.by_blocks(residuals.clone());
            let next = dots(&residuals, &preconditioned);
            if next.iter().all(|&left| left < 1e-4 / PATTERNS as f64) {
                break;
            }
            (directions, progress) = (preconditioned + directions * ratio(&next, &progress), next);
        }
        solution
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::bases::random_functions;
    use crate::numerics::Transform;

    fn inverse(matrix: Array2<f64>) -> Array2<f64> {
        let root = Cholesky::new(matrix).unwrap().inverse_factor();
        root.dot(&root.t())
    }

    /// The conditional mean of centred `values` in their gaps, and its variances, from the dense `covariance`.
    fn plain(covariance: &Array2<f64>, values: &Array1<f64>) -> (Vec<usize>, Array1<f64>, Array1<f64>) {
        let (missing, known): (Vec<usize>, Vec<usize>) =
            (0..values.len()).partition(|&point| values[point].is_nan());
        let block = |a: &[usize], b: &[usize]| gathered(&covariance.select(Axis(0), a), b);
        let gain = block(&missing, &known).dot(&inverse(block(&known, &known)));
        let variances =
            &block(&missing, &missing).diag() - (&gain * &block(&missing, &known)).sum_axis(Axis(1));
        let mean = gain.dot(&values.select(Axis(0), &known));
        (missing, mean, variances)
    }

    #[test]
    fn gaps_get_their_conditional_law_in_any_dimension_and_at_any_size() {
        // Few missing points are exact, more have random patterns of error, and very many take several blocks.
        for (shape, hole) in [(&[20][..], 5..9), (&[5, 6, 4], 30..100), (&[30, 30], 100..800)] {
            let all = random_functions(Transform::Sine, 31, shape, 1.0, &mut stream(1)).unwrap();
            let mut all = Functions::new(&all, "").unwrap();
            let (points, ones) = (all.domain.points(), Array1::ones(all.domain.points()));
            let examples = all.values.slice(ndarray::s![1.., ..]).to_shared();
            let (law, factor) = Gaussian::estimate(&all.domain.0[0], &examples, &ones).unwrap();
            let covariance = inverse(law.precision().apply(&Array2::eye(points)));
            all.values.slice_mut(ndarray::s![..2, hole]).fill(f64::NAN);
            let assert_filled =
                |found: &ArcArray2<f64>, row: usize, mean: &Array1<f64>, covariance: &Array2<f64>| {
                    let (missing, wanted, variances) = plain(covariance, &(&all.values.row(row) - mean));
                    let misses = (&found.row(0) - mean).select(Axis(0), &missing) - wanted;
                    assert!((misses.pow2() / &variances).iter().all(|&square| square < 1e-4), "{shape:?}");
                    (missing, variances)
                };

            let (new, doubts) = law.fill(all.select(&[0]).values).unwrap();
            let (missing, variances) = assert_filled(&new, 0, &law.mean, &covariance);
            let mut found = Array2::zeros((1, points));
            doubts.add_variances(&[0], &mut found, Array2::clone);
            let found = found.row(0).select(Axis(0), &missing);
            let standard_error = if missing.len() > PATTERNS { (2.0 / PATTERNS as f64).sqrt() } else { 1e-9 };
            assert!(((found / variances).mean().unwrap() - 1.0).abs() < 2.0 * standard_error, "{shape:?}");

            // An example is completed by the mean and the covariance of the others.
            let own = (&examples.row(0) - &law.mean).insert_axis(Axis(0));
            let left_out = Examples { rows: &Vec::from_iter(0..30), values: &examples, factor };
            let found = law.condition(all.select(&[1]).values, Some(left_out), None).unwrap().0;
            let others = &covariance - own.t().dot(&own) * (factor * 30.0 / 29.0);
            assert_filled(&found, 1, &(&law.mean - &own.row(0) / 29.0), &others);
        }
    }
}
