//! What held-out residuals say of the noise, and of the posterior's own variances.

use super::growth::Growth;
use super::{Noise, Scatter, over_free, per};
use crate::fit::task::Task;
use crate::fit::validation::{Part, Validation};
use crate::numerics::linalg::energies;
use crate::numerics::quantile;
use crate::space::Expansion;
use ndarray::{Array1, Array2, Axis, Zip};

/// The most standardised residuals that a model keeps.
const KEPT: usize = 2001;

/// The held-out residuals, summed part by part so that any parts can be left out cheaply.
pub(in crate::fit) struct Calibrator<'a> {
    task: &'a Task<'a>,
    validation: &'a Validation,
    unit: Array1<f64>,
    /// The noise variance that the candidates assume, in squares of the unit.
    assumed: Array1<f64>,
    /// The number of measurements at each point.
    counts: Array1<f64>,
    /// Posterior variances are for an even share of the measurements. This factor corrects them for each point's own.
    scarcity: Array1<f64>,
    /// For each part, three rows: the number of values at each point, their squares, and their posterior variances.
    sums: Vec<Array2<f64>>,
}

impl<'a> Calibrator<'a> {
    /// `assumed` is in the data's units.
    pub fn new(task: &'a Task, validation: &'a Validation, assumed: &Array1<f64>) -> Self {
        let unit = residual_unit(task, &validation.parts);
        let (per_square, counts) = (per(&unit).pow2(), pooled(task, task.units[1].counts.clone()));
        let (assumed, usual) = (assumed * &per_square, counts.mean().unwrap_or(1.0));
        let scarcity = counts.mapv(|count| (usual / count.max(1.0)).max(1.0));
        let sum = |Part { measured, residuals, prediction, .. }: &Part| {
            let (mut weights, mut squares) = (measured.clone(), residuals.pow2() * &per_square);
            // A value that a gap in the input makes uncertain says little of the noise.
            if let Some(gaps) = prediction.from_gaps.as_ref().map(|gaps| gaps * &per_square) {
                weights /= &(1.0 + &gaps / (&assumed + 1e-30)).pow2();
                squares -= &gaps;
            }
            let claimed = &prediction.variances * &(&per_square * &scarcity);
            // Nor may a few inputs from elsewhere, whose claims are ten times a usual residual's square, speak for all.
            weights /= &(1.0 + (&claimed / 10.0).pow2());
            let [count, squares, claimed] = [weights.clone(), squares * &weights, claimed * weights]
                .map(|all| pooled(task, all.sum_axis(Axis(0))));
            ndarray::stack![Axis(0), count, squares, claimed]
        };
        Self {
            sums: validation.parts.iter().map(sum).collect(),
            task,
            validation,
            unit,
            assumed,
            counts,
            scarcity,
        }
    }

    /// The noise that all parts but `skipped` show.
    ///
    /// Each part's residuals are sized by the variances of the others. By its own, a large residual would look small.
    pub fn without(&self, skipped: Option<usize>) -> Noise {
        let (parts, unit) = (&self.validation.parts, &self.unit);
        let used: Vec<usize> = (0..parts.len()).filter(|&part| Some(part) != skipped).collect();
        let steady = self.scatter(&used, Growth::none(unit.len()));
        let functions = used.iter().map(|&part| parts[part].rows.len() as f64).sum();
        if self.task.is_designed {
            return Noise {
                scatter: steady,
                pointwise: Array1::zeros(0),
                whole_curve: Array1::zeros(0),
                functions,
            };
        }
        let growth = match self.task.settings.noise_std {
            Some(_) => Growth::none(unit.len()),
            None => Growth::fit(&used.iter().map(|&part| &parts[part]).collect::<Vec<_>>(), &steady),
        };
        let (mut all, mut loud, mut largest) = (Vec::new(), Vec::new(), Vec::new());
        // Quantiles need no more than some hundred thousand values.
        let stride = (self.validation.values() as usize / (100 * KEPT)).clamp(1, unit.len());
        for &at in &used {
            let others: Vec<usize> =
                used.iter().copied().filter(|&other| other != at || used.len() == 1).collect();
            let (own, part) = (self.scatter(&others, growth.clone()), &parts[at]);
            largest.extend(own.sizes(part, true).fold_axis(Axis(1), 0.0, |largest, size| size.max(*largest)));
            let (sizes, grown) = (own.sizes(part, false), growth.at(&part.prediction.mean));
            for (row, measured) in part.measured.rows().into_iter().enumerate() {
                let scored = (0..unit.len()).filter(|&point| measured[point] * unit[point] > 0.0);
                for at in scored.skip(row % stride).step_by(stride).map(|point| (row, point)) {
                    all.push(sizes[at]);
                    loud.extend((grown[at] > 1.0).then_some(sizes[at]));
                }
            }
        }
        [&mut all, &mut loud, &mut largest]
            .into_iter()
            .for_each(|sizes| sizes.sort_unstable_by(f64::total_cmp));
        // Where the noise fades, the posterior's caution makes residuals look small. That must not narrow the band elsewhere.
        let size = |share: f64| {
            quantile(&all, share).max(if loud.is_empty() { 0.0 } else { quantile(&loud, share) })
        };
        let kept = all.len().min(KEPT);
        let pointwise = Array1::from_shape_fn(kept, |rank| size(rank as f64 / (kept - 1).max(1) as f64));
        Noise { scatter: Scatter { growth, ..steady }, pointwise, whole_curve: largest.into(), functions }
    }

    fn scatter(&self, used: &[usize], growth: Growth) -> Scatter {
        let (unit, outputs) = (&self.unit, &self.task.units[1]);
        let sums =
            used.iter().fold(Array2::<f64>::zeros((3, unit.len())), |sum, &part| sum + &self.sums[part]);
        let counts = &sums.row(0) * &unit.mapv(|unit| f64::from(unit > 0.0));
        let [squares, claimed] = [1, 2].map(|row| {
            let overall = sums.row(row).sum() / counts.sum().max(f64::MIN_POSITIVE);
            let mean = |sum: &f64, &count: &f64| if count > 0.0 { sum / count } else { overall }.max(0.0);
            Zip::from(sums.row(row)).and(&counts).map_collect(mean)
        });
        let free = unit.iter().filter(|&&unit| unit > 0.0).count() as f64;
        let errors = over_free(unit, &squares, |points, squares| {
            points.moderate(squares, (counts.sum() / free).max(1.0), 1e-30)
        });
        let (factor, noise) = if self.task.is_designed {
            (Array1::ones(unit.len()), self.assumed.clone())
        } else {
            // At no point can the operator's error, or the noise, be much more than the whole error.
            let (possible, assumed) = (least(&claimed, &errors), least(&self.assumed, &(2.0 * &errors)));
            let factor = factors(&squares, &possible, &counts, assumed.sum())
                * (possible / (&claimed + f64::MIN_POSITIVE));
            let noise = Zip::from(&errors)
                .and(&(&factor * &claimed))
                .map_collect(|all, own| (all - own).max(0.05 * all));
            (factor, noise)
        };
        let fixed = self.task.settings.noise_std.map(|std| (per(unit) * std).pow2());
        let unseen = (&outputs.own * per(unit)).pow2() * self.counts.mapv(|count| f64::from(count == 0.0));
        Scatter {
            unit: unit.clone(),
            factor: factor * &self.scarcity,
            noise: fixed.unwrap_or(noise),
            unseen,
            growth,
        }
    }
}

/// Sums at each output point. A visit only happens to be filed under its node, so it is shared out among those nearby.
fn pooled(task: &Task, sums: Array1<f64>) -> Array1<f64> {
    let smooth = |sums: Array1<f64>| Expansion::of_points(sums.len()).local_mean(&sums, 2);
    if task.outputs.positions.is_some() { smooth(smooth(sums)) } else { sums }
}

/// The size of a held-out residual: one value for each stretch of output points that share a unit, and zero where the
/// output is pinned.
fn residual_unit(task: &Task, parts: &[Part]) -> Array1<f64> {
    let own = &task.units[1].own;
    let sum = |of: fn(&Part) -> &Array2<f64>| {
        parts.iter().fold(Array1::<f64>::zeros(own.len()), |sum, part| sum + energies(of(part)))
    };
    let (squares, counts, mut unit) =
        (sum(|part| &part.residuals), sum(|part| &part.measured), Array1::zeros(own.len()));
    let free: Vec<usize> = (0..own.len()).filter(|point| task.pinned.binary_search(point).is_err()).collect();
    for stretch in free.chunk_by(|&a, &b| own[a] == own[b]) {
        let [square, count] =
            [&squares, &counts].map(|all| stretch.iter().map(|&point| all[point]).sum::<f64>());
        let size =
            if count > 0.0 { (square / count).sqrt().max(1e-15 * own[stretch[0]]) } else { own[stretch[0]] };
        stretch.iter().for_each(|&point| unit[point] = size);
    }
    unit
}

/// The factor at each point on the `claimed` variances, given the mean squares of `counts` held-out residuals, and the
/// sum of the noise variances that the candidates `assumed`. Points without a count play no part.
///
/// The operator's error cannot exceed what the noise leaves of the held-out error. Where that stands out from the
/// other points by four standard errors, as it often does near the ends, the excess is the operator's too, up to as
/// much again in all.
fn factors(squares: &Array1<f64>, claimed: &Array1<f64>, counts: &Array1<f64>, assumed: f64) -> Array1<f64> {
    let scored = counts.mapv(|count| f64::from(count > 0.0));
    let (error, claim) = (squares.dot(&scored), claimed.dot(&scored).max(1e-300));
    // The noise is itself an estimate, so it is given only three quarters of its due.
    let overall = ((error - 0.75 * error.min(assumed)) / claim).min(1.0);
    let scored_points = (0..counts.len()).filter(|&point| counts[point] > 0.0);
    let mut rest: Vec<f64> = scored_points.map(|point| squares[point] - overall * claimed[point]).collect();
    rest.sort_unstable_by(f64::total_cmp);
    let noise = if rest.is_empty() { 0.0 } else { quantile(&rest, 0.5).max(0.0) };
    let excess = Zip::from(squares).and(claimed).and(counts).map_collect(|square, claimed, count| {
        let usual = overall * claimed + noise;
        if *square > usual * (1.0 + 4.0 * (2.0 / count).sqrt()) { square - usual } else { 0.0 }
    });
    let share = (overall * claim / excess.sum().max(1e-300)).min(1.0);
    let least = 1e-3 * claim / scored.sum().max(1.0);
    excess * share / claimed.mapv(|claimed| claimed.max(least)) + overall
}

fn least(a: &Array1<f64>, b: &Array1<f64>) -> Array1<f64> {
    Zip::from(a).and(b).map_collect(|a, b| a.min(*b))
}
