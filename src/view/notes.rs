//! What a fit found in the data, and what it did about it, in words.

use super::number;
use crate::fit::{Assessment, BadCell, Findings, Fit, Layout};

/// This many bad cells are named. `results.json` has them all.
pub(super) const NAMED: usize = 10;

/// "1 pair", or "2 pairs".
pub(super) fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn broke_down(candidate: &impl std::fmt::Display, reason: &str) -> String {
    format!("The candidate `{candidate}` broke down, and has no weight: {reason}")
}

fn boundaries(layout: &Layout) -> String {
    let count = layout.boundaries().len();
    let place = |(at, condition): (usize, String)| match layout.mesh() {
        Some(_) => condition,
        None if layout.grid.is_masked() && at + 1 == count => format!("at the edge of the mask, {condition}"),
        None => format!("along axis {}, {condition}", at + 1),
    };
    let all = Vec::from_iter(layout.boundaries().into_iter().enumerate().map(place));
    format!("The boundary values that suit {} best: {}", layout.name, all.join("; "))
}

impl Fit {
    /// The boundary conditions that were chosen for fields, as sentences without their full stops.
    pub fn boundary_notes(&self) -> Vec<String> {
        let (output, inputs) = (self.model.output(), self.model.inputs());
        let others = inputs.iter().filter(|own| own.boundaries() != output.boundaries());
        [output]
            .into_iter()
            .chain(others)
            .filter(|own| !own.boundaries().is_empty())
            .map(boundaries)
            .collect()
    }

    /// A sentence for each finding, without its full stop. `place` says where a bad cell is.
    pub fn notes(&self, place: impl Fn(&BadCell) -> String) -> Vec<String> {
        let Assessment { dropped, filled, findings, scores, .. } = &self.assessment;
        let Findings { repeated, copies, groups, gap, correlation, bad_cells, .. } = findings;
        let mut notes = Vec::new();
        let mut note = |holds: bool, text: String| notes.extend(holds.then_some(text));
        note(
            *dropped > 0,
            format!("Left out {} in which one function has no values at all", counted(*dropped, "pair")),
        );
        note(
            *repeated > 0,
            format!("Left out {} that exactly repeated an earlier one", counted(*repeated, "pair")),
        );
        for cell in bad_cells.iter().take(NAMED) {
            let value = number(cell.value, 6);
            note(
                true,
                format!(
                    "{}: {value} fits neither its neighbours nor its pair, and was treated as a gap",
                    place(cell)
                ),
            );
        }
        let unnamed = bad_cells.len().saturating_sub(NAMED);
        note(unnamed > 0, format!("The same goes for {} more", counted(unnamed, "value")));
        let missing =
            [0, 1].map(|side| counted(filled[side], ["missing input value", "missing output value"][side]));
        note(
            filled[0] > 0,
            format!(
                "Completed {} from the inputs' own law; the doubt that is left widens the bands, and is part of the held-out error",
                missing[0]
            ),
        );
        for (input, noise) in self.model.inputs().iter().zip(self.model.input_noise()) {
            note(
                noise > 0.0,
                format!(
                    "The operator acts on {} without its noise, of standard deviation {}; what is left in doubt widens the bands",
                    input.name,
                    number(noise, 3)
                ),
            );
        }
        note(filled[1] > 0, format!("Left {} out of the fit and of every score", missing[1]));
        for (side, name) in ["input", "output"].into_iter().enumerate() {
            let never = findings.never_measured[side];
            note(
                never > 0,
                format!(
                    "No function has a value at {}; the model rests on the neighbours there",
                    counted(never, &format!("{name} point"))
                ),
            );
            let was_tried = scores.iter().any(|score| score.candidate.rescaled);
            note(
                findings.mixed_units[side] && was_tried,
                format!(
                    "The {name} points differ widely in scale, so each candidate was also tried with them rescaled"
                ),
            );
        }
        note(
            *copies > 0,
            format!(
                "{} had the input of an earlier one, or nearly; such pairs were held out together",
                counted(*copies, "pair")
            ),
        );
        if let Some(gap) = gap {
            let unit = if *groups < self.assessment.pairs { "group" } else { "row" };
            let gap = counted(*gap, unit);
            note(
                true,
                format!(
                    "Each row resembles the next, as in time order; rows were held out in blocks, with a gap of {gap}"
                ),
            );
        }
        let between = if gap.is_some() { "from row to row" } else { "within a group" };
        note(
            *correlation > 0.0,
            format!("The noise has a correlation of {correlation:.2} {between}, which the fit allows for"),
        );
        note(
            findings.designed,
            "Each input lies outside what the others excite, as impulses do, so held-out errors say little, and the model \
             was chosen by marginal likelihood. Without repeats, noise can pass for the operator and leave the bands too \
             narrow; fix the noise if you know it"
                .into(),
        );
        for score in scores {
            notes.extend(score.failure.iter().map(|reason| broke_down(&score.candidate, reason)));
        }
        notes
    }
}
