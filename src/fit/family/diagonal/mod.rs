//! One gain for each mode, complex in the Fourier basis: the estimator (2.4).
//!
//! The log prior variance is a curve in ln j, which is a power law as in (4.2) unless the data bend it. It may also
//! follow the outputs' own variances, so that a resonance is not shrunk to the level of its neighbours.

mod several;

use super::{
    Bases, CURVE_MODES, Earlier, Family, Fitted, Offer, POINT_REACH, Posterior, Signals, are_functions,
    blocks, parameters, relative_logarithms, unit_gain, vectors,
};
use crate::fit::Basis;
use crate::fit::prior::{Independent, NoiseTerms, Part, Regression, Terms, Variance, representatives, tune};
use crate::fit::sample::{QUIETEST, Sample};
use crate::model::{Modes, Sign};
use crate::numerics::Transform;
use crate::numerics::linalg::energies;
use crate::space::{Domain, Grid};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use crate::{Result, diagonal};
use ndarray::{Array1, Array2, array};
use std::sync::Arc;

/// The prior is tuned on this many modes, which fixes each of its knots to about a fifth.
const TUNED_MODES: usize = 400;

pub(super) const FAMILY: Family =
    Family { title: "diagonal {basis}", presumption: 2, entries: vectors, offer, fit, load };

fn offer(basis: Basis, [inputs, outputs]: [&Domain; 2]) -> Offer {
    let (output, differs) = (&outputs.0[0], |how: &dyn Fn(&Grid) -> bool| inputs.functions().any(how));
    match basis {
        Basis::Principal => Offer::Never,
        _ if differs(&|grid| !grid.is_akin(output) || grid.mesh != output.mesh) => Offer::Never,
        Basis::Grid if differs(&|grid| grid.shape() != output.shape()) => Offer::Never,
        Basis::Masked if differs(&|grid| grid.modes.is_none()) => Offer::Never,
        // On the torus they are the Fourier modes.
        Basis::Laplacian if output.is_torus() => Offer::Never,
        Basis::Laplacian
            if differs(&|grid| {
                (grid.has_ends(), grid.all_ends()) != (output.has_ends(), output.all_ends())
            }) =>
        {
            Offer::Never
        }
        Basis::Sine | Basis::Cosine if !output.is_curve() => Offer::OnRequest,
        _ if are_functions([inputs, outputs]) => Offer::Always,
        _ => Offer::OnRequest,
    }
}

/// The posterior of the gains, indexed by output mode.
#[derive(Debug)]
pub struct Gains {
    real: Array1<f64>,
    imaginary: Array1<f64>,
    /// The posterior variance of each part.
    variance: Array1<f64>,
    /// The prior variance of each part.
    prior: Array1<f64>,
    noise: Array1<f64>,
    /// The variance of the input coefficient that drives each mode.
    power: Array1<f64>,
}

/// The gain at one frequency of a diagonal model.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Response {
    /// Cycles across the domain along each axis. For the grid basis it is the point's index, and on a mesh one number.
    pub frequency: [f64; 3],
    /// The real part of the gain, in output units over input units.
    pub real: f64,
    /// Its imaginary part: a delay by d turns the phase of exp(2πi k z) by −2π k d.
    pub imaginary: f64,
    /// The posterior standard deviation of each part.
    pub sd: f64,
}

/// The coefficients behind one output mode k.
#[derive(Clone, Copy)]
struct Link {
    output: usize,
    input: usize,
    /// The output and the input coefficient of −k, if the gain is complex.
    partners: Option<(usize, usize)>,
}

/// The links of the output modes whose frequency the input grid has too.
fn links([inputs, outputs]: &Bases) -> Vec<Link> {
    let link = |(output, k): (usize, [i64; 3])| {
        let input = inputs.mode_of(k)?;
        if !inputs.is(Transform::Hartley) {
            return Some(Link { output, input, partners: None });
        }
        let partners = (outputs.mode_of(k.map(|k| -k))?, inputs.mode_of(k.map(|k| -k))?);
        // The highest frequency of one grid has no phase, so it cannot be matched with a wave that has.
        let mut lengths = inputs.domain.shape().iter().zip(outputs.domain.shape()).zip(k);
        let alike = lengths.all(|((&a, &b), k)| (2 * k.abs() == a as i64) == (2 * k.abs() == b as i64));
        alike.then_some(Link { output, input, partners: (partners.0 != output).then_some(partners) })
    };
    outputs.waves().into_iter().enumerate().filter_map(link).collect()
}

/// A complex gain is two real regressions, on c(k) + i c(−k) and on i times it, which have the same energy.
fn statistics(links: &[Link], inputs: &Array2<f64>, outputs: &Array2<f64>) -> [diagonal::Statistics; 2] {
    let [mut real, mut imaginary] = [(); 2].map(|()| diagonal::Statistics::new(outputs.ncols()));
    for (x, y) in inputs.rows().into_iter().zip(outputs.rows()) {
        for &Link { output, input, partners } in links {
            let (y_partner, x_partner) = partners.map_or((0.0, 0.0), |(output, input)| (y[output], x[input]));
            real.energy[output] += x[input].powi(2) + x_partner.powi(2);
            real.cross[output] += y[output] * x[input] + y_partner * x_partner;
            imaginary.cross[output] += y_partner * x[input] - y[output] * x_partner;
        }
    }
    imaginary.energy.assign(&real.energy);
    [real, imaginary]
}

fn fit(sample: &Sample, _: Basis, bases: &Bases, earlier: Earlier) -> Result<Fitted> {
    if !bases[0].domain.is_single() {
        return several::fit(sample, bases, earlier);
    }
    let (links, modes, freedom) = (links(bases), &bases[1], sample.freedom);
    let outputs = modes.coefficients(&sample.outputs);
    let statistics = statistics(&links, &bases[0].coefficients(&sample.inputs), &outputs);
    let [real, imaginary] = &statistics;
    // The modes k and −k share their sums equally.
    let (own, mut parts) = (energies(&outputs), Array1::ones(modes.modes()));
    let mut totals = own.clone();
    for (mode, (partner, _)) in links.iter().filter_map(|link| Some((link.output, link.partners?))) {
        (totals[mode], parts[mode]) = ((own[mode] + own[partner]) / 2.0, 2.0);
    }
    let explained = (real.cross.pow2() + imaginary.cross.pow2()) / (&real.energy + 1e-300) / &parts;
    let rest = (&totals - &explained).mapv(|rest| rest.max(0.0));
    let data = |mode: usize| {
        let seen = Part { energy: real.energy[mode], square: explained[mode], count: 1.0 };
        [seen, Part { energy: 0.0, square: rest[mode], count: freedom - 1.0 }]
    };
    let power = &real.energy / &parts / freedom;
    let scatter = if freedom > 1.0 { &rest / (freedom - 1.0) } else { &totals / 2.0 };
    let colour = modes.moderate(&scatter, (freedom - 1.0).max(1.0) * parts.mean().unwrap_or(1.0), QUIETEST);

    let mut terms = Terms::default();
    // The curve starts at the mean squared least-squares gain of the modes nearby, or of all where those are not excited.
    let overall = (explained.sum() + 1e-12) / (real.energy.sum() + 1e-6);
    let ratio =
        (modes.local_mean(&explained, 2) + 1e-6 * overall) / (modes.local_mean(&real.energy, 2) + 1e-6);
    let decay = terms.curve(modes.ln_range(), 0.45, 10.0, Terms::FREE, |ln| ratio[modes.nearest(ln)].ln());
    let follows = if modes.is_grid() {
        [&totals, &power].map(|variances| relative_logarithms(variances, POINT_REACH))
    } else {
        let peaks = (&totals / (modes.local_mean(&totals, 8) + 1e-300)).mapv(|ratio| ratio.max(1.0).ln());
        [peaks, Array1::zeros(modes.modes())]
    };
    let follows = follows.map(|feature| (terms.value(0.0, 1.0), feature));
    let fixed = match sample.prior {
        Some((values, factor)) => {
            let at = Modes { numbers: modes.numbers.to_vec(), counts: vec![1.0; modes.modes()] };
            Some(values.sequence("prior", &at, Sign::NonNegative)? * (factor / unit_gain(bases).powi(2)))
        }
        None => None,
    };
    let variance = |mode: usize| match &fixed {
        Some(fixed) => Variance::<4>::fixed(fixed[mode]),
        None => {
            let follows = follows.each_ref().map(|(at, feature)| (*at, feature[mode]));
            Variance::new(0.0, &[&decay.at(modes.ln_number(mode)), &follows])
        }
    };
    let noise = NoiseTerms::new(&mut terms, sample, modes, &colour, [0.5, 0.5]);
    let regression = |(mode, weight)| Regression {
        weight,
        prior: vec![variance(mode)],
        noise: noise.parts(mode),
        likelihood: Independent(data(mode).into()),
    };
    let tuned = tune(
        &terms,
        &representatives(modes, &totals, TUNED_MODES).into_iter().map(regression).collect::<Vec<_>>(),
        parameters(earlier),
    )?;

    let mut prior = Array1::from_shape_fn(modes.modes(), |mode| variance(mode).at(&tuned.parameters));
    let noise = noise.at(&tuned.parameters);
    if fixed.is_none() && !modes.is_grid() {
        // Where the inputs fade, any gain up to the noise over their size fits as well. So past the last mode that stands
        // two standard errors out of the noise, the prior does not rise.
        let seen = modes.order.iter().rposition(|&mode| prior[mode] * real.energy[mode] > 4.0 * noise[mode]);
        let most = seen.map_or(overall, |last| prior[modes.order[last]]);
        modes.order[seen.map_or(0, |last| last + 1)..]
            .iter()
            .for_each(|&mode| prior[mode] = prior[mode].min(most));
    }
    let of_mode = |mode: usize| Independent::ln_evidence(data(mode), prior[mode], noise[mode]);
    let ln_evidence = (0..modes.modes()).map(of_mode).sum::<f64>() - tuned.price;
    Ok(Fitted {
        posterior: Arc::new(Gains::new(&statistics, prior, noise, power)?),
        ln_evidence,
        tuning: tuned.into(),
    })
}

fn load(reader: &Reader, bases @ [inputs, outputs]: &Bases) -> Loaded<Arc<dyn Posterior>> {
    if !inputs.domain.is_single() {
        return blocks::load(reader, bases);
    }
    let vector = |name, least| reader.vector(name, outputs.modes(), least);
    Ok(Arc::new(Gains {
        real: vector("real", ANY)?,
        imaginary: vector("imaginary", ANY)?,
        variance: vector("variance", 0.0)?,
        prior: vector("prior", 0.0)?,
        noise: vector("noise", POSITIVE)?,
        power: vector("power", 0.0)?,
    }))
}

impl Gains {
    fn new(
        statistics: &[diagonal::Statistics; 2],
        prior: Array1<f64>,
        noise: Array1<f64>,
        power: Array1<f64>,
    ) -> Result<Self> {
        let [real, imaginary] =
            statistics.each_ref().map(|part| diagonal::Posterior::with_coloured_noise(part, &prior, &noise));
        let (real, imaginary) = (real?, imaginary?.mean().clone());
        Ok(Self {
            real: real.mean().clone(),
            imaginary,
            variance: real.variance().clone(),
            prior,
            noise,
            power,
        })
    }

    /// For each row and output mode, a `value` of the mode, its input coefficient and that of its partner.
    fn by_link(
        &self,
        bases: &Bases,
        inputs: &Array2<f64>,
        value: impl Fn(usize, f64, f64) -> f64,
    ) -> Array2<f64> {
        let (links, mut outputs) = (links(bases), Array2::zeros((inputs.nrows(), self.real.len())));
        for (x, mut y) in inputs.rows().into_iter().zip(outputs.rows_mut()) {
            for link in &links {
                y[link.output] =
                    value(link.output, x[link.input], link.partners.map_or(0.0, |(_, partner)| x[partner]));
            }
        }
        outputs
    }

    /// The best linear estimate of the input coefficients from the output ones: a Wiener filter whose noise
    /// includes the uncertainty of the gain.
    pub(in crate::fit) fn invert(&self, bases: &Bases, outputs: &Array2<f64>) -> Array2<f64> {
        let (links, mut inputs) = (links(bases), Array2::zeros((outputs.nrows(), bases[0].modes())));
        for (y, mut x) in outputs.rows().into_iter().zip(inputs.rows_mut()) {
            for &Link { output: mode, input, partners } in &links {
                let (parts, y_partner) = partners.map_or((1.0, 0.0), |(partner, _)| (2.0, y[partner]));
                let square =
                    self.real[mode].powi(2) + self.imaginary[mode].powi(2) + parts * self.variance[mode];
                let filter = self.power[mode] / (self.power[mode] * square + self.noise[mode]);
                x[input] = filter * (self.real[mode] * y[mode] + self.imaginary[mode] * y_partner);
            }
        }
        inputs
    }

    /// The gains between functions, each times the `scale` of its output mode. Of k and −k only one is listed.
    pub(in crate::fit) fn responses(&self, bases: &Bases, scale: impl Fn(usize) -> f64) -> Vec<Response> {
        let (modes, places, ranks) = (&bases[1], bases[1].places(), bases[1].ranks());
        let cycles = if modes.is_grid() { 1.0 } else { 0.5 };
        let is_listed = |link: &Link| {
            ranks[link.output] < modes.resolved()
                && link.partners.is_none_or(|(partner, _)| partner > link.output)
        };
        let response = |Link { output: mode, .. }| {
            let scale = scale(mode) * unit_gain(bases);
            Response {
                frequency: places[mode].map(|k| k * cycles),
                real: scale * self.real[mode],
                imaginary: scale * self.imaginary[mode],
                sd: scale * self.variance[mode].sqrt(),
            }
        };
        links(bases).into_iter().filter(is_listed).map(response).collect()
    }
}

impl Posterior for Gains {
    fn respond(&self, bases: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        self.by_link(bases, inputs, |mode, own, partner| {
            self.real[mode] * own - self.imaginary[mode] * partner
        })
    }

    fn variances(&self, bases: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        self.by_link(bases, inputs, |mode, own, partner| {
            self.variance[mode] * (own * own + partner * partner)
        })
    }

    fn noise(&self) -> &Array1<f64> {
        &self.noise
    }

    fn smooth(&self, bases: &Bases, inputs: &Array2<f64>, outputs: &Array2<f64>) -> Result<Array2<f64>> {
        let statistics = statistics(&links(bases), inputs, outputs);
        Ok(Self::new(&statistics, self.prior.clone(), self.noise.clone(), self.power.clone())?
            .respond(bases, inputs))
    }

    fn signals(&self, bases: &Bases) -> Vec<Signals> {
        let mut strengths = &self.prior * &self.power;
        links(bases)
            .iter()
            .filter(|link| link.partners.is_some())
            .for_each(|link| strengths[link.output] *= 2.0);
        let of_mode =
            |(mode, modes)| Signals { modes, noise: self.noise[mode], strengths: array![strengths[mode]] };
        representatives(&bases[1], &strengths, 4 * CURVE_MODES).into_iter().map(of_mode).collect()
    }

    fn save(&self) -> Store {
        Store::default()
            .array("real", &self.real)
            .array("imaginary", &self.imaginary)
            .array("variance", &self.variance)
            .array("prior", &self.prior)
            .array("noise", &self.noise)
            .array("power", &self.power)
    }

    fn gains(&self) -> Option<&Gains> {
        Some(self)
    }
}
