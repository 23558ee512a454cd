//! The `[operator]` table of a study file.

use super::values::{Loader, Source};
use crate::error::require;
use crate::model::{Filter, Layers, Operator, OutputBasis, Values};
use crate::{Error, Result};
use serde::Deserialize;

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "kebab-case")]
enum Name {
    Laplacian,
    Identity,
    InverseLaplacian,
    Volterra,
    Heat,
    Helmholtz,
    DirichletToNeumann,
    NeumannToDirichlet,
    Convolution,
    Elliptic,
    InverseElliptic,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OperatorTable {
    name: Option<Name>,
    #[serde(alias = "singular_values")]
    eigenvalues: Option<Source>,
    entries: Option<Source>,
    pub smoothness: Option<f64>,
    coefficient: Option<String>,
    output_basis: Option<OutputBasis>,
    time: Option<f64>,
    wavenumber: Option<f64>,
    radii: Option<Vec<f64>>,
    conductivities: Option<Vec<f64>>,
    width: Option<f64>,
    order: Option<f64>,
    shift: Option<Vec<f64>>,
}

fn needed<T>(value: &mut Option<T>, key: &str) -> Result<T> {
    value.take().ok_or_else(|| Error::setting("operator", format!("this operator needs the key `{key}`")))
}

impl OperatorTable {
    /// The identity is a matrix if its `prior` is one.
    pub fn operator(mut self, prior: &Values, loader: &mut Loader) -> Result<Operator> {
        let operator = match (self.name, self.eigenvalues.take(), self.entries.take()) {
            (Some(name), None, None) => self.built_in(name, prior)?,
            (None, Some(source), None) => Operator::Eigenvalues(loader.load("operator.eigenvalues", source)?),
            (None, None, Some(source)) => Operator::Entries(loader.load("operator.entries", source)?),
            _ => {
                return Err(Error::setting(
                    "operator",
                    "give exactly one of `name`, `eigenvalues` and `entries`",
                ));
            }
        };
        macro_rules! refuse_unused {
            ($($key:ident),+) => {
                $(require!(self.$key.is_none(), concat!("operator.", stringify!($key)), "this operator has no such setting; remove the key");)+
            };
        }
        refuse_unused!(
            coefficient,
            output_basis,
            time,
            wavenumber,
            radii,
            conductivities,
            width,
            order,
            shift
        );
        Ok(operator)
    }

    /// Takes the keys that the operator uses.
    fn built_in(&mut self, name: Name, prior: &Values) -> Result<Operator> {
        let mut coefficient = || self.coefficient.take().unwrap_or(Operator::COEFFICIENT.into());
        let mut layers = || {
            Layers::new(
                &self.radii.take().unwrap_or_default(),
                &needed(&mut self.conductivities, "conductivities")?,
            )
        };
        Ok(match name {
            Name::Laplacian => Operator::Laplacian,
            Name::Identity => match self.output_basis.take() {
                None if !prior.is_matrix() => Operator::Identity,
                basis => Operator::IdentityMatrix(basis.unwrap_or(OutputBasis::VolterraCosine)),
            },
            Name::InverseLaplacian => Operator::InverseLaplacian,
            Name::Volterra => Operator::Volterra,
            Name::Heat => Operator::Heat { time: needed(&mut self.time, "time")? },
            Name::Helmholtz => {
                Operator::Helmholtz { wavenumber: needed(&mut self.wavenumber, "wavenumber")? }
            }
            Name::DirichletToNeumann => Operator::DirichletToNeumann(layers()?),
            Name::NeumannToDirichlet => Operator::NeumannToDirichlet(layers()?),
            Name::Convolution => {
                let (width, order) = (needed(&mut self.width, "width")?, needed(&mut self.order, "order")?);
                Operator::Convolution(Filter::new(width, order, &self.shift.take().unwrap_or(vec![0.0]))?)
            }
            Name::Elliptic => Operator::Elliptic(coefficient()),
            Name::InverseElliptic => Operator::InverseElliptic(coefficient()),
        })
    }
}
