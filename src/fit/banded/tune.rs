//! Tuning the banded prior and the noise by marginal likelihood.
//!
//! ```text
//! σ²_jk = c j^−p k^−p′ (1 + (j − k − d)² / (w jᵃ)²)^−q exp(−b (j² + k²)),
//! γ_j²  = white + share · v_j j^β,
//! ```
//!
//! with one more factor on the diagonal, and one on the half of the entries that operators often leave empty: those
//! with j − k odd for a symmetric one or, on the grid, those with k > j for a causal one. Only the grid has a delay d.
//! v_j is the variance of output mode j, so the noise can be anything from white to the colour of the outputs.

use super::super::sample::{QUIETEST, Sample};
use super::split;
use crate::matrix::{Row, Statistics};
use crate::model::Modes;
use crate::numerics::linalg::{gram_of_upper, product};
use crate::numerics::optimise::minimise;
use crate::numerics::{Slope, Transform};
use ndarray::{Array1, Array2, Axis};

/// ln c, p, p′, ln q, ln w, a, ln b, d, the logarithms of the diagonal's and the half's factor, ln white, ln
/// share and β.
type Parameters = [f64; ALL];
const ALL: usize = 13;
/// How many of them are the prior's.
const PRIOR: usize = 10;
/// The size of a sane step in each.
const STEPS: Parameters = [2.0, 1.0, 1.0, 0.4, 1.0, 0.5, 3.0, 1.5, 2.0, 1.5, 0.3, 3.0, 1.0];
/// How far from its start each may plausibly end. This only keeps flat directions from drifting.
const SPREADS: Parameters = [10.0, 3.0, 3.0, 1.5, 3.0, 1.0, 5.0, 20.0, 5.0, 5.0, 30.0, 30.0, 2.0];

/// A mode's number j, and its logarithm about the middle of the modes that usually matter.
#[derive(Clone, Copy)]
struct Mode {
    number: f64,
    ln: f64,
    /// Where it lies among the output modes. A wave that is too fine for the output grid shows there as its alias.
    place: f64,
}

struct Family {
    inputs: Vec<Mode>,
    outputs: Vec<Mode>,
    /// v_j.
    variances: Array1<f64>,
    on_grid: bool,
    fixed_prior: Option<Array2<f64>>,
    fixed_noise: Option<f64>,
}

/// The prior variances and the noise variances. `numbers` are those of the input and of the output modes.
pub(super) fn tune(
    sample: &Sample,
    statistics: &Statistics,
    basis: Transform,
    numbers: [Array1<f64>; 2],
    fixed_prior: Option<Array2<f64>>,
) -> (Array2<f64>, Array1<f64>) {
    let ((rows, columns), freedom, on_grid) =
        (statistics.shape(), sample.freedom, basis == Transform::Identity);
    let (gram, totals) = (
        gram_of_upper(statistics.design.view()),
        statistics.targets.pow2().sum_axis(Axis(1)) + &statistics.residuals,
    );
    let energy = gram.diag().to_owned();
    // On the grid no point is special, and output points are placed among the input ones.
    let (period, constant) = (2.0 * sample.grids.points().1 as f64, f64::from(basis != Transform::Sine));
    let alias = |frequency: f64| (frequency - period * (frequency / period).round()).abs();
    let mode = |number: f64, stretch: f64| match on_grid {
        true => Mode { number, ln: 0.0, place: (number - 0.5) * stretch },
        false => Mode { number, ln: (number / 8.0).ln(), place: alias(number - constant) },
    };
    let modes =
        |numbers: &Array1<f64>, stretch| numbers.iter().map(|&number| mode(number, stretch)).collect();
    let (inputs, outputs) = (modes(&numbers[0], 1.0), modes(&numbers[1], columns as f64 / rows as f64));
    let family = Family {
        inputs,
        outputs,
        variances: &totals / freedom,
        on_grid,
        fixed_prior,
        fixed_noise: sample.noise,
    };

    // A dozen or two rows, each weighted by how many it stands for, are enough to tune on.
    let chosen: Vec<(usize, f64)> = if on_grid {
        let stride = rows.div_ceil(12);
        (stride / 2..rows).step_by(stride).map(|j| (j, stride as f64)).collect()
    } else {
        let thinned = Modes::thinned(rows, 2);
        thinned.numbers.iter().map(|&j| j as usize - 1).zip(thinned.counts).collect()
    };
    let places: Vec<usize> = chosen.iter().map(|(j, _)| *j).collect();
    let crosses = product(statistics.targets.select(Axis(0), &places).view(), statistics.design.view());

    let start = family.start(&(&energy / freedom));
    let at = |moves: &[f64]| -> Parameters { std::array::from_fn(|i| start[i] + STEPS[i] * moves[i]) };
    let objective = |moves: &[f64]| {
        let (parameters, mut value, mut gradient) = (at(moves), 0.0, [0.0; ALL]);
        let mut slopes = vec![[0.0; PRIOR]; columns];
        for (&(j, count), cross) in chosen.iter().zip(crosses.rows()) {
            let (prior, (own_noise, noise_slopes)) =
                (family.prior(&parameters, j, &mut slopes), family.noise(&parameters, j));
            let (strong, noise) = split(prior.view(), &energy, own_noise, freedom);
            let row =
                Row::from_products(&gram, cross, totals[j], &strong, prior.select(Axis(0), &strong), noise)
                    .ok()?;
            value -= count * row.ln_evidence(freedom, noise);
            // The derivatives in the logarithms of all variances sum to that of a common factor, which gives
            // the noise's.
            let strong_pulls = 0.5 * (1.0 - row.standardised.pow2() - row.remaining());
            let noise_pull = (0.5 * (freedom - row.misfit) - strong_pulls.sum()) / noise;
            let mut pulls = prior * &energy * (noise_pull / freedom);
            strong.iter().zip(strong_pulls).for_each(|(&k, pull)| pulls[k] = pull);
            for (pull, slopes) in pulls.iter().zip(&slopes) {
                gradient.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += count * pull * slope);
            }
            gradient[PRIOR..]
                .iter_mut()
                .zip(noise_slopes)
                .for_each(|(sum, slope)| *sum += count * noise_pull * slope);
        }
        let drifts: Parameters = std::array::from_fn(|i| (parameters[i] - start[i]) / SPREADS[i]);
        value += 0.5 * drifts.iter().map(|drift| drift * drift).sum::<f64>();
        Some((value, (0..ALL).map(|i| STEPS[i] * (gradient[i] + drifts[i] / SPREADS[i])).collect()))
    };
    // A gain of less than one in the log likelihood is no evidence.
    let best = at(&minimise(objective, vec![0.0; ALL], 1.0, 40));

    let (mut prior, mut slopes) = (Array2::zeros((rows, columns)), vec![[0.0; PRIOR]; columns]);
    prior
        .rows_mut()
        .into_iter()
        .enumerate()
        .for_each(|(j, mut row)| row.assign(&family.prior(&best, j, &mut slopes)));
    (prior, Array1::from_shape_fn(rows, |j| family.noise(&best, j).0))
}

impl Family {
    /// A prior that follows the ratio of output to input variance over the first modes, and mostly white noise.
    fn start(&self, input_variances: &Array1<f64>) -> Parameters {
        let first = if self.on_grid { usize::MAX } else { 16 };
        let ratio = |(mode, (x, y)): (&Mode, (&f64, &f64))| (mode.ln.exp(), (y + 1e-9) / (x + 1e-9));
        let ratios: Vec<(f64, f64)> = self
            .outputs
            .iter()
            .zip(input_variances.iter().zip(&self.variances))
            .take(first)
            .map(ratio)
            .collect();
        let decay = Slope::of_exact(&ratios).map_or(0.0, |slope| slope.rate.clamp(-8.0, 8.0));
        let level =
            ratios.iter().map(|(j, ratio)| ratio.ln() + decay * j.ln()).sum::<f64>() / ratios.len() as f64;
        let mut sorted = self.variances.to_vec();
        sorted.sort_by(f64::total_cmp);
        let white = (0.5 * sorted[sorted.len() / 4]).max(QUIETEST).ln();
        [level - 1.5, decay / 2.0, decay / 2.0, 0.4, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, white, -4.0, 0.0]
    }

    /// Row j of the prior. `slopes` receives the derivatives of each entry's logarithm.
    fn prior(&self, parameters: &Parameters, j: usize, slopes: &mut [[f64; PRIOR]]) -> Array1<f64> {
        if let Some(fixed) = &self.fixed_prior {
            return fixed.row(j).to_owned();
        }
        let [
            level,
            output_decay,
            input_decay,
            ln_tail,
            ln_width,
            growth,
            ln_cutoff,
            delay,
            diagonal,
            half,
            ..,
        ] = *parameters;
        let (output, tail) = (self.outputs[j], ln_tail.exp());
        let cutoff = if self.on_grid { 0.0 } else { ln_cutoff.exp() / (self.inputs.len() as f64).powi(2) };
        let narrowness = (-2.0 * (ln_width + growth * output.ln)).exp();
        let entry = |(input, slopes): (&Mode, &mut [f64; PRIOR])| {
            let lag = output.place - input.place;
            let distance = lag - delay;
            let (band, far) =
                (narrowness * distance * distance, cutoff * (output.number.powi(2) + input.number.powi(2)));
            let (fall, widen) = (tail * (1.0 + band).ln(), 2.0 * tail * band / (1.0 + band));
            let is_diagonal = f64::from(lag.abs() < 0.5);
            let (shift, in_half) = match self.on_grid {
                true => (2.0 * tail * narrowness * distance / (1.0 + band), f64::from(lag <= -0.5)),
                false => (0.0, f64::from(lag.abs() as u32 % 2 == 1)),
            };
            *slopes = [
                1.0,
                -output.ln,
                -input.ln,
                -fall,
                widen,
                widen * output.ln,
                -far,
                shift,
                is_diagonal,
                in_half,
            ];
            let ln = level - output_decay * output.ln - input_decay * input.ln - fall - far
                + diagonal * is_diagonal
                + half * in_half;
            ln.clamp(-150.0, 100.0).exp()
        };
        self.inputs.iter().zip(slopes).map(entry).collect()
    }

    /// Row j's noise variance, and its derivatives.
    fn noise(&self, parameters: &Parameters, j: usize) -> (f64, [f64; 3]) {
        let ([.., ln_white, ln_share, colour], ln) = (*parameters, self.outputs[j].ln);
        let (white, coloured) = (ln_white.exp(), (ln_share + colour * ln).exp() * self.variances[j]);
        // The likelihood is computed from sums of squares, which lose their digits under a fainter noise.
        let floor = QUIETEST + 1e-10 * self.variances[j];
        self.fixed_noise.map_or((floor + white + coloured, [white, coloured, coloured * ln]), |noise| {
            (noise.max(floor), [0.0; 3])
        })
    }
}
