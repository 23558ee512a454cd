//! How a sequence behaves as j grows, read from the sequence itself.

use super::{Modes, Sign, Values};

/// A formula is looked at near these j. Beyond the last, π j has too few digits left for a sine.
const PLACES: [f64; 3] = [1e8, 1e10, 1e12];
/// So many irregular j near each place show the least and the greatest value of a factor that oscillates.
const POINTS: u32 = 512;
/// Local exponents that differ by less than this are the same. Terms of lower order leave less at these places.
const SETTLED: f64 = 1e-4;
/// A sequence that dips below this share of its neighbours has no lower bound of its own order.
const DIP: f64 = 0.01;
/// A drift that needs a higher power of the logarithm is no slow variation.
const LOGARITHMS: f64 = 10.0;
/// Zeros are looked for up to this j. A later one would need more pairs to show than any study has.
const HEAD: usize = 1 << 16;

/// The order of a sequence's absolute values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Order {
    /// Between two constants times j^(−decay).
    Power(f64),
    /// Below a constant times j^(−decay), and now and then far below.
    AtMost(f64),
    /// About j^(−decay) (log j)^logarithms. The two trade against each other, so neither is precise.
    Slow { decay: f64, logarithms: f64 },
    /// Faster than any power that double precision can follow, which is about j⁻²⁷.
    Rapid,
    /// None of these.
    Unknown,
}

impl Values {
    /// The order of a sequence. A list ends, and has none.
    pub(crate) fn order(&self) -> Order {
        match self {
            Self::Matern { exponent, .. } => Order::Power(2.0 * exponent),
            Self::Formula(_) => self.order_far_out().unwrap_or(Order::Unknown),
            _ => Order::Unknown,
        }
    }

    fn order_far_out(&self) -> Option<Order> {
        let near = |place: f64| {
            let offset = |i: u32| 1e-5 * (f64::from(i) * std::f64::consts::SQRT_2).fract();
            let numbers = (0..POINTS).map(|i| (place * (1.0 + offset(i))).floor()).collect();
            let values = self.sequence("", &Modes { numbers, counts: Vec::new() }, Sign::Any).ok()?.abs();
            Some((values.fold(f64::MAX, |least, v| v.min(least)), values.fold(0.0, |most, v| v.max(most))))
        };
        let ranges = [near(PLACES[0])?, near(PLACES[1])?, near(PLACES[2])?];
        if ranges[2].1 == 0.0 {
            return Some(Order::Rapid);
        }
        // The local exponent between two places, and 1 / ln j there: that of (log j)^b is b / ln j.
        let [(first, first_slack), (last, last_slack)] = [0, 1].map(|at| {
            let (from, to) = (PLACES[at].ln(), PLACES[at + 1].ln());
            ((ranges[at].1.ln() - ranges[at + 1].1.ln()) / (to - from), (to / from).ln() / (to - from))
        });
        let dips = ranges.iter().any(|(least, most)| *least < DIP * most);
        if (first - last).abs() < SETTLED {
            let round = |digits: f64| (last * digits).round() / digits + 0.0;
            let decay = if (round(1e2) - last).abs() < SETTLED { round(1e2) } else { round(1e6) };
            return Some(if dips { Order::AtMost(decay) } else { Order::Power(decay) });
        }
        let logarithms = (last - first) / (first_slack - last_slack);
        (logarithms.abs() <= LOGARITHMS && !dips)
            .then_some(Order::Slow { decay: last + logarithms * last_slack, logarithms })
    }

    /// The first j at which a formula is zero, or only rounding keeps it from being so, as for cos(π/2).
    pub(crate) fn first_zero(&self) -> Option<usize> {
        let Self::Formula(_) = self else { return None };
        let values = self.first(HEAD + 1).ok()?;
        (1..=HEAD).find(|&j| values[j - 1] <= 1e-14 * values[j].max(values[j.saturating_sub(2)]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_shows_its_order() {
        let order = |text: &str| Values::from(text).order();
        for text in ["j^-2", "-3/(j+100)^2", "(2+sin(j))/j^2", "cos(j*pi)/j^2", "j^-2 + j^-2.5 + exp(-j)"] {
            assert_eq!(order(text), Order::Power(2.0), "{text}");
        }
        assert_eq!(order("j^(-2/3)"), Order::Power(0.666667));
        assert_eq!([order("sin(j)*j"), order("(1+(-1)^j)*j")], [Order::AtMost(-1.0); 2]);
        assert_eq!([order("exp(-j)"), order("exp(-sqrt(j))")], [Order::Rapid; 2]);
        assert_eq!(["exp(j)", "exp(-j^0.1)", "j^sin(ln(j))"].map(order), [Order::Unknown; 3]);
        let Order::Slow { decay, logarithms } = order("ln(1+j)^-2/j") else { panic!("not slow") };
        assert!((decay - 1.0).abs() < 1e-5 && (logarithms + 2.0).abs() < 1e-3);
    }
}
