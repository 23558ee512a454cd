//! The posterior under a prior a_j b_k, kept as factors so that no dense operator is formed. The ridge and the
//! separable family share it.

use super::{
    Bases, CURVE_MODES, Earlier, Fitted, Posterior, Signals, Tuning, parameters, relative_logarithms,
};
use crate::Result;
use crate::fit::prior::{Independent, NoiseTerms, Part, Regression, Terms, Variance, representatives, tune};
use crate::fit::sample::Sample;
use crate::matrix::Spectrum;
use crate::numerics::linalg::{energies, product};
use crate::numerics::optimise::minimise_scalar;
use crate::space::{Domain, Expansion};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use ndarray::{ArcArray2, Array1, Array2, Axis, s};
use std::sync::Arc;

/// The prior is tuned on this many output modes.
const TUNED_MODES: usize = 48;

/// With d = x · directions, the response is d · weightsᵀ.
#[derive(Debug)]
struct LowRank {
    /// K × r.
    directions: ArcArray2<f64>,
    /// J × r.
    weights: Array2<f64>,
    /// The inputs' singular value along each direction.
    values: Array1<f64>,
    /// b_k.
    input_prior: Array1<f64>,
    /// How much of Σ b_k x_k² each d² accounts for. The rest lies where no input went.
    explained: Array1<f64>,
    /// a_j / γ_j².
    ratios: Array1<f64>,
    /// γ_j².
    noise: Array1<f64>,
    /// An estimate of the eigenvalues of the inputs' covariance, each times its prior factor.
    power: Array1<f64>,
}

/// One choice of b_k.
pub(super) struct InputPrior {
    pub spectrum: Spectrum,
    pub variances: Array1<f64>,
    /// As in [`LowRank`].
    pub explained: Array1<f64>,
    /// The variances of the inputs' cosines, times their prior. They stand in for the eigenvalues where there are too
    /// few pairs to see those.
    pub by_mode: Array1<f64>,
}

/// The number of choices, and what makes each. One is as large as the inputs, so they are made one at a time.
pub(super) type Priors<'a> = (usize, &'a dyn Fn(usize) -> Result<InputPrior>);

/// Output modes along the left singular vectors of the inputs.
struct Projected<'a> {
    values: &'a Array1<f64>,
    /// J × r.
    along: Array2<f64>,
    /// What is left of each mode's sum of squares, and its degrees of freedom.
    rest: (Array1<f64>, f64),
}

impl<'a> Projected<'a> {
    fn new(spectrum: &'a Spectrum, outputs: &Array2<f64>, freedom: f64) -> Self {
        let (along, rest) = spectrum.split(outputs);
        let spare = (freedom - along.ncols() as f64).max(0.0);
        Self { values: &spectrum.values, rest: (energies(&rest), spare), along }
    }

    /// The factor of at most 1 on all `ratios` that has the least generalised cross-validation error in these modes, and the factor on the
    /// noise that goes with it.
    fn cross_validate(&self, modes: &[usize], ratios: &Array1<f64>, noise: &Array1<f64>) -> (f64, f64) {
        // A mode's squared residuals, their degrees of freedom, and its misfit.
        let sums = |mode: usize, factor: f64| {
            self.parts(mode).fold([0.0; 3], |sums, Part { energy, square, count }| {
                let left = 1.0 / (1.0 + factor * ratios[mode] * energy);
                [
                    sums[0] + square * left * left,
                    sums[1] + count * left,
                    sums[2] + square * left / noise[mode],
                ]
            })
        };
        let error = |ln: f64| {
            modes.iter().map(|&mode| sums(mode, ln.exp())).map(|sums| sums[0] / sums[1].powi(2)).sum()
        };
        let factor = minimise_scalar(error, (-8.0, 0.0), 4).exp();
        let misfit =
            |factor| modes.iter().map(|&mode| sums(mode, factor)[2]).sum::<f64>() + f64::MIN_POSITIVE;
        (factor, misfit(factor) / misfit(1.0))
    }

    fn parts(&self, mode: usize) -> impl Iterator<Item = Part> {
        let seen = self.along.row(mode).into_iter().zip(self.values);
        let rest = Part { energy: 0.0, square: self.rest.0[mode], count: self.rest.1 };
        seen.map(|(y, value)| Part { energy: value * value, square: y * y, count: 1.0 }).chain([rest])
    }
}

/// The fit under the input prior of greatest marginal likelihood. ln a_j is a curve in ln j, and may follow the
/// outputs' own variances. An `earlier` choice stands.
pub(super) fn fit(sample: &Sample, modes: &Expansion, priors: Priors, earlier: Earlier) -> Result<Fitted> {
    let (posterior, ln_evidence, tuning) = condition(sample, modes, priors, earlier)?;
    Ok(Fitted { posterior: Arc::new(posterior), ln_evidence, tuning })
}

/// The b_k of that fit, after MacKay's step on the level of each channel of the `inputs`: times the squares of its
/// standardised entries, over the number of them that the data determine.
pub(super) fn relevel(
    sample: &Sample,
    modes: &Expansion,
    priors: Priors,
    earlier: Earlier,
    inputs: &Domain,
) -> Result<(Array1<f64>, Tuning)> {
    let (fit, _, tuning) = condition(sample, modes, priors, earlier)?;
    let directions = &fit.directions / &fit.input_prior.sqrt().insert_axis(Axis(1));
    let weights = &fit.weights / &(&fit.ratios * &fit.noise).sqrt().insert_axis(Axis(1));
    let squares = (product(directions.view(), product(weights.t(), weights.view()).view()) * &directions)
        .sum_axis(Axis(1));
    let (determined, mut variances) =
        (directions.pow2().dot(&(1.0 - fit.left()).sum_axis(Axis(0))), fit.input_prior);
    for (points, _) in inputs.channels() {
        let [squares, determined] =
            [&squares, &determined].map(|all| all.slice(s![points.clone()]).sum() + 1e-30);
        variances
            .slice_mut(s![points])
            .mapv_inplace(|variance| variance * (squares / determined).clamp(1e-2, 1e2));
    }
    Ok((variances, tuning))
}

fn condition(
    sample: &Sample,
    modes: &Expansion,
    (choices, prior): Priors,
    earlier: Earlier,
) -> Result<(LowRank, f64, Tuning)> {
    let outputs = modes.coefficients(&sample.outputs);
    let colour = energies(&outputs) / sample.freedom;
    let relative = relative_logarithms(&colour, f64::INFINITY);
    let (chosen, counts): (Vec<usize>, Vec<f64>) =
        representatives(modes, &colour, TUNED_MODES).into_iter().unzip();
    let some = outputs.select(Axis(1), &chosen);
    let attempt = |choice: usize| {
        let prior = prior(choice)?;
        let (projected, mut terms) =
            (Projected::new(&prior.spectrum, &some, sample.freedom), Terms::default());
        // At the start, half of each mode's variance is signal.
        let power = (prior.spectrum.values.pow2().sum() / sample.freedom).max(1e-30);
        let level = ((colour[chosen[0]] + 1e-30) / (2.0 * power)).ln() - relative[chosen[0]];
        let scale = terms.curve(modes.ln_range(), 0.7, 2.0, Terms::FREE, |_| level);
        let follows = terms.value(1.0, 1.0);
        let variance = |mode: usize| {
            Variance::<3>::new(0.0, &[&scale.at(modes.ln_number(mode)), &[(follows, relative[mode])]])
        };
        // With one impulse at each point, ridge cannot tell noise from signal. It then stays where least squares is.
        let white = if sample.is_designed && modes.is_grid() { 1e-8 } else { 0.5 };
        let noise = NoiseTerms::new(&mut terms, sample, modes, &colour, [white, 0.2]);
        let regression = |(at, &mode): (usize, &usize)| Regression {
            weight: counts[at],
            prior: vec![variance(mode)],
            noise: noise.parts(mode),
            likelihood: Independent(projected.parts(at).collect()),
        };
        let tuned = tune(
            &terms,
            &chosen.iter().enumerate().map(regression).collect::<Vec<_>>(),
            parameters(earlier),
        )?;
        let scales = Array1::from_shape_fn(modes.modes(), |mode| variance(mode).at(&tuned.parameters));
        let noise = noise.at(&tuned.parameters);
        let of_row = |(at, &mode): (usize, &usize)| {
            counts[at] * Independent::ln_evidence(projected.parts(at), scales[mode], noise[mode])
        };
        let score = chosen.iter().enumerate().map(of_row).sum::<f64>();
        Ok::<_, crate::Error>((
            score,
            scales,
            noise,
            tuned.price,
            Tuning { choice, parameters: tuned.parameters },
            prior,
        ))
    };
    let mut attempts = earlier.map_or(0..choices, |earlier| earlier.choice..earlier.choice + 1).map(attempt);
    let first = attempts.next().expect("an input prior")?;
    let (_, scales, mut noise, price, tuning, InputPrior { spectrum, variances, explained, by_mode }) =
        attempts.try_fold(first, |best, next| next.map(|next| if next.0 < best.0 { best } else { next }))?;

    let (projected, mut ratios) = (Projected::new(&spectrum, &outputs, sample.freedom), &scales / &noise);
    let of_mode = |mode: usize| Independent::ln_evidence(projected.parts(mode), scales[mode], noise[mode]);
    let ln_evidence = (0..modes.modes()).map(of_mode).sum::<f64>() - price;
    // Ridge's prior seldom holds, and the likelihood then trusts the data too far. So that it is a fair yardstick, its
    // overall penalty is that of least cross-validated error, wherever that can be seen.
    if modes.is_grid() && !sample.is_designed && sample.noise.is_none() {
        let (factor, noise_factor) = projected.cross_validate(&chosen, &ratios, &noise);
        (ratios, noise) = (ratios * factor, noise * noise_factor);
    }
    let sees_all = 1.2 * (spectrum.values.len() as f64) < sample.freedom;
    let posterior = LowRank {
        weights: spectrum.weights(projected.along, ratios.view()),
        power: if sees_all { spectrum.values.pow2() / sample.freedom } else { by_mode },
        directions: spectrum.directions,
        values: spectrum.values,
        input_prior: variances,
        explained,
        ratios,
        noise,
    };
    Ok((posterior, ln_evidence, tuning))
}

pub(super) fn load(reader: &Reader, bases: &Bases) -> Loaded<Arc<dyn Posterior>> {
    let ([inputs, outputs], values) =
        (bases.each_ref().map(Expansion::modes), reader.vector("values", None, 0.0)?);
    Ok(Arc::new(LowRank {
        directions: reader.matrix("directions", inputs, values.len(), ANY)?.into(),
        weights: reader.matrix("weights", outputs, values.len(), ANY)?,
        input_prior: reader.vector("input_prior", inputs, 0.0)?,
        explained: reader.vector("explained", values.len(), 0.0)?,
        ratios: reader.vector("ratios", outputs, 0.0)?,
        noise: reader.vector("noise", outputs, POSITIVE)?,
        power: reader.vector("power", None, 0.0)?,
        values,
    }))
}

impl LowRank {
    /// The share of the prior variance that is left, for each output mode and direction.
    fn left(&self) -> Array2<f64> {
        Array2::from_shape_fn(self.weights.dim(), |(j, r)| {
            1.0 / (1.0 + self.ratios[j] * self.values[r].powi(2))
        })
    }
}

impl Posterior for LowRank {
    fn respond(&self, _: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        product(product(inputs.view(), self.directions.view()).view(), self.weights.t())
    }

    fn variances(&self, _: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        let seen = product(inputs.view(), self.directions.view()).pow2();
        let unseen =
            (inputs.pow2().dot(&self.input_prior) - seen.dot(&self.explained)).mapv(|rest| rest.max(0.0));
        (product(seen.view(), self.left().t()) + unseen.insert_axis(Axis(1))) * (&self.ratios * &self.noise)
    }

    fn noise(&self) -> &Array1<f64> {
        &self.noise
    }

    fn smooth(&self, _: &Bases, inputs: &Array2<f64>, outputs: &Array2<f64>) -> Result<Array2<f64>> {
        let seen = product(inputs.view(), self.directions.view());
        let weights =
            product(outputs.t(), seen.view()) * self.left() * self.ratios.view().insert_axis(Axis(1));
        Ok(product(seen.view(), weights.t()))
    }

    fn signals(&self, [_, outputs]: &Bases) -> Vec<Signals> {
        let scales = &self.ratios * &self.noise;
        let of_mode =
            |(mode, modes)| Signals { modes, noise: self.noise[mode], strengths: &self.power * scales[mode] };
        representatives(outputs, &scales, CURVE_MODES).into_iter().map(of_mode).collect()
    }

    fn save(&self) -> Store {
        Store::default()
            .array("directions", &self.directions)
            .array("weights", &self.weights)
            .array("values", &self.values)
            .array("input_prior", &self.input_prior)
            .array("explained", &self.explained)
            .array("ratios", &self.ratios)
            .array("noise", &self.noise)
            .array("power", &self.power)
    }
}
