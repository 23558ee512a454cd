//! The posterior (4.3) under any prior, on blocks of neighbouring modes, so that no large operator is ever dense.

mod active;
mod channels;
mod draft;
mod fit;
mod kin;
mod layout;
mod solve;
mod variances;

pub(super) use channels::{Channel, Entries};
pub(super) use fit::{Sorted, fit};
pub(super) use kin::Kin;
pub(super) use layout::{around, entries};

use super::{Bases, CURVE_MODES, Posterior, Signals, are_curves};
use crate::Result;
use crate::fit::prior::representatives;
use crate::matrix::Spectrum;
use crate::numerics::linalg::{energies, gathered, product, standard, transposed};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rayon::prelude::*;
use std::convert::Infallible;
use std::sync::Arc;

/// On the grid, a row's prior is taken to reach over this many points in a learning curve.
const WINDOW: usize = 96;

/// Some output modes, and the input modes that may act on them. No other entry of those rows does.
#[derive(Debug)]
struct Block {
    outputs: Vec<usize>,
    inputs: Vec<usize>,
    mean: Array2<f64>,
    prior: Array2<f64>,
}

#[derive(Debug)]
struct Blocks {
    /// An output mode that is in none has no response.
    blocks: Vec<Block>,
    noise: Array1<f64>,
    /// Rows R with Rᵀ R = Xᵀ X.
    design: Array2<f64>,
    /// The degrees of freedom behind R.
    freedom: f64,
}

/// Whether the modes are the points of fields.
fn is_local([from, to]: &Bases) -> bool {
    to.is_grid() && !are_curves([&from.domain, &to.domain])
}

pub(super) fn load(reader: &Reader, [inputs, outputs]: &Bases) -> Loaded<Arc<dyn Posterior>> {
    let block = |reader: &Reader| {
        let (outputs, inputs) =
            (reader.indices("outputs", outputs.modes())?, reader.indices("inputs", inputs.modes())?);
        if outputs.is_empty() || inputs.is_empty() {
            return Err(reader.damaged("mean"));
        }
        let matrix = |name, least| reader.matrix(name, outputs.len(), inputs.len(), least);
        Ok(Block { mean: matrix("mean", ANY)?, prior: matrix("prior", 0.0)?, outputs, inputs })
    };
    Ok(Arc::new(Blocks {
        blocks: reader.list("blocks", block)?,
        noise: reader.vector("noise", outputs.modes(), POSITIVE)?,
        design: reader.matrix("design", None, inputs.modes(), ANY)?,
        freedom: reader.number("freedom", 1.0)?,
    }))
}

impl Blocks {
    /// Puts each block's `values`, which it gets from its own modes of the `inputs`, in its output modes. There each mode is a row.
    fn assemble<E: Send>(
        &self,
        inputs: &Array2<f64>,
        values: impl Fn(&Block, Array2<f64>) -> Result<Array2<f64>, E> + Sync,
    ) -> Result<Array2<f64>, E> {
        let by_mode = transposed(inputs);
        let of_block = |block: &Block| values(block, by_mode.select(Axis(0), &block.inputs));
        let parts = self.blocks.par_iter().map(of_block).collect::<Result<Vec<_>, E>>()?;
        drop(by_mode);
        let mut all = Array2::zeros((self.noise.len(), inputs.nrows()));
        for (block, own) in self.blocks.iter().zip(parts) {
            block.outputs.iter().zip(own.rows()).for_each(|(&mode, own)| all.row_mut(mode).assign(&own));
        }
        Ok(transposed(&all))
    }

    /// Neighbouring points of an input are far from independent. These are the eigenvalues of their covariance, pooled
    /// along a curve and weighted by the prior of the middle row around its peak.
    fn local_strengths(&self, bases: &Bases) -> Option<Array1<f64>> {
        let block = self.blocks.get(self.blocks.len() / 2)?;
        let (prior, points) = (block.prior.row(block.outputs.len() / 2), self.design.ncols());
        if is_local(bases) {
            let spectrum = Spectrum::new(gathered(&self.design, &block.inputs).view(), prior);
            return Some(spectrum.ok()?.values.pow2() / self.freedom);
        }
        let (width, peak) = (
            prior.len().min(WINDOW).min(points),
            (0..prior.len()).max_by(|&a, &b| prior[a].total_cmp(&prior[b]))?,
        );
        let first = peak.saturating_sub(width / 2).min(prior.len() - width);
        let starts = (0..=points - width).step_by(points.div_ceil(16));
        let windows: Vec<_> = starts.map(|start| self.design.slice(s![.., start..start + width])).collect();
        let spectrum =
            Spectrum::new(concatenate(Axis(0), &windows).ok()?.view(), prior.slice(s![first..first + width]));
        Some(spectrum.ok()?.values.pow2() / (self.freedom * windows.len() as f64))
    }
}

impl Posterior for Blocks {
    fn respond(&self, _: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        let Ok(all) = self
            .assemble::<Infallible>(inputs, |block, inputs| Ok(product(block.mean.view(), inputs.view())));
        all
    }

    fn variances(&self, _: &Bases, inputs: &Array2<f64>) -> Array2<f64> {
        let Ok(all) = self.assemble::<Infallible>(inputs, |block, by_mode| {
            let (design, noise) =
                (gathered(&self.design, &block.inputs), self.noise.select(Axis(0), &block.outputs));
            Ok(variances::of(
                &design,
                self.freedom,
                &block.prior,
                &noise,
                standard(by_mode),
                variances::SHARING,
            ))
        });
        all
    }

    fn noise(&self) -> &Array1<f64> {
        &self.noise
    }

    fn smooth(&self, bases: &Bases, inputs: &Array2<f64>, outputs: &Array2<f64>) -> Result<Array2<f64>> {
        self.assemble(inputs, |block, inputs| {
            let (outputs, noise) =
                (gathered(outputs, &block.outputs), self.noise.select(Axis(0), &block.outputs));
            let mean = solve::mean(
                [inputs.t(), outputs.view()],
                &block.prior,
                &noise,
                self.freedom,
                is_local(bases),
            )?;
            Ok(product(mean.view(), inputs.view()))
        })
    }

    fn signals(&self, bases @ [_, outputs]: &Bases) -> Vec<Signals> {
        if outputs.is_grid() {
            let (modes, noise) = (self.noise.len() as f64, self.noise.mean().unwrap_or(0.0));
            return Vec::from_iter(self.local_strengths(bases).map(|strengths| Signals {
                modes,
                noise,
                strengths,
            }));
        }
        let power = energies(&self.design) / self.freedom;
        let of_mode = |(mode, modes): (usize, f64)| {
            let mut places =
                self.blocks.iter().map(|block| (block, block.outputs.iter().position(|&own| own == mode)));
            let (block, row) = places.find_map(|(block, row)| Some((block, row?)))?;
            let strengths = power.select(Axis(0), &block.inputs) * block.prior.row(row);
            Some(Signals { modes, noise: self.noise[mode], strengths })
        };
        representatives(outputs, &self.noise, CURVE_MODES).into_iter().filter_map(of_mode).collect()
    }

    fn save(&self) -> Store {
        let block = |block: &Block| {
            Store::default()
                .indices("outputs", &block.outputs)
                .indices("inputs", &block.inputs)
                .array("mean", &block.mean)
                .array("prior", &block.prior)
        };
        Store::default()
            .list("blocks", self.blocks.iter().map(block))
            .array("noise", &self.noise)
            .array("design", &self.design)
            .number("freedom", self.freedom)
    }
}
