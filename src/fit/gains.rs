//! The diagonal candidate: one gain for each mode, complex in the Fourier basis.

use super::Grids;
use super::sample::{QUIETEST, Sample, energies};
use super::smooth::Neighbours;
use crate::Result;
use crate::diagonal::{Posterior, Statistics, ln_evidence};
use crate::model::{Modes, Sign};
use crate::numerics::optimise::minimise;
use crate::numerics::{Transform, frequencies, position};
use ndarray::{Array1, Array2};

/// The posterior of the gains, indexed by output mode.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Gains {
    pub real: Array1<f64>,
    pub imaginary: Array1<f64>,
    /// The posterior variance of each part.
    pub variance: Array1<f64>,
    /// The prior variance of each part.
    pub prior: Array1<f64>,
    pub noise: Array1<f64>,
    /// The variance of the input coefficient that drives each mode.
    pub power: Array1<f64>,
}

/// The gain at one frequency of a diagonal model.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Response {
    /// Cycles across the domain along each axis. For the grid basis, the point's index.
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
pub(super) struct Link {
    pub output: usize,
    pub input: usize,
    /// The output and the input coefficient of −k, if the gain is complex.
    pub partners: Option<(usize, usize)>,
}

/// The links of the output modes whose frequency the input grid has too.
pub(super) fn links(basis: Transform, grids: &Grids) -> Vec<Link> {
    let link = |(output, k): (usize, [i64; 3])| {
        let input = position(basis, &grids.input, k)?;
        if basis != Transform::Hartley {
            return Some(Link { output, input, partners: None });
        }
        let partners =
            (position(basis, &grids.output, k.map(|k| -k))?, position(basis, &grids.input, k.map(|k| -k))?);
        // The highest frequency of one grid has no phase, so it cannot be matched with a wave that has.
        let edge = |shape: &[usize], axis: usize| 2 * k[axis].unsigned_abs() as usize == shape[axis];
        let alike = (0..grids.output.len()).all(|axis| edge(&grids.input, axis) == edge(&grids.output, axis));
        alike.then_some(Link { output, input, partners: (partners.0 != output).then_some(partners) })
    };
    frequencies(basis, &grids.output).into_iter().enumerate().filter_map(link).collect()
}

impl Gains {
    pub(super) fn fit(sample: &Sample, basis: Transform) -> Result<Self> {
        let (x, y, links) = (sample.inputs_in(basis), sample.outputs_in(basis), links(basis, sample.grids));
        let modes = y.ncols();
        // A complex gain is two real regressions, on c(k) + i c(−k) and on i times it, which have the same energy.
        let (mut real, mut imaginary) = (Statistics::new(modes), Statistics::new(modes));
        for (x, y) in x.rows().into_iter().zip(y.rows()) {
            for &Link { output, input, partners } in &links {
                let (y_partner, x_partner) =
                    partners.map_or((0.0, 0.0), |(output, input)| (y[output], x[input]));
                real.energy[output] += x[input].powi(2) + x_partner.powi(2);
                real.cross[output] += y[output] * x[input] + y_partner * x_partner;
                imaginary.cross[output] += y_partner * x[input] - y[output] * x_partner;
            }
        }
        imaginary.energy.assign(&real.energy);

        let (totals, neighbours) = (energies(&y), Neighbours::new(basis, &sample.grids.output));
        let (mut residuals, mut power) = (&totals / sample.freedom, Array1::zeros(modes));
        for &Link { output, partners, .. } in &links {
            let (parts, total) = partners
                .map_or((1.0, totals[output]), |(partner, _)| (2.0, totals[output] + totals[partner]));
            let explained = (real.cross[output].powi(2) + imaginary.cross[output].powi(2))
                / real.energy[output].max(1e-300);
            residuals[output] =
                if sample.freedom > 1.0 { (total - explained) / (sample.freedom - 1.0) } else { total / 2.0 }
                    / parts;
            power[output] = real.energy[output] / (parts * sample.freedom);
        }
        let freedom = (sample.freedom - 1.0).max(1.0) * if basis == Transform::Hartley { 2.0 } else { 1.0 };
        let noise = sample.noise.map_or_else(
            || neighbours.moderate(&residuals, freedom, QUIETEST),
            |noise| Array1::from_elem(modes, noise),
        );

        let prior = match sample.prior {
            Some((values, factor)) => {
                let at = Modes { numbers: neighbours.numbers.to_vec(), counts: vec![1.0; modes] };
                values.sequence("prior", &at, Sign::NonNegative)? * (factor / unit(sample.grids).powi(2))
            }
            None => {
                let numbers =
                    if basis == Transform::Identity { Array1::ones(modes) } else { neighbours.numbers };
                let term = |part: &Statistics, mode: usize| Term {
                    mode,
                    energy: part.energy[mode],
                    cross: part.cross[mode],
                    noise: noise[mode],
                };
                let parts = links.iter().map(|link| {
                    term(
                        if link.partners.is_some_and(|(partner, _)| partner < link.output) {
                            &imaginary
                        } else {
                            &real
                        },
                        link.output,
                    )
                });
                tune(&parts.collect::<Vec<_>>(), &numbers)
            }
        };
        let (real, imaginary) = (
            Posterior::with_coloured_noise(&real, &prior, &noise)?,
            Posterior::with_coloured_noise(&imaginary, &prior, &noise)?,
        );
        Ok(Self {
            real: real.mean().clone(),
            imaginary: imaginary.mean().clone(),
            variance: real.variance().clone(),
            prior,
            noise,
            power,
        })
    }

    pub(super) fn respond(&self, inputs: &Array2<f64>, basis: Transform, grids: &Grids) -> Array2<f64> {
        self.by_link(inputs, basis, grids, |mode, own, partner| {
            self.real[mode] * own - self.imaginary[mode] * partner
        })
    }

    pub(super) fn variances(&self, inputs: &Array2<f64>, basis: Transform, grids: &Grids) -> Array2<f64> {
        self.by_link(inputs, basis, grids, |mode, own, partner| {
            self.variance[mode] * (own * own + partner * partner)
        })
    }

    fn by_link(
        &self,
        inputs: &Array2<f64>,
        basis: Transform,
        grids: &Grids,
        value: impl Fn(usize, f64, f64) -> f64,
    ) -> Array2<f64> {
        let (links, mut outputs) = (links(basis, grids), Array2::zeros((inputs.nrows(), self.real.len())));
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
    pub(super) fn restore(&self, outputs: &Array2<f64>, basis: Transform, grids: &Grids) -> Array2<f64> {
        let (links, mut inputs) = (links(basis, grids), Array2::zeros((outputs.nrows(), grids.points().0)));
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

    /// The gains between functions, multiplied by `scale`. Of k and −k only one is listed.
    pub(super) fn responses(&self, basis: Transform, grids: &Grids, scale: f64) -> Vec<Response> {
        let (all, scale) = (frequencies(basis, &grids.output), scale * unit(grids));
        let cycles = if matches!(basis, Transform::Sine | Transform::Cosine) { 0.5 } else { 1.0 };
        let listed = links(basis, grids)
            .into_iter()
            .filter(|link| link.partners.is_none_or(|(partner, _)| partner > link.output));
        let response = |Link { output: mode, .. }| Response {
            frequency: all[mode].map(|k| k as f64 * cycles),
            real: scale * self.real[mode],
            imaginary: scale * self.imaginary[mode],
            sd: scale * self.variance[mode].sqrt(),
        };
        listed.map(response).collect()
    }
}

/// The gain between functions when that between orthonormal coefficients is 1.
pub(super) fn unit(grids: &Grids) -> f64 {
    let (inputs, outputs) = grids.points();
    (inputs as f64 / outputs as f64).sqrt()
}

/// One real regression.
struct Term {
    mode: usize,
    energy: f64,
    cross: f64,
    noise: f64,
}

/// The prior variances of greatest marginal likelihood. Their logarithm is piecewise linear in ln j, and bends
/// only where the data ask for it, so it is a power law as in (4.2) unless they do.
fn tune(terms: &[Term], numbers: &Array1<f64>) -> Array1<f64> {
    const BEND: f64 = 3.0;
    let top = numbers.fold(1.0f64, |top, &j| top.max(j)).ln();
    let pieces = ((top / 0.45) as usize).clamp(1, 16);
    let places = numbers.mapv(|j| (j.ln() / top.max(1e-9) * pieces as f64).min(pieces as f64 - 1e-9));
    let at = |knots: &[f64], mode: usize| {
        let (knot, share) = (places[mode] as usize, places[mode].fract());
        (knot, share, (knots[knot] * (1.0 - share) + knots[knot + 1] * share).clamp(-200.0, 200.0).exp())
    };
    // Each knot starts from the mean squared least-squares gain near it, and moves in steps that suit its
    // number of terms.
    let (mut sums, mut counts) = (vec![[0.0; 2]; pieces + 1], vec![1.0f64; pieces + 1]);
    for term in terms {
        let knot = places[term.mode].round() as usize;
        sums[knot] =
            [sums[knot][0] + term.cross.powi(2) / term.energy.max(1e-300), sums[knot][1] + term.energy];
        counts[knot] += 1.0;
    }
    let start: Vec<f64> = sums.iter().map(|[fit, energy]| ((fit + 1e-12) / (energy + 1e-6)).ln()).collect();
    let steps: Vec<f64> = counts.iter().map(|count| 4.0 / count.powf(0.35)).collect();
    let knots = |moves: &[f64]| {
        (0..=pieces).map(|knot| start[knot] + steps[knot] * moves[knot]).collect::<Vec<f64>>()
    };

    let objective = |moves: &[f64]| {
        let (knots, mut value, mut gradient) = (knots(moves), 0.0, vec![0.0; pieces + 1]);
        for term in terms {
            let (knot, share, prior) = at(&knots, term.mode);
            let (evidence, slope) = ln_evidence(term.energy, term.cross, prior, term.noise);
            value -= evidence;
            gradient[knot] -= slope * (1.0 - share);
            gradient[knot + 1] -= slope * share;
        }
        for knot in 1..pieces {
            let bend = (knots[knot - 1] - 2.0 * knots[knot] + knots[knot + 1]) / BEND;
            value += 0.5 * bend * bend;
            [1.0, -2.0, 1.0]
                .iter()
                .zip(&mut gradient[knot - 1..])
                .for_each(|(factor, slope)| *slope += factor * bend / BEND);
        }
        Some((value, gradient.iter().zip(&steps).map(|(slope, step)| slope * step).collect()))
    };
    let best = knots(&minimise(objective, vec![0.0; pieces + 1], 0.02, 50));
    Array1::from_shape_fn(numbers.len(), |mode| at(&best, mode).2)
}
