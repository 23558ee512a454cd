//! From pairs of functions to a model.

use super::data::Data;
use super::forecast::Outlook;
use super::noise::calibrate::Calibrator;
use super::novelty::Novelty;
use super::screen::cells::{self, Cells};
use super::task::Task;
use super::validation::{Part, leaders, race};
use super::{Assessment, Band, Channel, Extent, Model, Settings, Side};
use crate::Result;
use crate::error::require;
use crate::numerics::Progress;
use ndarray::{ArrayRef, Axis, Dimension};
use rayon::prelude::*;

/// A fit is repeated while its bad cells change, since a large one may hide a smaller, but at most this often in all.
const PASSES: usize = 3;

/// A model, and the evidence for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// The fitted operator.
    pub model: Model,
    /// Its held-out errors and coverage.
    pub assessment: Assessment,
}

/// Learns the operator that takes each input to its output.
///
/// The first axis counts the functions, and up to three more hold each one's values on a regular grid.
/// A NaN marks a gap. [`Settings::fit_channels`] takes several inputs, coordinates, sparse curves and covariates, and
/// [`Settings`] has what can be fixed by hand.
pub fn fit<D: Dimension, E: Dimension>(inputs: &ArrayRef<f64, D>, outputs: &ArrayRef<f64, E>) -> Result<Fit> {
    Settings::default().fit(inputs, outputs)
}

impl Settings {
    /// Like [`fit`], under these settings.
    pub fn fit<D: Dimension, E: Dimension>(
        &self,
        inputs: &ArrayRef<f64, D>,
        outputs: &ArrayRef<f64, E>,
    ) -> Result<Fit> {
        self.fit_channels(&[Channel::new("inputs", inputs)?], &Channel::new("outputs", outputs)?)
    }

    /// Learns the operator from several `inputs` to one `output`. Each of several outputs gets a fit of its own.
    ///
    /// ```
    /// # use oplearn::fit::{Channel, Settings};
    /// # let (x, y) = oplearn::model::Example::Blur.pairs(20, 16, 0.05, &mut oplearn::stream(1))?;
    /// let hours: Vec<f64> = (0..16).map(f64::from).collect();
    /// let inputs = [Channel::new("load", &x)?.at(&hours)?, Channel::factor("site", ["north", "south"].repeat(10))];
    /// let model = Settings::default().fit_channels(&inputs, &Channel::new("heat", &y)?.at(&hours)?)?.model;
    /// assert_eq!(model.given(&inputs)?.predict()?.shape(), [20, 16]);
    /// assert_eq!(model.kernel_of("site")?.values.dim(), (16, 2));
    /// # Ok::<(), oplearn::Error>(())
    /// ```
    pub fn fit_channels(&self, inputs: &[Channel], output: &Channel) -> Result<Fit> {
        self.fit_with(inputs, output, &Progress::default())
    }

    /// The same, with a step of `progress` for each candidate in each fold.
    pub fn fit_with(&self, inputs: &[Channel], output: &Channel, progress: &Progress) -> Result<Fit> {
        if let Some(std) = self.noise_std {
            require!(std > 0.0 && std.is_finite(), "noise", "{std} is not a positive number");
        }
        let data = Data::new(inputs, output, self.groups.as_deref())?;
        let mut cells = data.suspects();
        // Inside the pool no factorisation is split among threads, so their number changes no digit.
        let data = rayon::scope(|_| data.with_boundaries(&cells))?;

        let pass = |cells: &Cells| rayon::scope(|_| self.pass(&data, cells, progress));
        let (mut fit, mut bad) = pass(&cells)?;
        for _ in 1..PASSES {
            if bad == cells {
                break;
            }
            cells = bad;
            (fit, bad) = pass(&cells)?;
        }
        // With many values gone, a fit may never see what they stand for, such as the high level of a switch. So they are
        // data after all if the fit with them is clearly better. Outputs that nothing explains could pass that test by chance.
        let outputs = cells.iter().filter(|cell| cell.0 == Side::Outputs).count();
        if cells.len() > outputs.min(1)
            && let Ok((whole, _)) = pass(&Cells::new())
            && whole.assessment.error
                <= (0.9 * fit.assessment.error).min(if outputs > 0 { 0.5 } else { f64::MAX })
        {
            return Ok(whole);
        }
        Ok(fit)
    }

    /// The fit with gaps in these `cells`, and the cells that it finds bad.
    fn pass(&self, data: &Data, cells: &Cells, progress: &Progress) -> Result<(Fit, Cells)> {
        let task = Task::new(data.without(cells), data.groups.as_ref(), self)?;
        let (mut validation, ensemble, samples) = race::validate(&task, progress)?;
        if cells.is_empty() {
            // Only suspects need the folds' fits as judges.
            validation.blends.clear();
        }
        let [leader, diagonal] = leaders::of(&task, &validation);
        let blend = ensemble.blend(&validation.weights, &[leader, diagonal]);
        let place = |at: Option<usize>| {
            blend.0.iter().position(|(_, member)| Some(member.candidate) == at.map(|at| task.candidates[at]))
        };
        let calibrator = Calibrator::new(&task, &validation, &(blend.noise() * ensemble.information));
        let held_out_bands = |(index, part): (usize, &Part)| {
            let noise = calibrator.without(Some(index));
            let half =
                |extent| noise.half_widths(&part.prediction, Band::Observation, extent, Assessment::LEVEL);
            (half(Extent::Pointwise), half(Extent::WholeCurve))
        };
        let (noise, (pointwise, whole)): (_, (Vec<_>, Vec<_>)) = rayon::join(
            || calibrator.without(None),
            || validation.parts.par_iter().enumerate().map(held_out_bands).unzip(),
        );
        let bad = &data.confirm(cells, &task, &validation, &noise)?
            | &cells::unexplained(&task, &validation, &pointwise);
        let (heaviest, _) = blend.weights().max_by(|a, b| a.1.total_cmp(&b.1)).expect("a blend has members");
        let (origin, bands) = (&heaviest.origins[0], [pointwise, whole]);
        let assessment =
            Assessment::new(data, data.describe(cells), &task, &samples, origin, &validation, &bands)?;

        let sample = &samples[samples.len() - 1];
        let scored: Vec<usize> = validation.parts.iter().flat_map(|part| part.rows.iter().copied()).collect();
        let model = Model {
            novelty: Novelty::new(sample, &task.inputs.values.select(Axis(0), &scored))?,
            outlook: Outlook::new(&task, &validation, sample, &blend, ensemble.information, place(leader))?,
            diagonal: place(diagonal),
            inputs: data.layouts.0.clone(),
            laws: task.laws.clone(),
            output: data.layouts.1.clone(),
            blend,
            noise,
        };
        Ok((Fit { model, assessment }, bad))
    }
}
