//! Electrical impedance tomography on the unit disk with a layered conductivity (section 1.3.2).

use crate::Result;
use crate::error::require;
use serde::Serialize;

/// A conductivity that is constant between concentric circles.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Layers {
    radii: Vec<f64>,
    conductivities: Vec<f64>,
}

impl Layers {
    /// The `radii` of the interfaces and the `conductivities` between them, from the centre outwards.
    pub fn new(radii: &[f64], conductivities: &[f64]) -> Result<Self> {
        let edges = [&[0.0], radii, &[1.0]].concat();
        require!(
            edges.windows(2).all(|pair| pair[0] < pair[1]),
            "operator.radii",
            "{radii:?} must increase, strictly between 0 and 1"
        );
        require!(
            conductivities.len() == radii.len() + 1
                && conductivities.iter().all(|c| *c > 0.0 && c.is_finite()),
            "operator.conductivities",
            "give {} positive numbers, one more than there are radii, not {conductivities:?}",
            radii.len() + 1
        );
        Ok(Self { radii: radii.into(), conductivities: conductivities.into() })
    }

    /// The eigenvalue of the Dirichlet-to-Neumann map on cos(nθ) and sin(nθ).
    ///
    /// In a layer the potential is rⁿ + t r⁻ⁿ. Each interface fixes t from the apparent conductivity of
    /// what lies inside it.
    pub fn dirichlet_to_neumann(&self, frequency: f64) -> f64 {
        let outer_radii = self.radii.iter().skip(1).chain(&[1.0]);
        let layers = self.radii.iter().zip(outer_radii).zip(&self.conductivities[1..]);
        let apparent = layers.fold(self.conductivities[0], |inside, ((inner, outer), own)| {
            let reflection = (own - inside) / (own + inside) * (inner / outer).powf(2.0 * frequency);
            own * (1.0 - reflection) / (1.0 + reflection)
        });
        frequency * apparent
    }
}
