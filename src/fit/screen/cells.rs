//! Single values that are no measurements, such as −999 or a spike.
//!
//! A value that stands far out from its own column or its own function is a *suspect*, and is first treated as a gap.
//! The other side of its pair then decides: an input is data if the output responds to it, and an output is data if the
//! input explains it. An output that only its held-out residual gives away is found afterwards.

use super::outliers::{BREAK, FAR, are_common, past_the_break, stand_out};
use crate::Result;
use crate::fit::Side;
use crate::fit::data::Data;
use crate::fit::member::Prediction;
use crate::fit::noise::Noise;
use crate::fit::task::Task;
use crate::fit::validation::Validation;
use crate::space::{Functions, Law};
use ndarray::{Array2, Axis, Zip};
use serde::Serialize;
use std::collections::BTreeSet;

/// A value that was treated as a gap.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct BadCell {
    /// Where it is.
    pub side: Side,
    /// Its channel, from 0.
    pub channel: usize,
    /// Its function, from 0.
    pub row: usize,
    /// Its point, from 0. The points of an image are counted row by row.
    pub column: usize,
    /// That point's coordinate, if it has one.
    pub coordinate: Option<f64>,
    /// The value.
    pub value: f64,
}

/// Cells by their side, pair and point.
pub(in crate::fit) type Cells = BTreeSet<(Side, usize, usize)>;

impl Data {
    pub fn suspects(&self) -> Cells {
        let mut cells = Cells::new();
        for (side, functions) in [Side::Inputs, Side::Outputs].into_iter().zip(&self.sides) {
            for (own, (points, grid)) in functions.channels().iter().zip(functions.domain.channels()) {
                // A rare level is no slip.
                if !grid.is_covariate || grid.points() == 1 {
                    cells.extend(
                        stand_out(own).into_iter().map(|(row, point)| (side, row, points.start + point)),
                    );
                }
            }
        }
        cells
    }

    /// The functions with gaps in these cells.
    pub fn without(&self, cells: &Cells) -> [Functions; 2] {
        let mut sides = self.sides.clone();
        cells.iter().for_each(|&(side, row, point)| sides[side as usize].values[[row, point]] = f64::NAN);
        sides
    }

    pub fn describe(&self, cells: &Cells) -> Vec<BadCell> {
        let describe = |&(side, pair, point): &(Side, usize, usize)| {
            let Functions { domain, values, positions } = &self.sides[side as usize];
            let (channel, (points, grid)) =
                domain.channels().enumerate().find(|(_, own)| point < own.0.end).expect("a point");
            let (column, position) = (point - points.start, positions.as_ref().map(|all| all[[pair, point]]));
            let coordinate = position.filter(|at| !at.is_nan()).or(grid.coordinates().map(|all| all[column]));
            BadCell { value: values[[pair, point]], row: self.rows[pair], side, channel, column, coordinate }
        };
        cells.iter().map(describe).collect()
    }

    /// The `suspects` that the other side of their pair does not bear out, by a fit that had them as gaps.
    pub fn confirm(
        &self,
        suspects: &Cells,
        task: &Task,
        validation: &Validation,
        noise: &Noise,
    ) -> Result<Cells> {
        let ([inputs, outputs], mut bad) = (&self.sides, Cells::new());
        if task.is_designed {
            return Ok(self.outlandish(suspects, task));
        }
        // Each pair is judged by a fold that did not train on it. With so many that none was run, any will do.
        let judge = |row: &usize| {
            validation.blends.iter().position(|(rows, _)| rows.binary_search(row).is_err()).unwrap_or(0)
        };
        for (fold, (_, blend)) in validation.blends.iter().enumerate() {
            let rows: BTreeSet<usize> =
                suspects.iter().map(|cell| cell.1).filter(|row| judge(row) == fold).collect();
            let rows = Vec::from_iter(rows);
            if rows.is_empty() {
                continue;
            }
            let (given, measured) = (
                Law::complete(&task.laws, inputs.select(&rows).channels())?,
                outputs.values.select(Axis(0), &rows),
            );
            let [as_given, as_gaps] = [
                blend.prediction(&given, &Vec::from_iter(0..rows.len())),
                blend.prediction(&task.inputs, &rows),
            ]
            .map(|prediction| Misses::new(&prediction, &measured, noise));
            for (at, &row) in rows.iter().enumerate() {
                let own = |side| suspects.range((side, row, 0)..(side, row + 1, 0));
                let unexplained = |misses: &Misses| {
                    Vec::from_iter(own(Side::Outputs).filter(|cell| misses.sizes[[at, cell.2]] > FAR))
                };
                let surprise = |misses: &Misses| {
                    let terms = misses.surprises.row(at).into_iter().zip(task.outputs.values.row(row));
                    terms
                        .filter(|(term, value)| term.is_finite() && !value.is_nan())
                        .map(|(term, _)| term)
                        .sum::<f64>()
                };
                let explains_outputs = unexplained(&as_given).len() < unexplained(&as_gaps).len();
                let is_refuted = !explains_outputs && surprise(&as_given) > surprise(&as_gaps) + FAR;
                bad.extend(own(Side::Inputs).filter(|_| is_refuted));
                bad.extend(unexplained(if is_refuted { &as_gaps } else { &as_given }));
            }
        }
        Ok(bad)
    }

    /// No other pair speaks for a designed one. There a suspect is bad only if it is rare, and far beyond all other values.
    fn outlandish(&self, suspects: &Cells, task: &Task) -> Cells {
        let largest = [&task.inputs.values, &task.outputs.values]
            .map(|side| side.fold(0.0, |most, value| value.abs().max(most)));
        let is_beyond = |&&(side, row, point): &&(Side, usize, usize)| {
            self.sides[side as usize].values[[row, point]].abs() > FAR * largest[side as usize]
        };
        let is_rare = !are_common(suspects.iter().map(|cell| cell.1), task.count());
        suspects.iter().filter(is_beyond).filter(|_| is_rare).copied().collect()
    }
}

/// How measured outputs fit a prediction.
struct Misses {
    /// In standard deviations.
    sizes: Array2<f64>,
    /// Each value's negative log likelihood.
    surprises: Array2<f64>,
}

impl Misses {
    fn new(prediction: &Prediction, measured: &Array2<f64>, Noise { scatter, .. }: &Noise) -> Self {
        let deviations =
            (scatter.of_mean(prediction) + scatter.of_noise(prediction, false)).sqrt() * &scatter.unit;
        let sizes = (measured - &prediction.mean).abs() / &deviations;
        Self { surprises: 0.5 * sizes.pow2() + deviations.ln(), sizes }
    }
}

/// The outputs whose held-out residuals stand out. `half_widths` are those of each part's 95% band.
/// Those of designed inputs say nothing.
pub(in crate::fit) fn unexplained(
    task: &Task,
    validation: &Validation,
    half_widths: &[Array2<f64>],
) -> Cells {
    let mut far = Vec::new();
    for (part, half) in validation.parts.iter().zip(half_widths).filter(|_| !task.is_designed) {
        Zip::indexed(&part.residuals).and(half).for_each(|(at, point), residual, &half| {
            if half > 0.0 && 1.96 * residual.abs() > FAR / BREAK * half {
                far.push((1.96 * residual.abs() / half, (Side::Outputs, part.rows[at], point)));
            }
        });
    }
    let cells: Cells = past_the_break(far, validation.values()).collect();
    if are_common(cells.iter().map(|cell| cell.1), task.count()) { Cells::new() } else { cells }
}
