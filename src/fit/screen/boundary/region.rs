//! The eigenvectors of a mesh or of a mask, under the best of a few conditions.

use super::{Choice, best};
use crate::Result;
use crate::space::{Boundary, Laplacian, Mesh, Waves};
use rayon::prelude::*;
use std::sync::Arc;

/// A region keeps this many eigenvectors, the waves of up to ten cycles across a square.
const MODES: usize = 300;
/// Its conditions are compared on this many, which takes a tenth of the time.
const TRIAL_MODES: usize = 64;

impl Choice {
    /// The output's mesh may be free, zero, or zero where its boundary shows only noise. Another mesh follows it.
    pub(super) fn meshes(&mut self) -> Result<()> {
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

    /// Gives a `group` of channels the eigenvectors under the best of some conditions, and names it.
    pub(super) fn region(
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
}
