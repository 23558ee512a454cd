//! Experiments on what the paper proves but does not simulate, and on the directions that it leaves open.
//!
//! Each returns results that a report shows and a test holds against the theory.

use super::{SHIFTS, Truth};
use crate::diagonal::{Posterior, Statistics};
use crate::model::bases::Family as Basis;
use crate::model::{Filter, Law, Layers, Operator, OutputBasis, matern};
use crate::numerics::linalg::product;
use crate::numerics::{Summary, normals, substream};
use crate::study::{Family, Study};
use crate::{Error, Result, powers_of_two};
use ndarray::{Array1, Axis};
use rayon::prelude::*;
use serde::Serialize;

/// Values against the sample size, under a name.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Trace<T> {
    /// What was measured.
    pub name: String,
    /// (N, value).
    pub points: Vec<(f64, T)>,
}

fn trace<T>(name: impl ToString, sizes: &[u64], value: impl Fn(u64) -> Result<T>) -> Result<Trace<T>> {
    Ok(Trace {
        name: name.to_string(),
        points: sizes.iter().map(|&n| Ok((n as f64, value(n)?))).collect::<Result<_>>()?,
    })
}

/// The identity under its matching prior, with inputs of α = 2. Few modes matter, so plain sampling is cheap.
pub fn base() -> Study {
    Study::new(Operator::Identity, "1", matern(2.0, 3.0), 0.1)
}

/// Corollary 3.6: noise of the exponents β = 0, 1/2 and 1, tested on rougher inputs.
pub fn coloured_noise(seed: u64) -> Result<Family> {
    let study = base().test("rougher", matern(1.25, 3.0)).replicates(100).seed(seed);
    Family::run(
        [0.0, 0.5, 1.0].map(|beta| (format!("β = {beta}"), study.noise_colour(format!("j^(-2*{beta})")))),
    )
}

/// Assumptions 3.2 and 3.8: four laws of the input coefficients.
pub fn input_laws(seed: u64) -> Result<Family> {
    let study =
        base().modes(256).sample_sizes(powers_of_two(0..=9)).slope_from(64).replicates(100).seed(seed);
    Family::run(
        [Law::Gaussian, Law::Uniform, Law::Rademacher, Law::Student(5.0)].map(|law| (law, study.law(law))),
    )
}

/// (2.3): inputs of growing smoothness α̃ in another basis than the operator's, and the smoothest in its own.
pub fn non_commuting(seed: u64) -> Result<Family> {
    let study = base().noise_std(0.01).sample_sizes(powers_of_two(4..=20)).slope_from(1 << 14).seed(seed);
    let mixed = [1.5, 3.0, 4.5]
        .map(|alpha| (format!("α̃ = {alpha}"), study.inputs(matern(alpha, 3.0)).commuting(false)));
    Family::run(mixed.into_iter().chain([("α = 4.5, commuting".into(), study.inputs(matern(4.5, 3.0)))]))
}

/// Corollary 3.7: the posterior mass outside the ball of squared radius M_N² ε_N², where ε_N² is the theoretical
/// rate and M_N² is N to each of the `powers`. The radius starts at the expected squared distance.
pub fn contraction(powers: &[f64], seed: u64) -> Result<Vec<Trace<Summary>>> {
    let (study, sizes) = (base().modes(256), powers_of_two(4..=11));
    let (problem, rate) =
        (study.diagonal()?, study.rate(&study.inputs).map_err(|reason| Error::setting("operator", reason))?);
    let start = problem.expected(sizes[0])?[0].sample_error();
    let radius = |n: u64, power: f64| start * (n as f64 / sizes[0] as f64).powf(power - rate.exponent);
    let mass = |&power: &f64| {
        trace(format!("M² = N^({power})").replace('-', "−"), &sizes, |n| {
            problem.mass_outside(radius(n, power), n, 40, seed)
        })
    };
    powers.iter().map(mass).collect()
}

/// Theorem 3.9: quantiles, over uniform designs, of the error given the design, as multiples of its expectation.
pub fn concentration(levels: &[f64], seed: u64) -> Result<Vec<Trace<f64>>> {
    let (problem, sizes) = (base().modes(128).law(Law::Uniform).diagonal()?, powers_of_two(2..=10));
    let expectation = problem.expectation()?;
    let quantiles = trace("", &sizes, |n| {
        Ok(Array1::from(problem.design_quantiles(levels, n, 400, seed)?)
            / expectation.at(n)[0].sample_error())
    })?;
    let level = |(at, level): (usize, &f64)| Trace {
        name: format!("{}% quantile", 100.0 * level),
        points: quantiles.points.iter().map(|(n, values)| (*n, values[at])).collect(),
    };
    Ok(levels.iter().enumerate().map(level).collect())
}

/// Theorem 3.5 beyond power laws, up to N = 2⁴⁰: a plain power law and one with S(j) = ln(1 + j), both under a
/// prior smooth enough for the bias to lead; the boundary α′ = α + 1/2; and analytic decay.
pub fn beyond_power_laws() -> Result<Family> {
    let study = base()
        .noise_std(0.3)
        .sample_sizes((2..=20).map(|power| 1 << (2 * power)).collect::<Vec<u64>>())
        .slope_from(1 << 24);
    let smooth = study.prior("j^-2");
    Family::run([
        ("S(j) = 1", smooth.operator("1").smoothness(-0.5)),
        ("S(j) = ln(1 + j)", smooth.operator("ln(1 + j)").smoothness(-0.5)),
        ("α′ = α + 1/2", study.test("boundary", matern(2.5, 3.0))),
        ("analytic decay", study.operator(Operator::Heat { time: 0.01 }).prior("j^-2")),
    ])
}

/// Each error of [`beyond_power_laws`] over the order that Theorem 3.5 gives it, and then the second over the tail
/// term of the lower bound (3.7). All are scaled to end at 1, and level off if the orders are right.
pub fn errors_over_orders(family: &Family) -> Result<Vec<Trace<f64>>> {
    let no_rate = |reason| Error::setting("operator", reason);
    let over = |name: &str, member: usize, order: &dyn Fn(u64) -> Result<f64>| {
        let ratios =
            family.curve(member).expected().into_iter().map(|(n, error)| Ok((n, error / order(n as u64)?)));
        let ratios: Vec<(f64, f64)> = ratios.collect::<Result<_>>()?;
        Ok(Trace {
            name: name.into(),
            points: ratios.iter().map(|(n, ratio)| (*n, ratio / ratios[ratios.len() - 1].1)).collect(),
        })
    };
    let slow = &family.members[1].1.study;
    let (exponents, problem) =
        (slow.exponents(&slow.inputs).map_err(no_rate)?, slow.modes(1 << 14).diagonal()?);
    let order = |member: usize, n: u64| {
        let factor = if member == 1 { exponents.cutoff(n).map_err(no_rate)?.ln_1p() } else { 1.0 };
        Ok(family.curve(member).theory.clone().map_err(no_rate)?.at(n as f64) * factor.powi(2))
    };
    let orders = family
        .members
        .iter()
        .enumerate()
        .map(|(member, (name, _))| over(name, member, &|n| order(member, n)));
    orders
        .chain([over("over the tail in (3.7)", 1, &|n| problem.tail_term(&exponents, n).map_err(no_rate))])
        .collect()
}

/// The operators of section 1.3, each under a prior that suits it.
pub fn examples(seed: u64) -> Result<Family> {
    let study = Study::new(Operator::Identity, "1", matern(3.0, 3.0), 0.001)
        .sample_sizes(powers_of_two(4..=18))
        .slope_from(1 << 12);
    let layers = Layers::new(&[0.5], &[4.0, 1.0])?;
    let operators = [
        ("blur on the 2-torus", Operator::Convolution(Filter::new(0.2, 2.0, &[0.1, 0.0])?), "j^-2"),
        ("EIT, voltage to current", Operator::DirichletToNeumann(layers.clone()), "j^2"),
        ("EIT, current to voltage", Operator::NeumannToDirichlet(layers), "j^-2"),
        ("heat, t = 0.01", Operator::Heat { time: 0.01 }, "j^-4"),
        ("Helmholtz, κ = 10", Operator::Helmholtz { wavenumber: 10.0 }, "j^-4"),
    ];
    Family::run(operators.map(|(name, operator, prior)| {
        (name, study.operator(operator).prior(prior).replicates(50).seed(seed))
    }))
}

/// Section 5: noise that shrinks as N^(−κ).
pub fn shrinking_noise(seed: u64) -> Result<Family> {
    let study = base().replicates(100).seed(seed);
    Family::run([0.0, 0.25, 0.5].map(|decay| (format!("κ = {decay}"), study.noise_decay(decay))))
}

/// The posterior mass of the balls in [`coverage`].
pub const CREDIBLE_LEVEL: f64 = 0.95;

/// Section 5: the frequentist coverage of credible balls under rough, matching and smooth priors.
pub fn coverage(seed: u64) -> Result<Vec<Trace<Summary>>> {
    let of = |(shift, name): (f64, &str)| {
        let problem = base().modes(128).prior(format!("j^(-2*{shift})")).diagonal()?;
        trace(format!("{name} prior"), &powers_of_two(2..=10), |n| {
            problem.coverage(CREDIBLE_LEVEL, n, 200, seed)
        })
    };
    SHIFTS.into_iter().zip(["rough", "matching", "smooth"]).map(of).collect()
}

/// Section 5: integration, which is not self-adjoint, learnt from functions on a grid.
///
/// Returns the sequence model's exact curve, and the errors when outputs are expanded in the left singular
/// functions and, wrongly, in the inputs' basis.
pub fn singular_vectors(seed: u64) -> Result<(Family, Vec<Trace<Summary>>)> {
    const MODES: usize = 32;
    const POINTS: usize = 512;
    let study =
        base().operator(Operator::Volterra).prior("j^-2").modes(MODES).sample_sizes(powers_of_two(2..=8));
    let (problem, right) = (study.diagonal()?, Basis::VolterraCosine.functions(MODES, POINTS));
    // The midpoint rule for the integral up to each grid point.
    let mut images = right.clone();
    images.accumulate_axis_inplace(Axis(1), |before, sum| *sum += before);
    let images = (images - &right / 2.0) / POINTS as f64;

    let errors = |(name, basis): (&str, Basis)| {
        let left = basis.functions(MODES, POINTS);
        let error = |n: u64, replicate: u64| {
            let rng = &mut substream(seed, n, replicate);
            let inputs = normals((n as usize, MODES), rng) * problem.inputs().sqrt();
            let noise = normals((n as usize, POINTS), rng) * (study.noise_std * (POINTS as f64).sqrt());
            let outputs =
                product((product(inputs.view(), images.view()) + noise).view(), left.t()) / POINTS as f64;
            let posterior = Posterior::new(
                &Statistics::from_pairs(&inputs, &outputs)?,
                problem.prior(),
                study.noise_std,
            )?;
            let missed = &left * &posterior.mean().view().insert_axis(Axis(1)) - &images;
            Ok(problem.tests()[0].dot(&missed.pow2().sum_axis(Axis(1))) / POINTS as f64)
        };
        trace(name, &study.sample_sizes, |n| {
            Ok(Summary::of((0..100).into_par_iter().map(|r| error(n, r)).collect::<Result<Vec<_>>>()?))
        })
    };
    let traces = [("singular functions", Basis::VolterraSine), ("one basis for both", Basis::VolterraCosine)]
        .map(errors);
    Ok((Family::run([("sequence model", study.clone())])?, traces.into_iter().collect::<Result<_>>()?))
}

/// The control for section 4.2's slow rates: the identity in two output bases, each under the prior (4.4) and
/// under the thin prior exp(−|j − k|). The slopes are those from N = 2¹² to 2¹⁴, at J = 2048.
pub fn output_bases() -> Result<Family> {
    let mut study = Truth::Bounded.matrix_study(0.0).modes(2048).replicates(0).slope_from(1 << 12);
    study.tests.clear();
    let bases = [("cosines", OutputBasis::VolterraCosine), ("sines", OutputBasis::Sine)];
    Family::run(bases.into_iter().flat_map(|(name, basis)| {
        let study = study.operator(Operator::IdentityMatrix(basis));
        [
            (format!("{name}, prior (4.4)"), study.clone()),
            (format!("{name}, thin prior"), study.prior("exp(-abs(j - k))")),
        ]
    }))
}
