//! The command line.

mod sources;

use crate::Result;
use crate::files::Sources;
use crate::fit::{Assessment, Band, Basis, Extent, Structure};
use crate::report::jobs::predict::{BAND, Spread};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand};
use sources::{Inputs, Layout, Pairs, Rows};
use std::path::PathBuf;

pub use sources::spelt;

/// Learn linear operators from noisy input/output pairs.
#[derive(Parser)]
#[command(
    bin_name = "oplearn",
    version,
    after_help = "To start:
  oplearn example demo
  oplearn fit demo/x.csv demo/y.csv
  oplearn study demo/study.toml"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Recompute the paper's tables and figures at full size, and write a report
    #[command(after_help = "Example:\n  oplearn paper --out paper-report")]
    Paper(Paper),
    /// Compute the learning curves of a study file, and write a report
    #[command(after_help = "Example:
  oplearn example demo
  oplearn study demo/study.toml --out study-report")]
    Study(Study),
    /// Say how many pairs, or steps of a recording, a study or a fitted model needs for a target error
    #[command(after_help = "Examples:
  oplearn plan demo/study.toml --error 1e-4
  oplearn plan out/fit/model.npz --error 0.003 --json")]
    Plan(Plan),
    /// Learn an operator from files of functions or from one recording, and write a model and a report
    #[command(after_help = "Examples:
  oplearn fit demo/x.csv demo/y.csv
  oplearn fit tank.mat:currents tank.mat:voltages --columns --out tank
  oplearn fit -x temperature.csv -x wind.csv --scalars stations.csv -y rain.csv
  oplearn fit visits.csv:bilirubin visits.csv:albumin --long
  oplearn fit load.npy stress.npy --points nodes.csv --cells triangles.csv
  oplearn fit rig.csv:force,pressure rig.csv:shift --series")]
    Fit(Fit),
    /// Apply a fitted model to new functions, or simulate a recording
    #[command(after_help = "Example:
  oplearn predict out/fit/model.npz demo/new.csv --out p.csv --lower low.csv --upper high.csv")]
    Predict(Predict),
    /// Measure a fitted model's error and coverage on test pairs or a test recording
    #[command(after_help = "Example:\n  oplearn score out/fit/model.npz test_x.csv test_y.csv --json")]
    Score(Score),
    /// Write the kernel β and the intercept a of y(t) = a(t) + ∫ β(t, s) x(s) ds, in the data's units
    #[command(after_help = "Example:\n  oplearn kernel out/fit/model.npz --out kernel.csv --sd sd.csv")]
    Kernel(Kernel),
    /// Write a commented study file and small simulated data sets, to start from
    #[command(after_help = "Example:\n  oplearn example demo")]
    Example(Example),
}

#[derive(Args)]
pub struct Paper {
    /// The folder for the report
    #[arg(long, value_name = "DIR", default_value = "out/paper")]
    pub out: PathBuf,
    /// The seed of all random draws
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
pub struct Study {
    /// A study file in TOML
    pub study: PathBuf,
    /// The folder for the report
    #[arg(long, value_name = "DIR", default_value = "out/study")]
    pub out: PathBuf,
    /// A seed to use in place of the file's
    #[arg(long)]
    pub seed: Option<u64>,
}

#[derive(Args)]
pub struct Plan {
    /// A study file, or a model.npz from `fit`
    #[arg(value_name = "STUDY|MODEL")]
    pub source: PathBuf,
    /// The target for the relative squared error. Without it, a model shows how its error would fall
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    pub error: Option<f64>,
    /// For a model: aim at the noise-free response, and not at new measurements
    #[arg(long)]
    pub noise_free: bool,
    /// For a model of several outputs: the one to plan for
    #[arg(long, value_name = "NAME")]
    pub output: Option<String>,
    /// Print the plan as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(group = ArgGroup::new("fixed").multiple(true).conflicts_with("series").args(["structure", "basis", "prior", "noise", "input_noise", "no_intercept"]))]
pub struct Fit {
    #[command(flatten)]
    pub pairs: Pairs,
    /// The folder for the model and the report
    #[arg(long, value_name = "DIR", default_value = "out/fit")]
    pub out: PathBuf,
    /// Use only this structure
    #[arg(long, help_heading = "Fixing the model")]
    #[arg(value_parser = one_of(Structure::ALL.iter().map(|&structure| (structure.name(), structure))))]
    pub structure: Option<Structure>,
    /// Use only this basis
    #[arg(long, help_heading = "Fixing the model")]
    #[arg(value_parser = one_of(Basis::ALL.iter().map(|&basis| (basis.name(), basis))))]
    pub basis: Option<Basis>,
    /// Prior variances in the data's units: a formula in j (diagonal), or in j and k (banded)
    #[arg(long, value_name = "FORMULA", help_heading = "Fixing the model")]
    pub prior: Option<String>,
    /// The standard deviation of white noise at each output point
    #[arg(long, value_name = "SD", allow_negative_numbers = true, help_heading = "Fixing the model")]
    pub noise: Option<f64>,
    /// The standard deviation of white noise in the inputs, for all or for each. The operator acts on what is under it
    #[arg(
        long,
        value_name = "SD",
        value_delimiter = ',',
        allow_negative_numbers = true,
        help_heading = "Fixing the model"
    )]
    pub input_noise: Vec<f64>,
    /// The operator is linear: a zero input has a zero output
    #[arg(long, help_heading = "Fixing the model")]
    pub no_intercept: bool,
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    pub layout: Layout,
}

#[derive(Args)]
pub struct Predict {
    /// A model.npz from `fit`
    pub model: PathBuf,
    #[command(flatten)]
    pub inputs: Inputs,
    /// The file for the predictions: .csv, .tsv, .txt, .npy or .npz
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Where to predict: a file of coordinates, a list such as 0.5,2, or a shape such as 200 or 64x64 [default: the training outputs' points]
    #[arg(long, value_name = "SOURCE|SHAPE")]
    pub at: Option<PathBuf>,
    /// Inputs of another shape, without coordinates, cover the model's domain. A recording is brought to the model's step
    #[arg(long)]
    pub resample: bool,
    /// Predict only this output
    #[arg(long, value_name = "NAME")]
    pub output: Option<String>,
    /// What the band should hold: the noise-free response, or a new measurement [default: observation]
    #[arg(long, value_parser = one_of(Band::ALL.map(|band| (band.name(), band))))]
    pub band: Option<Band>,
    /// The probability with which it should
    #[arg(long, default_value_t = Assessment::LEVEL, allow_negative_numbers = true)]
    pub level: f64,
    /// Make the band hold at all points of a function at once
    #[arg(long)]
    pub whole_curve: bool,
    /// The file for the band's lower edge
    #[arg(long, value_name = "FILE")]
    pub lower: Option<PathBuf>,
    /// The file for its upper edge
    #[arg(long, value_name = "FILE")]
    pub upper: Option<PathBuf>,
    /// Run a diagonal model backwards: X holds outputs, and their inputs are restored
    #[arg(long, conflicts_with_all = ["band", "lower", "upper", "whole_curve", "at", "scalars"])]
    pub inverse: bool,
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    pub layout: Layout,
}

#[derive(Args)]
pub struct Example {
    /// The folder for study.toml, and some files of curves, of images and of a recording
    #[arg(value_name = "DIR", default_value = "demo")]
    pub folder: PathBuf,
}

#[derive(Args)]
pub struct Score {
    /// A model.npz from `fit`
    pub model: PathBuf,
    #[command(flatten)]
    pub pairs: Pairs,
    /// Score only this output
    #[arg(long, value_name = "NAME")]
    pub output: Option<String>,
    /// Functions of another shape, without coordinates, cover the model's domain
    #[arg(long)]
    pub resample: bool,
    /// Print the scores as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    pub layout: Layout,
}

#[derive(Args)]
pub struct Kernel {
    /// A model.npz from `fit`
    pub model: PathBuf,
    /// The file for β, with a row for each output point: a table (.csv, .tsv, .txt), an array (.npy), or everything (.npz)
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// The file for its standard errors
    #[arg(long, value_name = "FILE")]
    pub sd: Option<PathBuf>,
    /// The file for the intercept a
    #[arg(long, value_name = "FILE")]
    pub intercept: Option<PathBuf>,
    /// Only this input. Otherwise all stand side by side
    #[arg(long, value_name = "NAME")]
    pub input: Option<String>,
    /// Only this output. Otherwise all stand one above the other
    #[arg(long, value_name = "NAME")]
    pub output: Option<String>,
}

impl Predict {
    pub fn sources(&self) -> Result<Sources> {
        Ok(Sources { resample: self.resample, ..self.inputs.sources(&self.layout)? })
    }

    /// The files to write, each after its place among the mean, the lower and the upper edge.
    pub fn targets(&self) -> impl Iterator<Item = (usize, &PathBuf)> {
        [Some(&self.out), self.lower.as_ref(), self.upper.as_ref()]
            .into_iter()
            .enumerate()
            .filter_map(|(kind, path)| Some((kind, path?)))
    }

    /// The band, if an edge of it is to be written.
    pub fn spread(&self) -> Spread {
        let extent = if self.whole_curve { Extent::WholeCurve } else { Extent::Pointwise };
        match self.targets().count() {
            1 => Spread::None,
            _ => Spread::Band(self.band.unwrap_or(BAND), extent, self.level),
        }
    }
}

impl Score {
    pub fn sources(&self) -> Result<Sources> {
        Ok(Sources { resample: self.resample, ..self.pairs.sources(&self.layout)? })
    }
}

/// A parser for one of the library's values, by its name.
fn one_of<T: Copy + Send + Sync + 'static>(
    named: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let named = Vec::from_iter(named);
    let names = PossibleValuesParser::new(named.iter().map(|(name, _)| *name));
    names.map(move |given| named.iter().find(|(name, _)| *name == given).expect("a possible value").1)
}
