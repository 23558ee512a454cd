//! The settings of section 4, and the exponents that the authors measured.

use crate::model::{Operator, OutputBasis, Values, matern};
use crate::study::Study;
use crate::theory::Exponents;

/// α, the smoothness of the training inputs.
pub const INPUT_EXPONENT: f64 = 4.5;
/// The prior's shift z = p − s* − 1/2: rough, matching and smooth.
pub const SHIFTS: [f64; 3] = [-0.75, 0.0, 0.75];
/// The test measures and their exponents α′.
pub const TESTS: [(&str, f64); 3] = [("training", INPUT_EXPONENT), ("rougher", 4.0), ("smoother", 5.25)];

/// The three classes of operator in section 4.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Truth {
    /// A, or A_a.
    Unbounded,
    /// Id.
    Bounded,
    /// A⁻¹, or A_a⁻¹.
    Compact,
}

impl Truth {
    /// All three, in the order of the paper's tables.
    pub const ALL: [Self; 3] = [Self::Unbounded, Self::Bounded, Self::Compact];

    /// The diagonal operator's name in study files.
    pub fn name(self) -> &'static str {
        ["laplacian", "identity", "inverse-laplacian"][self as usize]
    }

    /// The matrix operator's name in study files.
    pub fn matrix_name(self) -> &'static str {
        ["elliptic", "identity", "inverse-elliptic"][self as usize]
    }

    fn operator(self) -> Operator {
        [Operator::Laplacian, Operator::Identity, Operator::InverseLaplacian][self as usize].clone()
    }

    /// The exponents with the prior shifted by z, tested on the training measure.
    pub fn exponents(self, shift: f64) -> Exponents {
        let truth = self.operator().smoothness().expect("a built-in operator");
        Exponents::new(INPUT_EXPONENT, truth + 0.5 + shift, truth)
    }

    /// The setting of section 4.1 with the prior shifted by z. It has no replicates, and J is left open.
    pub fn setting(self, shift: f64) -> Study {
        let noise_std = [1e-1, 1e-3, 1e-5][self as usize];
        Study::new(
            self.operator(),
            matern(self.exponents(shift).prior, 1.0),
            matern(INPUT_EXPONENT, 15.0),
            noise_std,
        )
    }

    /// Three cells of Tables 1 and 2, one for each of the [`TESTS`], at the paper's size.
    pub fn study(self, shift: f64) -> Study {
        with_tests(self.setting(shift).modes(1 << 16).replicates([250, 500, 1000][self as usize]))
    }

    /// The study of section 4.2 under the prior (4.4), at the paper's size.
    pub fn matrix_study(self, shift: f64) -> Study {
        let operator = match self {
            Self::Unbounded => Operator::elliptic(),
            Self::Bounded => Operator::IdentityMatrix(OutputBasis::VolterraCosine),
            Self::Compact => Operator::inverse_elliptic(),
        };
        with_tests(
            self.setting(shift)
                .operator(operator)
                .prior(Values::Paper { shift })
                .modes(1 << 12)
                .replicates(100),
        )
    }

    /// The exponents that the authors measured (their Tables 1 and 2), by [`SHIFTS`] and then by [`TESTS`].
    pub fn published(self) -> [[f64; 3]; 3] {
        match self {
            Self::Unbounded => [[0.714, 0.428, 0.992], [0.809, 0.607, 0.996], [0.616, 0.462, 0.849]],
            Self::Bounded => [[0.865, 0.734, 0.986], [0.889, 0.788, 0.979], [0.762, 0.667, 0.905]],
            Self::Compact => [[0.913, 0.837, 0.981], [0.920, 0.861, 0.975], [0.830, 0.764, 0.926]],
        }
    }
}

fn with_tests(study: Study) -> Study {
    TESTS.iter().fold(study, |study, &(name, exponent)| study.test(name, matern(exponent, 15.0)))
}
