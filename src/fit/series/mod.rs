//! One long recording: from its inputs and outputs to a causal response for each output.
//!
//! The candidates are those of `family/causal`, and the folds are stretches of time. Tuning, the blend's weights and the
//! forecast are those of any other fit.

mod assessment;
mod blend;
mod excitation;
mod model;
mod recording;
mod response;
mod run;
mod source;
mod spikes;
mod task;
mod validation;

pub use assessment::{SeriesAssessment, SeriesScore, Stretch};
pub use excitation::Excitation;
pub use model::SeriesModel;
pub use recording::{Recording, Signal};
pub use response::{Gain, Lag};
pub use run::SeriesFit;
pub use spikes::Spike;
