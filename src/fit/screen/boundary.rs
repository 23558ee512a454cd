//! Which boundary conditions the data have: those in whose waves the operator is most nearly diagonal, and what that
//! leaves is held by the fewest modes.

use crate::Result;
use crate::fit::data::Data;
use crate::fit::screen::cells::Cells;
use crate::numerics::linalg::{Cholesky, dot, energies, standard};
use crate::numerics::{Transform, median, normals, stream};
use crate::space::{Boundary, Domain, Ends, Expansion, Functions, Grid, Laplacian, Mesh, Waves};
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// The choice is made on about this many output values, a tenth of a second's work, and on 20 to 100 pairs.
const VALUES: usize = 1 << 17;
/// Rarer ends must gain this much log likelihood, times the root of the number of modes. That is about what chance
/// gains, and under a mask what the slope of its taper does.
const PRICES: [f64; 2] = [0.25, 4.0];
/// A region keeps this many eigenvectors, the waves of up to ten cycles across a square.
const MODES: usize = 300;
/// Its conditions are compared on this many, which takes a tenth of the time.
const TRIAL_MODES: usize = 64;
/// Points that are never measured, or never change, are a mask if they are this share of the inside of a grid.
const MASK: f64 = 0.01;
/// The mask is blurred over this much of a half cycle, a twelfth of the domain. A sharper edge would spill into fast waves.
const TAPER: f64 = 0.26;

impl Data {
    /// Gives each field the waves that suit it. `suspects` are left out of the choice.
    pub fn with_boundaries(mut self, suspects: &Cells) -> Result<Self> {
        if self.sides.iter().flat_map(|side| &side.domain.0).all(Grid::is_curve) {
            return Ok(self);
        }
        let count = self.rows.len().min((VALUES / self.layouts.1.points()).clamp(20, 100));
        let rows = Vec::from_iter((0..count).map(|at| at * self.rows.len() / count));
        let [inputs, output] = self.without(suspects).map(|side| side.select(&rows).channels());
        let mut choice = Choice::new([output, inputs].concat());
        choice.grids = choice.tapered().ends();
        choice.meshes()?;
        choice.mask()?;

        let mut grids = choice.grids;
        let output = grids.remove(0);
        self.layouts.0.iter_mut().zip(&grids).for_each(|(layout, grid)| layout.grid = grid.clone());
        self.layouts.1.grid = output.clone();
        (self.sides[0].domain, self.sides[1].domain) = (Domain(grids), output.into());
        Ok(self)
    }
}

/// The output, and then each input channel.
#[derive(Clone)]
struct Choice {
    grids: Vec<Grid>,
    /// About their mean, with a first guess in their gaps.
    values: Vec<Array2<f64>>,
    /// Whether the output is measured and changes, at each point.
    is_inside: Vec<bool>,
}

impl Choice {
    fn new(channels: Vec<Functions>) -> Self {
        let centred = |own: &Functions| {
            let mean = own.mean();
            let values = &own.bridged(&mean, &Array1::ones(mean.len())) - &mean;
            &values / values.fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most))
        };
        let changes = |point: ndarray::ArrayView1<f64>| {
            let mut measured = point.into_iter().filter(|value| !value.is_nan());
            measured
                .next()
                .is_some_and(|first| measured.clone().next().is_none() || measured.any(|own| own != first))
        };
        Self {
            values: channels.iter().map(centred).collect(),
            grids: channels.iter().map(|own| own.domain.0[0].clone()).collect(),
            is_inside: channels[0].values.columns().into_iter().map(changes).collect(),
        }
    }

    /// The channels on which the `wanted` holds.
    fn those(&self, wanted: impl Fn(&Grid) -> bool) -> Vec<usize> {
        (0..self.grids.len()).filter(|&at| !self.grids[at].is_covariate && wanted(&self.grids[at])).collect()
    }

    /// Whether the output is an image or a volume with a mask.
    fn is_masked(&self) -> bool {
        let grid = &self.grids[0];
        let is_inner = |&point: &usize| {
            grid.indices(point).iter().zip(grid.shape()).all(|(&at, length)| at > 0 && at + 1 < *length)
        };
        let masked = (0..grid.points()).filter(is_inner).filter(|&point| !self.is_inside[point]).count();
        grid.shape().len() > 1 && masked as f64 >= MASK * grid.points() as f64
    }

    /// Whether a mask covers most of the output's first or last points along an axis.
    fn hides_an_end(&self, axis: usize) -> bool {
        let lines = Vec::from_iter(self.grids[0].lines().filter(|own| own.0 == axis).map(|own| own.1));
        let is_hidden = |end: usize| {
            let is_inside = |&&(first, stride, length): &&(usize, usize, usize)| self.is_inside[first + end * stride * (length - 1)];
            2 * lines.iter().filter(is_inside).count() < lines.len()
        };
        self.is_masked() && (is_hidden(0) || is_hidden(1))
    }

    /// The same with functions that fade smoothly into the mask. The first guesses there would speak for other ends than the
    /// measured values do.
    fn tapered(&self) -> Self {
        let mut own = self.clone();
        if self.is_masked() {
            let cosines = Expansion::new(Transform::Cosine, &self.grids[0].clone().into());
            let outside = Array1::from_iter(self.is_inside.iter().map(|&inside| f64::from(!inside)));
            let blurred = cosines.one(Expansion::coefficients, &outside)
                * (-0.5 * (&cosines.numbers * TAPER).pow2()).exp();
            let window = (-8.0 * cosines.one(Expansion::values, &blurred)).exp();
            self.those(|grid| grid.shape() == cosines.domain.shape())
                .into_iter()
                .for_each(|at| own.values[at] *= &window);
            // The noise is made good, or a basis would gain by the silence. Most modes hold nothing else.
            let squares = energies(&cosines.coefficients(&own.values[0])) / own.values[0].nrows() as f64;
            let noise = median(squares.to_vec()) / window.pow2().mean().expect("some points");
            let lost = window.mapv(|share| (noise * (1.0 - share * share).max(0.0)).sqrt());
            own.values[0] += &(normals(self.values[0].dim(), &mut stream(0)) * lost);
        }
        own
    }

    /// Axis by axis: first for the output together with the inputs that are akin to it, and then for each input alone,
    /// since a derivative turns sines into cosines.
    fn ends(mut self) -> Vec<Grid> {
        for at in self.those(Grid::has_ends) {
            self.grids[at] = self.grids[at].with_ends(&self.grids[at].all_ends());
        }
        let price = PRICES[usize::from(self.is_masked())];
        let akin =
            self.those(|own| self.grids[0].has_ends() && own.has_ends() && own.is_akin(&self.grids[0]));
        let alone = self.those(Grid::has_ends).into_iter().filter(|&at| at > 0).map(|at| vec![at]);
        for group in [akin.clone()].into_iter().filter(|akin| !akin.is_empty()).chain(alone) {
            for axis in 0..self.grids[group[0]].shape().len() {
                let shortest = group.iter().map(|&at| self.grids[at].shape()[axis]).min().expect("a channel");
                let (now, follows) =
                    (self.grids[group[0]].ends(axis), group[0] > 0 && akin.contains(&group[0]));
                let attempt = |&ends: &Ends| {
                    let mut grids = self.grids.clone();
                    for &at in &group {
                        let mut all = grids[at].all_ends();
                        all[axis] = ends;
                        grids[at] = grids[at].with_ends(&all);
                    }
                    let is_usual = if follows { ends == now } else { Ends::USUAL.contains(&ends) };
                    let price = if is_usual { 0.0 } else { price * (grids[0].points() as f64).sqrt() };
                    (self.surprise(&grids, Waves::Own, &group) + price, grids)
                };
                // An input that follows the output has its points in the same places. Nor can they be told behind a mask.
                let is_settled = follows || group[0] == 0 && self.hides_an_end(axis);
                let all = Ends::along(shortest).par_iter().filter(|ends| !is_settled || ends.gap == now.gap);
                self.grids = best(all.map(attempt).collect());
            }
        }
        self.grids
    }

    /// The output's mesh may be free, zero, or zero where its boundary shows only noise. Another mesh follows it.
    fn meshes(&mut self) -> Result<()> {
        let mut is_zero = false;
        for at in self.those(|own| own.mesh.is_some()) {
            let Some(mesh) = self.grids[at].mesh.clone().filter(|_| self.grids[at].modes.is_none()) else {
                continue;
            };
            let mut all = vec![mesh.held("free", |_| false), mesh.held("zero", |_| true)];
            if at == 0 {
                all.push(
                    mesh.held("zero on a part, and free on the rest", |node| self.is_quiet(&mesh, node)),
                );
            } else if is_zero
                && self.grids[at].is_akin(&self.grids[0])
                && !mesh.laplacian().free(&all[1]).is_empty()
            {
                all.remove(0);
            } else {
                all.pop();
            }
            let group = self.those(|own| own.mesh.as_ref() == Some(&mesh));
            is_zero |= self.region(mesh.laplacian(), all, &group)? == "zero" && at == 0;
        }
        Ok(())
    }

    /// Whether a node's output has little in common with those of its neighbours on the boundary.
    fn is_quiet(&self, mesh: &Mesh, node: usize) -> bool {
        let others = mesh.neighbours()[node].iter().filter(|&&other| mesh.is_on_boundary(other));
        let own = self.values[0].column(node);
        let (shared, all) =
            others.map(|&other| self.values[0].column(other)).fold((0.0, 0.0), |sums, other| {
                (sums.0 + own.dot(&other), sums.1 + (own.dot(&own) + other.dot(&other)) / 2.0)
            });
        shared <= 0.5 * all
    }

    /// The eigenvectors of the points inside the output's mask, for it and for the inputs of its shape.
    fn mask(&mut self) -> Result<()> {
        let grid = &self.grids[0];
        if !self.is_masked() {
            return Ok(());
        }
        let ((laplacian, all), group) =
            (Laplacian::of_mask(grid, &self.is_inside), self.those(|own| own.shape() == grid.shape()));
        let inside = Array1::from_iter(self.is_inside.iter().map(|&inside| f64::from(inside)));
        group.iter().for_each(|&at| self.values[at] *= &inside);
        if !laplacian.free(&all[0]).is_empty() {
            self.region(&laplacian, all, &group)?;
        }
        Ok(())
    }

    /// Gives a `group` of channels the eigenvectors under the best of some conditions, and names it.
    fn region(
        &mut self,
        laplacian: &Laplacian,
        mut all: Vec<Boundary>,
        group: &[usize],
    ) -> Result<&'static str> {
        let with = |boundary: &Boundary, count: usize| {
            let (modes, mut grids) = (Arc::new(laplacian.modes(boundary, count)?), self.grids.clone());
            group.iter().for_each(|&at| grids[at].modes = Some(modes.clone()));
            Ok::<_, crate::Error>(grids)
        };
        let is_new = |at: usize| all[..at].iter().all(|earlier| earlier.leaks != all[at].leaks);
        let mut is_kept = Vec::from_iter((0..all.len()).map(is_new)).into_iter();
        all.retain(|own| is_kept.next() == Some(true) && !laplacian.free(own).is_empty());
        let attempt = |own| Ok((self.surprise(&with(own, TRIAL_MODES)?, Waves::Masked, group), own));
        let chosen =
            if all.len() == 1 { &all[0] } else { best(all.par_iter().map(attempt).collect::<Result<_>>()?) };
        self.grids = with(chosen, MODES)?;
        Ok(chosen.name)
    }

    /// The negative log likelihood that bears on a `group`, if each mode has a variance of its own. Each output mode is a
    /// regression on the modes at its place in the inputs that are akin. Any other input stands alone.
    fn surprise(&self, grids: &[Grid], kind: Waves, group: &[usize]) -> f64 {
        let expand = |&at: &usize| {
            let modes = Expansion::new(kind, &grids[at].clone().into());
            let weights = modes.domain.weights();
            (
                standard(modes.coefficients(&(&self.values[at] * weights.sqrt())).reversed_axes()),
                modes,
                weights,
            )
        };
        let is_akin =
            |own: &Grid| own.is_akin(&grids[0]) && (own.mesh.is_none() || own.mesh == grids[0].mesh);
        let mut channels = self.those(is_akin);
        if !channels.contains(&group[0]) {
            channels = vec![group[0]];
        }
        let all = Vec::from_iter(channels.iter().map(expand));
        let keys = |modes: &Expansion| match modes.eigenvectors() {
            Some(_) => modes.waves(),
            None => modes.places().iter().map(|place| place.map(|own| own.abs() as i64)).collect(),
        };
        let mut causes = HashMap::<[i64; 3], Vec<&[f64]>>::new();
        for (coefficients, modes, _) in &all[1..] {
            let (keys, rows) = (keys(modes), coefficients.as_slice().expect("standard layout"));
            for &mode in &modes.order[..modes.resolved()] {
                causes
                    .entry(keys[mode])
                    .or_default()
                    .push(&rows[mode * coefficients.ncols()..][..coefficients.ncols()]);
            }
        }
        let ((effects, modes, weights), freedom) = (&all[0], self.values[0].nrows() as f64 - 1.0);
        let of_mode = |(effect, key): (ndarray::ArrayView1<f64>, [i64; 3])| {
            let causes = causes.get(&key).map_or(&[][..], |own| &own[..own.len().min(freedom as usize / 2)]);
            let left = freedom - causes.len() as f64;
            // The logarithm of a variance with few degrees of freedom is too low by about one over their number.
            residual(effect.as_slice().expect("standard layout"), causes) / left * (1.0 / left).exp()
        };
        let variances =
            modes.pool_the_rest(effects.rows().into_iter().zip(keys(modes)).map(of_mode).collect());
        let floor = 1e-12 * effects.pow2().mean().unwrap_or(0.0) + f64::MIN_POSITIVE;
        0.5 * freedom * ((variances + floor).ln().sum() - weights.ln().sum())
    }
}

/// The squared residual of a least-squares fit.
fn residual(effect: &[f64], causes: &[&[f64]]) -> f64 {
    let gram = Array2::from_shape_fn((causes.len(), causes.len()), |(a, b)| {
        dot(causes[a], causes[b]) + if a == b { 1e-20 } else { 0.0 }
    });
    let mut along = Vec::from_iter(causes.iter().map(|cause| dot(cause, effect)));
    let explained = Cholesky::new(gram).map_or(0.0, |factor| {
        factor.solve_lower(&mut along);
        dot(&along, &along)
    });
    (dot(effect, effect) - explained).max(0.0)
}

/// The first of the least surprise.
fn best<T>(attempts: Vec<(f64, T)>) -> T {
    attempts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("an attempt").1
}
