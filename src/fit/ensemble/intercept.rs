//! The intercept, as one more unknown with a prior of its own.
//!
//! The centred pairs tell of the operator L alone. Their mean is one more pair, ȳ = a + L x̄ + noise, and the only one
//! that tells of the intercept a. Its prior is what constant offsets in the inputs and the outputs make of zero, plus a
//! smooth function whose size is tuned, and may be none. The offsets are free, so adding a constant to all inputs, or
//! to all outputs, changes nothing.

use crate::Result;
use crate::fit::basis::{Bases, Basis};
use crate::fit::member::{Operator, batch};
use crate::fit::prior::{Independent, Part, Regression, Terms, Variance, representatives, tune};
use crate::fit::sample::Sample;
use crate::numerics::linalg::energies;
use crate::space::{Expansion, Units};
use ndarray::{Array1, Array2, Axis, concatenate, s, stack};
use std::sync::Arc;

/// The smooth part must raise the log likelihood by this much beyond the price of its tuning: two standard errors.
const PRICE: f64 = 2.0;
/// On designed inputs any intercept costs a whole direction of the operator, and the prior there is a guess. So it must
/// stand out by ten standard errors,
const DESIGNED_PRICE: f64 = 50.0;
/// and leave the mean pair a miss of three ordinary outputs, which that one direction is unlikely to give.
const LARGE: f64 = 9.0;
/// The prior is tuned on this many modes.
const TUNED_MODES: usize = 96;

/// What the mean pair says, in standard units.
pub(in crate::fit) struct Intercept {
    /// The prediction for the mean input, and its error variance.
    pub level: Array1<f64>,
    pub variance: Array1<f64>,
    /// Bases, and the share of each mode of the mean output that enters that prediction.
    pub kept: (Arc<Bases>, Array1<f64>),
    /// The log likelihood of the mean pair, given the centred ones.
    pub ln_evidence: f64,
    /// A constant input and its output, if the intercept is so slight that the mean pair has much to tell of the
    /// operator, as where all inputs are alike.
    pub origin: Option<[Array1<f64>; 2]>,
}

/// The mean pair in a basis of waves, scaled to the noise of one pair.
struct MeanPair<'a> {
    bases: &'a Arc<Bases>,
    /// The constant in each channel that the inputs' offset is sought around. For designed inputs it is zero.
    level: Array1<f64>,
    /// The input's offset of one unit. It is zero unless the input is one function, and not designed.
    offset: Array1<f64>,
    /// The size of a coefficient at each output point.
    unit: Array1<f64>,
    noise: Array1<f64>,
    output: Array1<f64>,
    constant: Array1<f64>,
    /// The responses to the mean input about its own level, and to a constant.
    responses: Array2<f64>,
    /// Their posterior variances, and then those of a few ordinary inputs.
    doubts: Array2<f64>,
}

/// What the operator and the offsets leave of the mean output.
struct Miss {
    values: Array1<f64>,
    variances: Array1<f64>,
    /// How far the input's offset is below the mean input's level, and the output's offset.
    offsets: [f64; 2],
    ln_evidence: f64,
}

impl<'a> MeanPair<'a> {
    /// From the grid, waves are reached in each point's `own` unit, so that large outputs do not spill into small ones,
    /// and their noise is given the colour of the residuals.
    fn new(sample: &'a Sample, operator: &'a Operator, [inputs, outputs]: &[Units; 2]) -> Self {
        let ([x, y], root) = (&sample.means, sample.weight.sqrt());
        let (domain, mut level) = (&operator.bases[0].domain, &inputs.roots * f64::from(!sample.is_designed));
        let offset = &level * f64::from(domain.is_single());
        for (points, grid) in domain.channels().filter(|_| !sample.is_designed) {
            let (mut level, mean) = (level.slice_mut(s![points.clone()]), x.slice(s![points]));
            // No value of a covariate is more natural than another.
            let own = if grid.is_covariate {
                mean.to_owned()
            } else {
                &level * (level.dot(&mean) / level.dot(&level))
            };
            level.assign(&own);
        }
        let probes = stack![Axis(0), x - &level, offset] * root;
        let mut by_size = Vec::from_iter(energies(&sample.inputs.t()).into_iter().zip(0..));
        by_size.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ordinary =
            sample.inputs.select(Axis(0), &[1, 3, 5, 7].map(|eighth| by_size[eighth * by_size.len() / 8].1));
        let mut doubts = operator.variances(&concatenate![Axis(0), probes, ordinary]);
        let (mut bases, mut unit, mut noise) =
            (&operator.bases, Array1::ones(y.len()), operator.posterior.noise().clone());
        if bases[1].is_grid() {
            (bases, unit) = (sample.bases(Basis::Cosine), outputs.scale(true) / &sample.scales[1]);
            let (mut squares, per_square) = (Array1::zeros(y.len()), unit.powi(-2));
            let batches = [&sample.inputs, &sample.outputs]
                .map(|side| side.axis_chunks_iter(Axis(0), batch(x.len().max(y.len()))));
            let [inputs, outputs] = batches;
            for (inputs, outputs) in inputs.zip(outputs) {
                squares +=
                    &energies(&bases[1].coefficients(&((&outputs - operator.respond(&inputs)) / &unit)));
            }
            let colour = bases[1].moderate(&squares, sample.freedom.max(1.0), 1e-12 * squares.sum() + 1e-200);
            noise = &colour * (noise.dot(&per_square) / colour.sum());
            doubts = doubts.dot(&per_square).insert_axis(Axis(1))
                * Array1::from_elem(y.len(), 1.0 / y.len() as f64);
        }
        let [output, constant] = [y / &unit, &outputs.roots / &unit]
            .map(|values| bases[1].one(Expansion::coefficients, &values) * root);
        let responses = bases[1].coefficients(&(operator.respond(&probes) / &unit));
        Self { bases, level, offset, unit, noise, output, constant, responses, doubts }
    }

    /// The miss if the smooth part has these variances. The offsets are found by weighted least squares, and that of the
    /// inputs only if the response to a constant is known, and is no constant itself.
    fn miss(&self, smooth: &Array1<f64>) -> Miss {
        let (variances, constant) = (&self.noise + &self.doubts.row(0) + smooth, &self.constant);
        let share = |of: &Array1<f64>, along: &Array1<f64>| {
            (of / &variances).dot(along) / (along / &variances).dot(along)
        };
        let (miss, response) = (&self.output - &self.responses.row(0), self.responses.row(1).to_owned());
        let own = &response - constant * share(&response, constant);
        let doubt = &self.doubts.row(1) + 1e-20 * response.pow2().sum();
        let is_known =
            self.offset[0] > 0.0 && (own.pow2() / &variances).sum() > 4.0 * (doubt / &variances).sum();
        let input = if is_known { share(&miss, &own) } else { 0.0 };
        let miss = miss - response * input;
        let output = share(&miss, constant);
        let values = miss - constant * output;
        let ln_evidence = -0.5 * (variances.ln() + values.pow2() / &variances).sum();
        Miss { values, variances, offsets: [input, output], ln_evidence }
    }
}

/// For an `operator` that was fitted to the centred `sample`.
pub(in crate::fit) fn infer(sample: &Sample, operator: &Operator, units: &[Units; 2]) -> Result<Intercept> {
    let pair = MeanPair::new(sample, operator, units);
    let (MeanPair { noise, unit, doubts, .. }, y) = (&pair, &sample.means[1]);
    let (modes, count) = (&pair.bases[1], noise.len() as f64);
    let values_of =
        |coefficients: Array1<f64>| modes.one(Expansion::values, &coefficients) * unit / sample.weight.sqrt();

    let none = Array1::zeros(noise.len());
    let linear = pair.miss(&none);
    // A large intercept distorts those offsets, so the smooth part is tuned on ones that allow for it.
    let rough = pair.miss(&modes.local_mean(&linear.values.pow2(), 2));
    let (smooth, price) = smooth_part(modes, &rough.values, &linear.variances)?;
    let general = pair.miss(&smooth);
    let gain = general.ln_evidence - price - PRICE - linear.ln_evidence;

    // The mean pair matters if it would tell more than a tenth as much as all the others. It is trusted to if they
    // foresaw nine tenths of it, and a smooth part gains under half a unit a mode.
    let others = doubts.slice(s![2.., ..]).mean().unwrap_or(0.0) * count * sample.inputs.nrows() as f64;
    let matters = doubts.row(0).sum() > 0.1 * others;
    let is_foreseen =
        linear.values.pow2().sum() < 0.1 * (&pair.output - &pair.constant * linear.offsets[1]).pow2().sum();
    let ln_evidence = linear.ln_evidence + gain.max(0.0) - unit.ln().sum();
    let as_zero = (&pair.output - &pair.responses.row(0)).pow2();
    let ordinary = (&sample.outputs / unit).pow2().sum() / sample.freedom;
    let stands_out =
        |squares: &Array1<f64>, gain: f64| squares.sum() > LARGE * ordinary && gain > DESIGNED_PRICE;
    let is_smooth =
        if sample.is_designed { stands_out(&linear.values.pow2(), gain - count) } else { gain > 0.0 };
    let offset_gain = 0.5 * ((&as_zero - linear.values.pow2()) / &linear.variances).sum();
    let is_zero = sample.is_designed && !is_smooth && !stands_out(&as_zero, offset_gain);
    let (Miss { values, variances, offsets, .. }, smooth) =
        if is_smooth { (general, smooth) } else { (linear, none) };
    let is_trusted =
        if sample.is_designed { !is_smooth } else { matters && is_foreseen && gain < 0.5 * count };
    let origin = is_trusted.then(|| {
        let output = &units[1].roots * if is_zero { 0.0 } else { offsets[1] };
        [&pair.level - &pair.offset * offsets[0], values_of(&values * smooth / &variances) + output]
    });

    let removed = noise / variances;
    // The two offsets cost as much as two modes.
    let left = ((1.0 - &removed) * noise + count.min(2.0) * noise.sum() / (count * count)) / sample.weight;
    Ok(Intercept {
        level: y - values_of(values * &removed),
        variance: modes.one(Expansion::pointwise, &left) * unit.pow2(),
        kept: (pair.bases.clone(), 1.0 - removed),
        ln_evidence,
        origin,
    })
}

/// The prior variances of a smooth function that shows as `values` under a known `noise`, and the price of tuning them.
fn smooth_part(modes: &Expansion, values: &Array1<f64>, noise: &Array1<f64>) -> Result<(Array1<f64>, f64)> {
    let (squares, mut terms) = (values.pow2(), Terms::default());
    let sizes = modes.local_mean(&(&squares + noise), 2);
    let decay = terms.curve(modes.ln_range(), 0.7, 3.0, Terms::FREE, |ln| sizes[modes.nearest(ln)].ln());
    let variance = |mode: usize| Variance::<2>::new(0.0, &[&decay.at(modes.ln_number(mode))]);
    let regression = |(mode, weight): (usize, f64)| Regression {
        weight,
        prior: vec![variance(mode)],
        noise: [noise[mode], 0.0, 0.0].map(Variance::fixed),
        likelihood: Independent(vec![Part { energy: 1.0, square: squares[mode], count: 1.0 }]),
    };
    let chosen = representatives(modes, &(&squares / noise), TUNED_MODES);
    let tuned = tune(&terms, &chosen.into_iter().map(regression).collect::<Vec<_>>(), None)?;
    Ok((Array1::from_shape_fn(noise.len(), |mode| variance(mode).at(&tuned.parameters)), tuned.price))
}
