//! Which boundary conditions the data have: those in whose waves the operator is most nearly diagonal, and what that
//! leaves is held by the fewest modes.

mod mask;
mod region;
mod surprise;

use crate::Result;
use crate::fit::data::Data;
use crate::fit::screen::cells::Cells;
use crate::space::{Domain, Ends, Functions, Grid, Waves};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

/// The choice is made on about this many output values, a tenth of a second's work, and on 20 to 100 pairs.
const VALUES: usize = 1 << 17;
/// Rarer ends must gain this much log likelihood, times the root of the number of modes. That is about what chance
/// gains, and under a mask what the slope of its taper does.
const PRICES: [f64; 2] = [0.25, 4.0];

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
}

/// The first of the least surprise.
fn best<T>(attempts: Vec<(f64, T)>) -> T {
    attempts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("an attempt").1
}
