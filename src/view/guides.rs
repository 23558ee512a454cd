//! Where a reference slope goes on logarithmic axes: near its own curve, and across none.

/// (x, y), in order of x.
type Line = [(f64, f64)];

/// A guide keeps this share of the panel's height from other lines, about seven pixels.
const CLEARANCE: f64 = 0.03;

/// The logarithm of a line's height at x, if it reaches there.
fn height(line: &Line, x: f64) -> Option<f64> {
    let next = line.partition_point(|point| point.0 < x).max(1);
    let pair = line.get(next - 1..=next).filter(|pair| pair[0].0 <= x)?;
    let share = (x / pair[0].0).ln() / (pair[1].0 / pair[0].0).ln();
    Some(pair[0].1.ln() + share * (pair[1].1 / pair[0].1).ln()).filter(|ln| ln.is_finite())
}

/// The least and the greatest logarithm of the guide's height over the line's.
fn above(guide: &Line, line: &Line) -> (f64, f64) {
    let gaps = guide.iter().chain(line).filter_map(|&(x, _)| Some(height(guide, x)? - height(line, x)?));
    gaps.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), gap| (gap.min(least), gap.max(most)))
}

/// Moves each of the `guides` as little as keeps it clear of the `curves` and of the earlier guides, and rather down than
/// up. One that lay along an earlier guide is emptied.
pub(super) fn separate(guides: &mut [Vec<(f64, f64)>], curves: &[&Line]) {
    let heights = || curves.iter().copied().flatten().map(|point| point.1.ln()).filter(|ln| ln.is_finite());
    let clearance =
        CLEARANCE * (heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min)).max(1.0);
    for at in (0..guides.len()).rev() {
        let is_repeat = |line: &Vec<_>| {
            let (least, most) = above(&guides[at], line);
            -clearance < least && least <= most && most < clearance
        };
        if guides[..at].iter().any(is_repeat) {
            guides[at].clear();
        }
    }
    for at in 0..guides.len() {
        let (earlier, guide) = guides.split_at_mut(at);
        let guide = &mut guide[0];
        // Each line rules out an open range of shifts, so the best shift is at the end of one.
        let ruled_out = |line: &Line| {
            let (least, most) = above(guide, line);
            (least <= most).then_some((-most - clearance, -least + clearance))
        };
        let lines = curves.iter().copied().chain(earlier.iter().map(Vec::as_slice));
        let ranges = Vec::from_iter(lines.filter_map(ruled_out));
        let is_free = |&shift: &f64| ranges.iter().all(|&(low, high)| shift <= low || shift >= high);
        let cost = |shift: &f64| (shift + clearance / 2.0).abs();
        let ends = ranges.iter().flat_map(|&(low, high)| [low, high]).filter(is_free);
        let factor = ends.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(0.0).exp();
        guide.iter_mut().for_each(|point| point.1 *= factor);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guides_cross_no_curve_and_no_other_guide() {
        let line = |first: i32, level: f64, rate: f64| {
            Vec::from_iter((first..=10).map(|k| (2f64.powi(k), level * 2f64.powf(-rate * f64::from(k - 10)))))
        };
        let all = [(1.0, 0.5), (0.6, 0.8), (0.5, 0.3), (1e-3, 1.0), (1e-3, 1.0)];
        let curves = all.map(|(level, rate)| line(0, level, rate + 0.1));
        let mut guides = all.map(|(level, rate)| line(3, level, rate));
        separate(&mut guides, &curves.each_ref().map(Vec::as_slice));
        assert!(guides[4].is_empty() && guides[3][7].1 < 1e-3 && guides[3][7].1 > 5e-4);
        for (at, guide) in guides[..4].iter().enumerate() {
            assert!(((guide[0].1 / guide[1].1).log2() - all[at].1).abs() < 1e-12);
            for other in curves.iter().map(|curve| &curve[3..]).chain(guides[..at].iter().map(Vec::as_slice))
            {
                let ratios = || guide.iter().zip(other).map(|(a, b)| a.1 / b.1);
                assert!(ratios().all(|ratio| ratio > 1.2) || ratios().all(|ratio| ratio < 1.0 / 1.2), "{at}");
            }
        }
    }
}
