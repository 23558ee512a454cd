//! No operator at all: the outputs are an intercept and noise.

use super::{Bases, Earlier, Family, Fitted, Posterior, Signals, on_the_grid, parameters, vectors};
use crate::Result;
use crate::fit::Basis;
use crate::fit::prior::{Independent, NoiseTerms, Part, Regression, Terms, Variance, representatives, tune};
use crate::fit::sample::Sample;
use crate::numerics::linalg::energies;
use crate::store::{POSITIVE, Store};
use ndarray::{Array1, Array2};
use std::sync::Arc;

pub(super) const FAMILY: Family = Family {
    title: "the mean",
    presumption: 2,
    entries: vectors,
    offer: on_the_grid,
    fit,
    load: |reader, bases| Ok(Arc::new(Zero { noise: reader.vector("noise", bases[1].modes(), POSITIVE)? })),
};

#[derive(Debug)]
struct Zero {
    noise: Array1<f64>,
}

fn fit(sample: &Sample, _: Basis, [_, modes]: &Bases, earlier: Earlier) -> Result<Fitted> {
    let (squares, mut terms) = (energies(&sample.outputs), Terms::default());
    let colour = &squares / sample.freedom;
    let noise = NoiseTerms::new(&mut terms, sample, modes, &colour, [0.5, 0.5]);
    let part = |mode: usize| Part { energy: 0.0, square: squares[mode], count: sample.freedom };
    let regression = |(mode, weight)| Regression {
        weight,
        prior: vec![Variance::<0>::fixed(0.0)],
        noise: noise.parts(mode),
        likelihood: Independent(vec![part(mode)]),
    };
    let tuned = tune(
        &terms,
        &representatives(modes, &colour, 64).into_iter().map(regression).collect::<Vec<_>>(),
        parameters(earlier),
    )?;
    let noise = noise.at(&tuned.parameters);
    let ln_evidence: f64 =
        (0..noise.len()).map(|mode| Independent::ln_evidence([part(mode)], 0.0, noise[mode])).sum();
    Ok(Fitted {
        posterior: Arc::new(Zero { noise }),
        ln_evidence: ln_evidence - tuned.price,
        tuning: tuned.into(),
    })
}

impl Posterior for Zero {
    fn respond(&self, _: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        Array2::zeros((inputs.nrows(), self.noise.len()))
    }

    fn variances(&self, bases: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        self.respond(bases, inputs)
    }

    fn noise(&self) -> &Array1<f64> {
        &self.noise
    }

    fn smooth(&self, bases: &Bases, inputs: &Array2<f64>, _: &Array2<f64>) -> Result<Array2<f64>> {
        Ok(self.respond(bases, inputs))
    }

    fn signals(&self, _: &Bases) -> Vec<Signals> {
        Vec::new()
    }

    fn save(&self) -> Store {
        Store::default().array("noise", &self.noise)
    }
}
