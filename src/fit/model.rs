//! A fitted operator.

use super::family::Gains;
use super::forecast::Outlook;
use super::member::{Blend, Member};
use super::noise::Noise;
use super::novelty::Novelty;
use super::{Band, Candidate, Extent, Interval, Response, Side};
use crate::error::ensure;
use crate::space::{Completion, Domain, Functions, Gaussian};
use crate::store::{ANY, Loaded, Reader, Store};
use crate::{Error, Result};
use ndarray::{Array2, ArrayD, ArrayRef, ArrayView1, Axis, Dimension};
use rayon::prelude::*;

/// Functions are handled in batches of about this many values, which stay in the cache.
const BATCH: usize = 1 << 19;

/// An affine map between sampled functions, with its uncertainty: a blend of fitted candidates.
///
/// Its methods take arrays whose first axis counts the functions. A NaN marks a gap. A gap in an input is completed
/// from the law of the training inputs, and widens the bands.
#[derive(Debug, Clone)]
pub struct Model {
    /// The law of the inputs, on their domain.
    pub(super) law: Gaussian,
    pub(super) outputs: Domain,
    pub(super) blend: Blend,
    /// The member that describes the model, if that is diagonal.
    pub(super) diagonal: Option<usize>,
    pub(super) noise: Noise,
    pub(super) novelty: Novelty,
    pub(super) outlook: Outlook,
    /// The points of the input grid, if they are known. Figures show them.
    pub input_grid: Option<Vec<f64>>,
    /// The points of the output grid, if they are known.
    pub output_grid: Option<Vec<f64>>,
    /// The names of the input points, if they are known. New inputs in a file are found by them.
    pub input_names: Option<Vec<String>>,
    /// The names of the output points, if they are known.
    pub output_names: Option<Vec<String>>,
}

/// Models are equal if their files are.
impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.to_store() == other.to_store()
    }
}

impl Model {
    /// The shape of one input function.
    pub fn input_shape(&self) -> &[usize] {
        self.law.domain().shape()
    }

    /// The shape of one output function.
    pub fn output_shape(&self) -> &[usize] {
        self.outputs.shape()
    }

    /// The shape of one function of a side, and what its points are called, if anything.
    pub(crate) fn layout(&self, side: Side) -> (&[usize], Vec<String>) {
        let (shape, names, grid) = match side {
            Side::Inputs => (self.input_shape(), &self.input_names, &self.input_grid),
            Side::Outputs => (self.output_shape(), &self.output_names, &self.output_grid),
        };
        (shape, names.clone().unwrap_or_else(|| grid.iter().flatten().map(f64::to_string).collect()))
    }

    /// The number of input and of output points.
    pub(crate) fn points(&self) -> (usize, usize) {
        (self.law.domain().points(), self.outputs.points())
    }

    /// The candidates in the blend with their weights, heaviest first. Where the outputs have several units, each has
    /// weights of its own, and these are their mean over the points.
    pub fn blend(&self) -> Vec<(Candidate, f64)> {
        let weighted = self.blend.weights().filter(|(_, weight)| *weight > 0.0);
        let mut blend: Vec<_> = weighted.map(|(member, weight)| (member.candidate, weight)).collect();
        blend.sort_by(|a, b| b.1.total_cmp(&a.1));
        blend
    }

    /// The predicted output for each input.
    pub fn predict<D: Dimension>(&self, inputs: &ArrayRef<f64, D>) -> Result<ArrayD<f64>> {
        let inputs = self.complete(inputs)?;
        let [mean] =
            self.in_batches(&inputs, |rows| [self.blend.predict(&inputs.values.select(Axis(0), rows))]);
        shaped(mean, &self.outputs)
    }

    /// The predictions with a band that holds its target with probability `level`.
    pub fn predict_with_band<D: Dimension>(
        &self,
        inputs: &ArrayRef<f64, D>,
        band: Band,
        extent: Extent,
        level: f64,
    ) -> Result<Interval> {
        ensure!(
            level > 0.0 && level < 1.0,
            "the level is {level}; it must lie between 0 and 1, such as 0.95"
        );
        let inputs = self.complete(inputs)?;
        let edges = self.in_batches(&inputs, |rows| {
            let prediction = self.blend.prediction(&inputs, rows);
            let half = self.noise.half_widths(&prediction, band, extent, level);
            [&prediction.mean - &half, half + &prediction.mean, prediction.mean]
        });
        let [lower, upper, mean] = edges.map(|rows| shaped(rows, &self.outputs));
        Ok(Interval { mean: mean?, lower: lower?, upper: upper? })
    }

    /// The inputs, counted from 0, that lie where the training inputs never went. Their predictions rest on the prior.
    pub fn unfamiliar<D: Dimension>(&self, inputs: &ArrayRef<f64, D>) -> Result<Vec<usize>> {
        Ok(self.novelty.unfamiliar(&self.complete(inputs)?.values))
    }

    /// Runs a diagonal model backwards: the most probable input for each noisy output.
    pub fn restore<D: Dimension>(&self, outputs: &ArrayRef<f64, D>) -> Result<ArrayD<f64>> {
        let Some((Member { operator, origins, scales, .. }, gains)) = self.diagonal() else {
            return Err(Error::Data(
                "only a diagonal model runs backwards, and the data do not show that this one is; fit \
                 with the structure fixed as diagonal"
                    .into(),
            ));
        };
        let scale = scales[1].mapv(|scale| if scale > 0.0 { scale } else { f64::MAX.sqrt() });
        let outputs = Functions::on(&self.outputs, outputs, "outputs")?.bridged(&origins[1], &scale);
        let coefficients = operator.bases[1].coefficients(&((outputs - &origins[1]) / scale));
        let inputs = operator.bases[0].values(&gains.invert(&operator.bases, &coefficients));
        shaped(inputs * &scales[0] + &origins[0], self.law.domain())
    }

    /// The gains of a diagonal model, with its basis. A model is diagonal if a diagonal candidate explains clearly more
    /// than nothing, and nearly all that the blend explains.
    pub fn gains(&self) -> Option<(Candidate, Vec<Response>)> {
        let (Member { candidate, operator, scales, .. }, gains) = self.diagonal()?;
        let [inputs, outputs] =
            scales.each_ref().map(|scale| scale.fold(0.0, |most: f64, &own| most.max(own)));
        let on_grid = operator.bases[1].is_grid();
        let scale = |mode: usize| if on_grid { scales[1][mode] / scales[0][mode] } else { outputs / inputs };
        Some((*candidate, gains.responses(&operator.bases, scale)))
    }

    /// The operator's matrix at the given input points, counted from 0: column i is the response to a unit
    /// change at `points[i]`.
    ///
    /// # Panics
    /// If there is no such point.
    pub fn kernel(&self, points: &[usize]) -> Array2<f64> {
        let mut impulses = Array2::zeros((points.len(), self.points().0));
        points.iter().enumerate().for_each(|(row, &point)| impulses[[row, point]] = 1.0);
        self.blend.respond(&impulses).reversed_axes()
    }

    fn diagonal(&self) -> Option<(&Member, &Gains)> {
        let member = &self.blend.0[self.diagonal?].1;
        Some((member, member.operator.posterior.gains()?))
    }

    fn complete<D: Dimension>(&self, inputs: &ArrayRef<f64, D>) -> Result<Completion> {
        self.law.complete(Functions::on(self.law.domain(), inputs, "inputs")?)
    }

    /// `N` arrays with a row for each input, from those for some rows at a time.
    fn in_batches<const N: usize>(
        &self,
        inputs: &Completion,
        values: impl Fn(&[usize]) -> [Array2<f64>; N] + Sync,
    ) -> [Array2<f64>; N] {
        let ((width, points), rows) = (self.points(), Vec::from_iter(0..inputs.values.nrows()));
        let size = (BATCH / width.max(points)).max(16);
        let mut all = [(); N].map(|()| Array2::zeros((rows.len(), points)));
        let mut batches = all.each_mut().map(|all| all.axis_chunks_iter_mut(Axis(0), size));
        let targets =
            rows.chunks(size).map(|rows| (rows, batches.each_mut().map(|all| all.next().expect("a batch"))));
        targets.collect::<Vec<_>>().into_par_iter().for_each(|(rows, targets)| {
            targets.into_iter().zip(values(rows)).for_each(|(mut target, values)| target.assign(&values));
        });
        all
    }

    /// Each side is a list of channels, of which there is one so far.
    pub(crate) fn to_store(&self) -> Store {
        let channel = |domain: &Domain, grid: &Option<Vec<f64>>, names: &Option<Vec<String>>| {
            let points = grid.as_deref().filter(|grid| grid.len() == domain.points()).unwrap_or_default();
            let names = names.as_deref().filter(|names| names.len() == domain.points());
            domain.save().array("points", &ArrayView1::from(points)).lines("names", names)
        };
        let inputs =
            channel(self.law.domain(), &self.input_grid, &self.input_names).part("law", self.law.save());
        let outputs =
            channel(&self.outputs, &self.output_grid, &self.output_names).part("noise", self.noise.save());
        self.blend
            .save()
            .text("kind", "pairs")
            .list("inputs", [inputs].into_iter())
            .list("outputs", [outputs].into_iter())
            .indices("diagonal", self.diagonal.as_slice())
            .part("novelty", self.novelty.save())
            .part("plan", self.outlook.save())
    }

    pub(crate) fn from_store(reader: &Reader) -> Loaded<Self> {
        reader.choice("kind", &["pairs"], |kind| kind)?;
        let channel = |side: &str| {
            if reader.part(side).number("count", 1.0)? > 1.0 {
                return Err(format!("its {side} have several channels; upgrade oplearn"));
            }
            let channel = reader.part(side).part("0");
            let (domain, grid) = (Domain::load(&channel)?, channel.vector("points", None, ANY)?.to_vec());
            Ok(((grid.len() == domain.points()).then_some(grid), domain, channel))
        };
        let ((input_grid, inputs, input), (output_grid, outputs, output)) =
            (channel("inputs")?, channel("outputs")?);
        let blend = Blend::load(reader, [&inputs, &outputs])?;
        Ok(Self {
            law: Gaussian::load(&input.part("law"), &inputs)?,
            noise: Noise::load(&output.part("noise"), outputs.points())?,
            novelty: Novelty::load(&reader.part("novelty"), &inputs)?,
            outlook: Outlook::load(&reader.part("plan"), blend.0.len())?,
            input_names: input.lines("names", inputs.points())?,
            output_names: output.lines("names", outputs.points())?,
            diagonal: reader.indices("diagonal", blend.0.len())?.pop(),
            outputs,
            blend,
            input_grid,
            output_grid,
        })
    }
}

fn shaped(rows: Array2<f64>, domain: &Domain) -> Result<ArrayD<f64>> {
    ensure!(
        rows.iter().all(|value| value.is_finite()),
        "the result overflows; check that these functions are in the units of the training data"
    );
    let full = [&[rows.nrows()], domain.shape()].concat();
    Ok(crate::numerics::linalg::standard(rows).into_shape_with_order(full).expect("as many values"))
}
