//! Choosing the rows of an operator that a prior is tuned on.

use crate::space::Expansion;
use ndarray::Array1;

/// About `count` modes, in order of frequency, each with the number of modes that it stands for.
///
/// Two thirds are spaced geometrically, or evenly on the grid. The rest follow `energies`, so that a few excited modes
/// among thousands are not missed. A mode without any, such as a constant output, would only teach that there is no noise.
pub fn representatives(modes: &Expansion, energies: &Array1<f64>, count: usize) -> Vec<(usize, f64)> {
    let any = energies.sum() > 0.0;
    let is_silent = |rank: usize| any && energies[modes.order[rank]] == 0.0;
    let even = |rank: usize| if modes.is_grid() { 1.0 } else { 1.0 / (rank + 1) as f64 };
    let spacing = Array1::from_shape_fn(modes.modes(), |rank| if is_silent(rank) { 0.0 } else { even(rank) });
    let (spaced, total) = (spacing.sum(), energies.sum().max(f64::MIN_POSITIVE));
    let claim = |rank: usize| 2.0 * spacing[rank] / spaced + energies[modes.order[rank]] / total;
    let claims = Array1::from_shape_fn(modes.modes(), claim);
    // No mode is taken twice, so what the strongest cannot use is shared out again.
    let mut scale = count as f64 / 3.0;
    for _ in 0..8 {
        scale *= count as f64 / claims.fold(0.0, |sum, claim| sum + (scale * claim).min(1.0));
    }
    let (mut chosen, mut due) = (Vec::new(), 0.5);
    for (&mode, claim) in modes.order.iter().zip(claims) {
        let chance = (scale * claim).min(1.0);
        due += chance;
        if due >= 1.0 {
            due -= 1.0;
            chosen.push((mode, 1.0 / chance));
        }
    }
    chosen
}
