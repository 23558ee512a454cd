//! A fitted operator.

use super::family::Gains;
use super::forecast::Outlook;
use super::member::{Blend, Member};
use super::noise::Noise;
use super::novelty::Novelty;
use super::{Band, Candidate, Channel, Extent, Interval, Layout, Response};
use crate::error::ensure;
use crate::space::{Domain, Functions, Law};
use crate::store::{Loaded, Reader, Store};
use crate::{Error, Result};
use ndarray::{Array2, ArrayD, ArrayRef, Dimension};

/// An affine map from some inputs to one output, with its uncertainty: a blend of fitted candidates.
///
/// For a single input on the training points, its methods take an array whose first axis counts the functions.
/// [`Self::given`] takes any other. A NaN marks a gap, which is completed from the law of the training inputs, and
/// widens the bands.
#[derive(Debug, Clone)]
pub struct Model {
    pub(super) inputs: Vec<Layout>,
    /// One for each input.
    pub(super) laws: Vec<Law>,
    pub(super) output: Layout,
    pub(super) blend: Blend,
    /// The member that describes the model, if that is diagonal.
    pub(super) diagonal: Option<usize>,
    pub(super) noise: Noise,
    pub(super) novelty: Novelty,
    pub(super) outlook: Outlook,
}

/// Models are equal if their files are.
impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.to_store() == other.to_store()
    }
}

impl Model {
    /// The input channels.
    pub fn inputs(&self) -> &[Layout] {
        &self.inputs
    }

    /// Their names, for a message.
    pub(super) fn input_names(&self) -> String {
        Vec::from_iter(self.inputs.iter().map(|layout| format!("`{}`", layout.name))).join(", ")
    }

    /// The output channel.
    pub fn output(&self) -> &Layout {
        &self.output
    }

    /// Whether any training output had a value at this point.
    pub(crate) fn was_measured(&self, point: usize) -> bool {
        self.noise.scatter.unseen[point] == 0.0
    }

    /// The shape of one function of the first input.
    pub fn input_shape(&self) -> &[usize] {
        self.inputs[0].shape()
    }

    /// The shape of one output function.
    pub fn output_shape(&self) -> &[usize] {
        self.output.shape()
    }

    /// The standard deviation of the noise that is taken out of each input: as it was given, as sparse curves show it,
    /// or else zero.
    pub fn input_noise(&self) -> Vec<f64> {
        self.laws.iter().map(|law| law.noise.sqrt()).collect()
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
        self.given(&[Channel::new("inputs", inputs)?])?.predict()
    }

    /// The predictions with a band that holds its target with probability `level`.
    pub fn predict_with_band<D: Dimension>(
        &self,
        inputs: &ArrayRef<f64, D>,
        band: Band,
        extent: Extent,
        level: f64,
    ) -> Result<Interval> {
        self.given(&[Channel::new("inputs", inputs)?])?.predict_with_band(band, extent, level)
    }

    /// The inputs, counted from 0, that lie where the training inputs never went. Their predictions rest on the prior.
    pub fn unfamiliar<D: Dimension>(&self, inputs: &ArrayRef<f64, D>) -> Result<Vec<usize>> {
        Ok(self.given(&[Channel::new("inputs", inputs)?])?.unfamiliar())
    }

    /// Runs a diagonal model backwards: the most probable input for each noisy output.
    pub fn restore<D: Dimension>(&self, outputs: &ArrayRef<f64, D>) -> Result<ArrayD<f64>> {
        self.restore_channel(&Channel::new("outputs", outputs)?)
    }

    /// The same for outputs at any points.
    pub fn restore_channel(&self, outputs: &Channel) -> Result<ArrayD<f64>> {
        ensure!(self.inputs.len() == 1, "a model of several inputs does not run backwards");
        let Some((Member { operator, origins, scales, .. }, gains)) = self.diagonal() else {
            return Err(Error::Data(
                "only a diagonal model runs backwards, and the data do not show that this one is; fit \
                 with the structure fixed as diagonal"
                    .into(),
            ));
        };
        let scale = scales[1].mapv(|scale| if scale > 0.0 { scale } else { f64::MAX.sqrt() });
        let outputs = outputs.onto(&self.output, false)?;
        refuse_empty(std::slice::from_ref(&outputs), "outputs")?;
        let outputs = outputs.bridged(&origins[1], &scale);
        let coefficients = operator.bases[1].coefficients(&((outputs - &origins[1]) / scale));
        let inputs = operator.bases[0].values(&gains.invert(&operator.bases, &coefficients));
        shaped(inputs * &scales[0] + &origins[0], self.input_shape())
    }

    /// The gains of a diagonal model, with its basis. A model is diagonal if a diagonal candidate explains clearly more
    /// than nothing, and nearly all that the blend explains.
    pub fn gains(&self) -> Option<(Candidate, Vec<Response>)> {
        let (Member { candidate, operator, scales, .. }, gains) = self.diagonal()?;
        let [inputs, outputs] = [0, 1].map(|side| {
            (&scales[side] * operator.bases[side].domain.weights().sqrt())
                .fold(0.0, |most: f64, &own| most.max(own))
        });
        let on_grid = operator.bases[1].is_grid();
        let scale = |mode: usize| if on_grid { scales[1][mode] / scales[0][mode] } else { outputs / inputs };
        Some((*candidate, gains.responses(&operator.bases, scale)))
    }

    fn diagonal(&self) -> Option<(&Member, &Gains)> {
        let member = &self.blend.0[self.diagonal?].1;
        Some((member, member.operator.posterior.gains()?))
    }

    pub(crate) fn to_store(&self) -> Store {
        let inputs =
            self.inputs.iter().zip(&self.laws).map(|(layout, law)| layout.save().part("law", law.save()));
        self.blend
            .save()
            .text("kind", "pairs")
            .list("inputs", inputs)
            .part("output", self.output.save().part("noise", self.noise.save()))
            .indices("diagonal", self.diagonal.as_slice())
            .part("novelty", self.novelty.save())
            .part("plan", self.outlook.save())
    }

    pub(crate) fn from_store(reader: &Reader) -> Loaded<Self> {
        reader.choice("kind", &["pairs"], |kind| kind)?;
        let input = |own: &Reader| {
            let layout = Layout::load(own)?;
            Law::load(&own.part("law"), &layout.grid).map(|law| (layout, law))
        };
        reader.part("inputs").number("count", 1.0)?;
        let (inputs, laws): (Vec<Layout>, _) = reader.list("inputs", input)?.into_iter().unzip();
        let output = Layout::load(&reader.part("output"))?;
        let domain = Domain(inputs.iter().map(|layout| layout.grid.clone()).collect());
        let blend = Blend::load(reader, [&domain, &output.grid.clone().into()])?;
        Ok(Self {
            noise: Noise::load(&reader.part("output/noise"), output.points())?,
            novelty: Novelty::load(&reader.part("novelty"), &domain)?,
            outlook: Outlook::load(&reader.part("plan"), blend.0.len())?,
            diagonal: reader.indices("diagonal", blend.0.len())?.pop(),
            inputs,
            laws,
            output,
            blend,
        })
    }
}

/// Refuses a function that has no value in any of its channels.
pub(super) fn refuse_empty(channels: &[Functions], what: &str) -> Result<()> {
    match (0..channels[0].count()).find(|&row| channels.iter().all(|own| own.is_empty(row))) {
        Some(row) => Err(Error::Data(format!("function {} of the {what} has no values; remove it", row + 1))),
        None => Ok(()),
    }
}

/// Rows as functions of this shape.
pub(super) fn shaped(rows: Array2<f64>, shape: &[usize]) -> Result<ArrayD<f64>> {
    ensure!(
        rows.iter().all(|value| value.is_finite()),
        "the result overflows; check that these functions are in the units of the training data"
    );
    let full = [&[rows.nrows()], shape].concat();
    Ok(crate::numerics::linalg::standard(rows).into_shape_with_order(full).expect("as many values"))
}
