//! Kernels as the bytes of a file: a row for each output point, and a column for each input point.

use super::write::{Format, encode_table};
use super::{arrays::numpy, listed};
use crate::Result;
use crate::fit::{Intercept, Kernel, Layout};
use crate::numerics::linalg::joined;
use crate::store::Store;
use ndarray::{Array1, Array2, Axis};
use std::path::Path;

/// For each of some outputs, its kernels from the same inputs, and its intercept. The inputs stand side by side, and the
/// outputs one above the other. Its `Display` form says which are where.
pub struct Kernels(pub Vec<(Vec<Kernel>, Intercept)>);

impl Kernels {
    /// β. A `.npy` file has it alone, a table has the points in its margins and the intercept in its last column, and
    /// a `.npz` file has everything.
    pub fn encode(&self, path: &Path) -> Result<Vec<u8>> {
        self.encode_either(path, false)
    }

    /// The same for the standard errors.
    pub fn encode_sd(&self, path: &Path) -> Result<Vec<u8>> {
        self.encode_either(path, true)
    }

    /// The intercept. A table has its standard errors too.
    pub fn encode_intercept(&self, path: &Path) -> Result<Vec<u8>> {
        let both = ndarray::stack![Axis(1), self.intercept(false), self.intercept(true)];
        Ok(match Format::of(path)? {
            Format::Array => numpy::encode(both.column(0).into_dyn()),
            Format::Archive => numpy::encode_archive(self.store()),
            Format::Text(delimiter) => self.table(delimiter, &both, vec!["intercept".into(), "sd".into()]),
        })
    }

    fn encode_either(&self, path: &Path, is_sd: bool) -> Result<Vec<u8>> {
        Ok(match Format::of(path)? {
            Format::Array => numpy::encode(self.matrix(is_sd).view().into_dyn()),
            Format::Archive => numpy::encode_archive(self.store()),
            Format::Text(delimiter) => {
                let values =
                    joined([self.matrix(is_sd).view(), self.intercept(is_sd).insert_axis(Axis(1)).view()], 1);
                self.table(delimiter, &values, [self.columns(), vec!["intercept".into()]].concat())
            }
        })
    }

    /// The name of each column: its point, after its input unless that is the only one.
    pub fn columns(&self) -> Vec<String> {
        let inputs = self.inputs();
        let title = |own: &Layout, title: String| match own.is_covariate() {
            true if own.levels().is_none() => own.name.clone(),
            false if inputs.len() == 1 => title,
            _ => format!("{} {title}", own.name),
        };
        inputs.iter().flat_map(|own| titles(own).into_iter().map(|point| title(own, point))).collect()
    }

    /// The inputs, from left to right.
    pub fn inputs(&self) -> Vec<&Layout> {
        self.0[0].0.iter().map(|kernel| &kernel.input).collect()
    }

    /// The outputs, from the top down.
    pub fn outputs(&self) -> Vec<&Layout> {
        self.0.iter().map(|(kernels, _)| &kernels[0].output).collect()
    }

    /// All of β, or of its standard errors.
    pub fn matrix(&self, is_sd: bool) -> Array2<f64> {
        let of_output = |(kernels, _): &(Vec<Kernel>, _)| {
            joined(kernels.iter().map(|own| if is_sd { &own.sd } else { &own.values }.view()), 1)
        };
        joined(Vec::from_iter(self.0.iter().map(of_output)).iter().map(|rows| rows.view()), 0)
    }

    /// The same for the intercept.
    pub fn intercept(&self, is_sd: bool) -> Array1<f64> {
        self.0.iter().flat_map(|(_, own)| if is_sd { &own.sd } else { &own.values }).copied().collect()
    }

    fn store(&self) -> Store {
        let points = |layouts: Vec<&Layout>| {
            let own = |own: &Layout| {
                own.coordinates().map_or_else(|| (1..=own.points()).map(|at| at as f64).collect(), Vec::from)
            };
            Array1::from_iter(layouts.into_iter().flat_map(own))
        };
        Store::default()
            .array("kernel", &self.matrix(false))
            .array("sd", &self.matrix(true))
            .array("intercept", &self.intercept(false))
            .array("intercept_sd", &self.intercept(true))
            .array("weights", &Array1::from_iter(self.inputs().into_iter().flat_map(Layout::weights)))
            .array("input_points", &points(self.inputs()))
            .array("output_points", &points(self.outputs()))
            .lines("columns", Some(&self.columns()))
    }

    /// The name and the text of each column that labels the rows: the point and, before it, the output if there are several.
    pub fn labels(&self) -> Vec<(String, Vec<String>)> {
        let outputs = self.outputs();
        let names = || {
            ("output".into(), outputs.iter().flat_map(|own| vec![own.name.clone(); own.points()]).collect())
        };
        let points = (
            outputs[0].axis.clone().unwrap_or("point".into()),
            outputs.iter().flat_map(|own| titles(own)).collect(),
        );
        (outputs.len() > 1).then(names).into_iter().chain([points]).collect()
    }

    /// `values` under these `names`, after each row's labels.
    fn table(&self, delimiter: u8, values: &Array2<f64>, names: Vec<String>) -> Vec<u8> {
        let (header, labels): (Vec<_>, Vec<_>) = self.labels().into_iter().unzip();
        encode_table(delimiter, &[header, names].concat(), &labels, values.view().into_dyn())
    }
}

/// What each point is called, or else its number from 1.
fn titles(layout: &Layout) -> Vec<String> {
    Some(layout.titles())
        .filter(|titles| !titles.is_empty())
        .unwrap_or_else(|| (1..=layout.points()).map(|at| at.to_string()).collect())
}

impl std::fmt::Display for Kernels {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let sizes = |layouts: Vec<&Layout>| {
            listed(layouts.iter().map(|own| format!("{} ({})", own.name, own.points())))
        };
        write!(f, "Rows: {}\nColumns: {}", sizes(self.outputs()), sizes(self.inputs()))
    }
}
