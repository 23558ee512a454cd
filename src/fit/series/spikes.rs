//! Single values that a sensor or a logger got wrong.

use super::task::Task;
use super::{Recording, Signal};
use crate::Result;
use crate::numerics::Progress;
use serde::Serialize;
use std::borrow::Cow;

/// A value that was treated as a gap.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Spike {
    /// The name of its signal.
    pub signal: String,
    /// Its step, from 0.
    pub step: usize,
    /// What it was.
    pub value: f64,
}

/// The recording with gaps for its spikes, and those. A far value may be a real blow, or the response to one. So that of an
/// input is a spike only if the outputs are likelier without it, and that of an output only if the inputs do not explain it.
pub(super) fn removed<'a>(
    recording: &'a Recording,
    progress: &Progress,
) -> Result<(Cow<'a, Recording>, Vec<Spike>)> {
    let [of_inputs, of_outputs] =
        [&recording.inputs, &recording.outputs].map(|side| Vec::from_iter(side.iter().map(suspects)));
    if of_inputs.iter().chain(&of_outputs).all(Vec::is_empty) {
        return Ok((Cow::Borrowed(recording), Vec::new()));
    }
    let (mut cleaned, mut spikes) = (recording.clone(), Vec::new());
    let blank = |signal: &mut Signal, spikes: &[Spike]| {
        spikes.iter().for_each(|spike| signal.values[spike.step] = f64::NAN)
    };
    cleaned.outputs.iter_mut().zip(&of_outputs).for_each(|(output, own)| blank(output, own));
    let drafts = |recording: &Recording| {
        let task = Task::new(recording)?;
        let draft = |at: usize| {
            task.output(at).and_then(|(source, values)| Ok((source, task.draft(&values, progress)?)))
        };
        (0..recording.outputs.len()).map(draft).collect::<Result<Vec<_>>>()
    };
    let mut best = drafts(&cleaned)?;
    for (at, own) in of_inputs.into_iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        let mut without = cleaned.clone();
        blank(&mut without.inputs[at], &own);
        let Ok(found) = drafts(&without) else { continue };
        // A gain of a hundredth for each value is two per cent of the noise.
        if found.iter().zip(&best).map(|(own, known)| own.1.ln_evidence - known.1.ln_evidence).sum::<f64>()
            > 0.01
        {
            (cleaned, best) = (without, found);
            spikes.extend(own);
        }
    }
    for ((output, own), (source, draft)) in cleaned.outputs.iter_mut().zip(of_outputs).zip(best) {
        for spike in own {
            let value = (spike.value - source.mean) / source.scale;
            // So far out, a real system is seldom linear to better than a half.
            if (value - draft.simulation[spike.step]).abs() > 8.0 * draft.noise.sqrt() + 0.5 * value.abs() {
                spikes.push(spike);
            } else {
                output.values[spike.step] = spike.value;
            }
        }
    }
    Ok((Cow::Owned(cleaned), spikes))
}

/// The values that are further from the middle than twice the range of nearly all, while their neighbours are within
/// it. For normal values that is nine standard deviations. A value may repeat, as from a sensor that is stuck.
fn suspects(Signal { name, values }: &Signal) -> Vec<Spike> {
    let measured = Vec::from_iter((0..values.len()).filter(|&step| !values[step].is_nan()));
    let (mut sorted, outer) =
        (Vec::from_iter(measured.iter().map(|&step| values[step])), (measured.len() / 100).max(2));
    if measured.len() <= 10 * outer {
        return Vec::new();
    }
    let [low, high] = [outer, measured.len() - 1 - outer]
        .map(|rank| *sorted.select_nth_unstable_by(rank, f64::total_cmp).1);
    let distance =
        |at: usize| measured.get(at).map_or(0.0, |&step| (values[step] - low.midpoint(high)).abs());
    let (places, mut found) = (Vec::from_iter(0..measured.len()), Vec::new());
    for same in places.chunk_by(|&a, &b| values[measured[a]] == values[measured[b]]) {
        let beside = distance(same[0].wrapping_sub(1)).max(distance(same[same.len() - 1] + 1));
        if high > low && distance(same[0]) > 2.0 * (high - low) && beside < high - low {
            found.extend(same.iter().map(|&at| Spike {
                signal: name.clone(),
                step: measured[at],
                value: values[measured[at]],
            }));
        }
    }
    found
}
