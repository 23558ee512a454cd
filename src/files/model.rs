//! A model as a `.npz` file of named arrays of doubles. `docs/files.md` describes each.

use super::numpy::{Archive, encode_archive};
use super::{read_bytes, write_together};
use crate::fit::{
    Banded, Basis, Calibration, Candidate, Component, Estimate, Gains, Grids, LowRank, Model, Outlook, Reach,
    Structure, Units,
};
use crate::{Error, Result, limits};
use ndarray::{Array, Array1, Array2, ArrayD, ArrayView, CowArray, Dimension, IxDyn, arr0};
use std::path::Path;

/// The version of the model format that is written, and the newest that is read.
pub const MODEL_VERSION: u32 = 1;

// A structure or a basis is stored as its place in these lists, so they may only grow at the end.
const STRUCTURES: [Structure; 5] =
    [Structure::Mean, Structure::Ridge, Structure::Diagonal, Structure::Banded, Structure::Separable];
const BASES: [Basis; 5] = [Basis::Grid, Basis::Sine, Basis::Cosine, Basis::Fourier, Basis::Principal];

impl Model {
    /// Writes the model atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_together(&[(path.as_ref().into(), self.to_npz())])
    }

    /// Reads a model, which then predicts exactly as it did. A damaged or a newer file is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        if path.as_ref().is_dir() {
            return Err(Error::file(path.as_ref(), "this is a folder; name the model.npz in it"));
        }
        let bytes = read_bytes(path.as_ref(), limits::FILE_BYTES)?;
        let model =
            Archive::open(&bytes).and_then(|archive| Reader { archive, prefix: String::new() }.model());
        model.map_err(|problem| Error::file(path.as_ref(), format!("cannot be read as a model: {problem}")))
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_npz(&self) -> Vec<u8> {
        let mut file = Writer::default();
        file.number("format_version", MODEL_VERSION.into());
        let sides = [
            ("input", &self.grids.input, &self.input_units, &self.input_grid),
            ("output", &self.grids.output, &self.output_units, &self.output_grid),
        ];
        for (side, shape, units, grid) in sides {
            file.prefix = format!("{side}_");
            file.owned(
                "shape",
                shape.iter().map(|&length| length as f64).collect::<Array1<f64>>().into_dyn(),
            );
            file.array("mean", units.mean.view());
            file.number("scale", units.scale);
            file.array(
                "grid",
                ArrayView::from(
                    grid.as_deref().filter(|grid| grid.len() == units.mean.len()).unwrap_or_default(),
                ),
            );
        }
        macro_rules! store {
            ($prefix:expr, $part:expr, [$($array:ident),*], [$($number:ident),*]) => {{
                file.prefix = $prefix.to_string();
                $(file.array(stringify!($array), $part.$array.view());)*
                $(file.number(stringify!($number), $part.$number);)*
            }};
        }
        store!("bands_", self.calibration, [factor, noise, intercept, pointwise, whole_curve], []);
        store!("reach_", self.reach, [directions, variances, spectrum, largest], []);
        store!("plan_", self.outlook, [], [variance, held_out, intercept_share]);
        file.number("pairs", self.outlook.pairs as f64);
        file.number("trained_on", self.outlook.trained_on as f64);
        file.prefix.clear();
        file.number("components", self.components.len() as f64);
        file.number("leading_component", self.outlook.leader.map_or(-1.0, |at| at as f64));
        file.number("diagonal_component", self.outlook.diagonal.map_or(-1.0, |at| at as f64));
        for (index, component) in self.components.iter().enumerate() {
            let (prefix, Candidate { structure, basis }) = (format!("c{index}_"), component.candidate);
            store!(prefix, component, [shares], [weight]);
            file.number(
                "structure",
                STRUCTURES.iter().take_while(|known| **known != structure).count() as f64,
            );
            file.number("basis", BASES.iter().take_while(|known| **known != basis).count() as f64);
            match &component.estimate {
                Estimate::Zero => {}
                Estimate::Gains(part) => {
                    store!(prefix, part, [real, imaginary, variance, prior, noise, power], [])
                }
                Estimate::Banded(part) => store!(prefix, part, [matrix, prior, noise, design], [freedom]),
                Estimate::LowRank(part) => store!(
                    prefix,
                    part,
                    [directions, weights, values, input_prior, explained, ratios, noise, power],
                    []
                ),
            }
        }
        encode_archive(file.arrays.iter().map(|(name, array)| (name.clone(), array.view())))
    }
}

#[derive(Default)]
struct Writer<'a> {
    prefix: String,
    arrays: Vec<(String, CowArray<'a, f64, IxDyn>)>,
}

impl<'a> Writer<'a> {
    fn array<D: Dimension>(&mut self, name: &str, array: ArrayView<'a, f64, D>) {
        self.arrays.push((format!("{}{name}", self.prefix), array.into_dyn().into()));
    }

    fn owned(&mut self, name: &str, array: ArrayD<f64>) {
        self.arrays.push((format!("{}{name}", self.prefix), array.into()));
    }

    fn number(&mut self, name: &str, value: f64) {
        self.owned(name, arr0(value).into_dyn());
    }
}

/// Reads arrays, and checks each one's shape and sign, so that a model that loads cannot fail later.
struct Reader<'a> {
    archive: Archive<'a>,
    prefix: String,
}

/// The shape, the units and the grid of the inputs or of the outputs.
type Side = (Vec<usize>, Units, Option<Vec<f64>>);

const ANY: f64 = f64::MIN;
const POSITIVE: f64 = f64::MIN_POSITIVE;

impl Reader<'_> {
    /// `shape` has `None` for a free length. No value may be below `least`.
    fn array<D: Dimension>(
        &mut self,
        name: &str,
        shape: &[Option<usize>],
        least: f64,
    ) -> Result<Array<f64, D>, String> {
        let name = format!("{}{name}", self.prefix);
        let array = self.archive.array(&name)?;
        let fits = array
            .shape()
            .iter()
            .zip(shape)
            .all(|(length, wanted)| wanted.is_none_or(|wanted| wanted == *length));
        let valid = fits && array.iter().all(|value| (least..=f64::MAX).contains(value));
        let array = array.as_standard_layout().into_owned().into_dimensionality().ok().filter(|_| valid);
        array.ok_or_else(|| {
            format!("the array `{name}` is damaged: it has the wrong shape or impossible values")
        })
    }

    fn vector(
        &mut self,
        name: &str,
        length: impl Into<Option<usize>>,
        least: f64,
    ) -> Result<Array1<f64>, String> {
        self.array(name, &[length.into()], least)
    }

    fn matrix(
        &mut self,
        name: &str,
        rows: impl Into<Option<usize>>,
        columns: impl Into<Option<usize>>,
        least: f64,
    ) -> Result<Array2<f64>, String> {
        self.array(name, &[rows.into(), columns.into()], least)
    }

    fn number(&mut self, name: &str, least: f64) -> Result<f64, String> {
        self.array::<ndarray::Ix0>(name, &[], least).map(Array::into_scalar)
    }

    fn side(&mut self, side: &str) -> Result<Side, String> {
        self.prefix = format!("{side}_");
        let (shape, mean) = (self.vector("shape", None, 1.0)?, self.vector("mean", None, ANY)?);
        let grid = self.vector("grid", None, ANY)?.to_vec();
        if !(1..=3).contains(&shape.len()) || shape.floor().product() != mean.len() as f64 {
            return Err(format!("the array `{side}_shape` is damaged"));
        }
        let grid = (grid.len() == mean.len()).then_some(grid);
        Ok((
            shape.iter().map(|&length| length as usize).collect(),
            Units { mean, scale: self.number("scale", POSITIVE)? },
            grid,
        ))
    }

    fn model(&mut self) -> Result<Model, String> {
        let version = self
            .number("format_version", 1.0)
            .map_err(|_| "it has no `format_version`, so `oplearn fit` did not write it, or it is damaged")?;
        if version > MODEL_VERSION.into() {
            return Err(format!(
                "its format version is {version}, newer than the {MODEL_VERSION} that this oplearn reads; upgrade oplearn"
            ));
        }
        let count = self.number("components", 1.0)? as usize;
        let mut place = |name| {
            self.number(name, -1.0).map(|at| (at >= 0.0 && (at as usize) < count).then_some(at as usize))
        };
        let (leader, diagonal) = (place("leading_component")?, place("diagonal_component")?);
        let ((input, input_units, input_grid), (output, output_units, output_grid)) =
            (self.side("input")?, self.side("output")?);
        let grids = Grids { input, output };
        let (inputs, outputs) = grids.points();

        self.prefix = "bands_".into();
        let calibration = Calibration {
            factor: self.vector("factor", outputs, 0.0)?,
            noise: self.vector("noise", outputs, 0.0)?,
            intercept: self.vector("intercept", outputs, 0.0)?,
            pointwise: self.vector("pointwise", None, 0.0)?,
            whole_curve: self.vector("whole_curve", None, 0.0)?,
        };
        if calibration.pointwise.is_empty() || calibration.whole_curve.is_empty() {
            return Err("its bands are damaged".into());
        }
        self.prefix = "reach_".into();
        let variances = self.vector("variances", None, POSITIVE)?;
        let reach = Reach {
            directions: self.matrix("directions", inputs, variances.len(), ANY)?,
            spectrum: self.vector("spectrum", inputs, POSITIVE)?,
            largest: self.vector("largest", 3, POSITIVE)?,
            variances,
        };
        self.prefix = "plan_".into();
        let outlook = Outlook {
            pairs: self.number("pairs", 1.0)?.min(1e12) as u64,
            trained_on: self.number("trained_on", 1.0)?.min(1e12) as u64,
            variance: self.number("variance", POSITIVE)?,
            held_out: self.number("held_out", 0.0)?,
            intercept_share: self.number("intercept_share", 0.0)?,
            leader,
            diagonal,
        };
        let components = (0..count).map(|index| self.component(index, &grids)).collect::<Result<_, _>>()?;
        Ok(Model {
            grids,
            input_units,
            output_units,
            components,
            calibration,
            reach,
            outlook,
            input_grid,
            output_grid,
        })
    }

    fn component(&mut self, index: usize, grids: &Grids) -> Result<Component, String> {
        self.prefix = format!("c{index}_");
        let known = STRUCTURES
            .get(self.number("structure", 0.0)? as usize)
            .zip(BASES.get(self.number("basis", 0.0)? as usize));
        let candidate = known
            .map(|(&structure, &basis)| Candidate { structure, basis })
            .filter(|candidate| candidate.suits(grids));
        let (candidate, (inputs, outputs)) =
            (candidate.ok_or_else(|| format!("component {index} is damaged"))?, grids.points());
        let estimate = match candidate.structure {
            Structure::Mean => Estimate::Zero,
            Structure::Diagonal => Estimate::Gains(Gains {
                real: self.vector("real", outputs, ANY)?,
                imaginary: self.vector("imaginary", outputs, ANY)?,
                variance: self.vector("variance", outputs, 0.0)?,
                prior: self.vector("prior", outputs, 0.0)?,
                noise: self.vector("noise", outputs, POSITIVE)?,
                power: self.vector("power", outputs, 0.0)?,
            }),
            Structure::Banded => {
                let (inputs, outputs) = (Banded::kept(inputs), Banded::kept(outputs));
                let design = self.matrix("design", None, inputs, ANY)?;
                Estimate::Banded(Banded {
                    matrix: self.matrix("matrix", outputs, inputs, ANY)?,
                    prior: self.matrix("prior", outputs, inputs, 0.0)?,
                    noise: self.vector("noise", outputs, POSITIVE)?,
                    freedom: self.number("freedom", 1.0)?,
                    design: Some(design)
                        .filter(|design| design.nrows() <= inputs)
                        .ok_or("a component's `design` is damaged")?,
                })
            }
            Structure::Ridge | Structure::Separable => {
                let values = self.vector("values", None, 0.0)?;
                Estimate::LowRank(LowRank {
                    directions: self.matrix("directions", inputs, values.len(), ANY)?,
                    weights: self.matrix("weights", outputs, values.len(), ANY)?,
                    input_prior: self.vector("input_prior", inputs, 0.0)?,
                    explained: self.vector("explained", values.len(), 0.0)?,
                    ratios: self.vector("ratios", outputs, 0.0)?,
                    noise: self.vector("noise", outputs, POSITIVE)?,
                    power: self.vector("power", None, 0.0)?,
                    values,
                })
            }
        };
        Ok(Component {
            candidate,
            weight: self.number("weight", 0.0)?,
            shares: self.vector("shares", outputs, 0.0)?,
            estimate,
        })
    }
}
