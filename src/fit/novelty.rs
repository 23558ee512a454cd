//! Where the training inputs went, to recognise an input that lies elsewhere.

use super::Basis;
use super::sample::Sample;
use crate::Result;
use crate::numerics::Transform;
use crate::numerics::linalg::product;
use crate::space::{Domain, Expansion};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use ndarray::{Array1, Array2, ArrayRef2, Axis, s};

/// An input is unfamiliar if one of its three distances is this many times the largest in training.
const MARGIN: f64 = 6.0;
const MOST_DIRECTIONS: usize = 64;

/// Three squared distances from the mean input.
#[derive(Debug, Clone)]
struct Distances {
    fourier: Expansion,
    mean: Array1<f64>,
    scale: Array1<f64>,
    /// The leading principal components, K × r.
    directions: Array2<f64>,
    /// The inputs' variance along each.
    variances: Array1<f64>,
    /// Their variance in each Fourier mode.
    spectrum: Array1<f64>,
}

impl Distances {
    /// Along the leading principal components, away from them, and mode by mode in the Fourier basis.
    fn of(&self, inputs: &ArrayRef2<f64>) -> Array2<f64> {
        let inputs = (&inputs.view() - &self.mean) / &self.scale;
        let along = product(inputs.view(), self.directions.view()).pow2();
        let away = inputs.pow2().sum_axis(Axis(1)) - along.sum_axis(Axis(1));
        let by_mode = self.fourier.coefficients(&inputs).pow2().dot(&self.spectrum.recip());
        ndarray::stack![Axis(1), along.dot(&self.variances.recip()), away, by_mode]
    }
}

#[derive(Debug, Clone)]
pub(super) struct Novelty {
    distances: Distances,
    /// The largest of each in training.
    largest: Array1<f64>,
}

impl Novelty {
    /// `inputs` are some or all of the training inputs, in the data's units.
    pub fn new(sample: &Sample, inputs: &ArrayRef2<f64>) -> Result<Self> {
        let (principal, freedom) = (sample.principal()?, sample.freedom);
        let values = &principal.values;
        // With more components than half the pairs, the training inputs would look closer than new ones from their law.
        let rank = values.iter().filter(|&&value| value > 1e-6 * values[0].max(1.0)).count();
        let kept =
            rank.min(MOST_DIRECTIONS).min(freedom as usize / if (rank as f64) < freedom { 2 } else { 4 });
        let fourier = sample.bases(Basis::Fourier)[0].clone();
        let spectrum = sample.input_energies(Basis::Fourier) / freedom;
        let borrowed = fourier.local_mean(&spectrum, 1) / freedom.powi(4);
        let distances = Distances {
            mean: &sample.means[0] * &sample.scales[0],
            scale: sample.scales[0].clone(),
            directions: principal.directions.slice(s![.., ..kept]).to_owned(),
            variances: values.slice(s![..kept]).pow2() / freedom,
            spectrum: (spectrum + borrowed).mapv(|variance| variance.max(1e-12)),
            fourier,
        };
        let largest =
            distances.of(inputs).fold_axis(Axis(0), 1e-9, |largest, distance| distance.max(*largest));
        Ok(Self { distances, largest })
    }

    /// The rows of `inputs` that are far from all training inputs.
    pub fn unfamiliar(&self, inputs: &ArrayRef2<f64>) -> Vec<usize> {
        let ratios = self.distances.of(inputs) / &self.largest;
        (0..inputs.nrows()).filter(|&row| ratios.row(row).iter().any(|&ratio| ratio > MARGIN)).collect()
    }

    pub fn save(&self) -> Store {
        let Distances { mean, scale, directions, variances, spectrum, .. } = &self.distances;
        Store::default()
            .array("mean", mean)
            .array("scale", scale)
            .array("directions", directions)
            .array("variances", variances)
            .array("spectrum", spectrum)
            .array("largest", &self.largest)
    }

    pub fn load(reader: &Reader, domain: &Domain) -> Loaded<Self> {
        let (points, variances) = (domain.points(), reader.vector("variances", None, POSITIVE)?);
        let distances = Distances {
            mean: reader.vector("mean", points, ANY)?,
            scale: reader.vector("scale", points, POSITIVE)?,
            directions: reader.matrix("directions", points, variances.len(), ANY)?,
            spectrum: reader.vector("spectrum", points, POSITIVE)?,
            fourier: Expansion::new(Transform::Hartley, domain),
            variances,
        };
        Ok(Self { distances, largest: reader.vector("largest", 3, POSITIVE)? })
    }
}
