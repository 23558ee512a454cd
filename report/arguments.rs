//! The command line.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use oplearn::files::{Answer, Decimal, Margin, Options};
use oplearn::fit::{Band, Basis, Structure};
use std::path::PathBuf;

/// Learn linear operators from noisy input/output pairs.
#[derive(Parser)]
#[command(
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
    /// Say how many pairs a study or a fitted model needs for a target error
    #[command(after_help = "Examples:
  oplearn plan demo/study.toml --error 1e-4
  oplearn plan out/fit/model.npz --error 0.003 --json")]
    Plan(Plan),
    /// Learn an operator from two files of functions, and write a model and a report
    #[command(after_help = "Examples:
  oplearn fit demo/x.csv demo/y.csv
  oplearn fit tank.mat:currents tank.mat:voltages --columns --out tank")]
    Fit(Fit),
    /// Apply a fitted model to new functions
    #[command(after_help = "Example:
  oplearn predict out/fit/model.npz demo/new.csv --out p.csv --lower low.csv --upper high.csv")]
    Predict(Predict),
    /// Write a commented study file and a small simulated data set, to start from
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
    /// Print the plan as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Fit {
    /// The inputs, one function a row: text, a workbook, NumPy, MATLAB or HDF5. FILE:NAME picks an array,
    /// a sheet or a column, and FILE:A,B or FILE:A..Z several columns
    pub x: PathBuf,
    /// The outputs
    pub y: PathBuf,
    /// The folder for the model and the report
    #[arg(long, value_name = "DIR", default_value = "out/fit")]
    pub out: PathBuf,
    /// One group name for each pair; a group is always held out as a whole
    #[arg(long, value_name = "FILE[:NAME]")]
    pub groups: Option<PathBuf>,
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
    /// The operator is linear: a zero input has a zero output
    #[arg(long, help_heading = "Fixing the model")]
    pub no_intercept: bool,
    #[command(flatten)]
    pub layout: Layout,
}

#[derive(Args)]
pub struct Predict {
    /// A model.npz from `fit`
    pub model: PathBuf,
    /// The new inputs, in any format that `fit` reads
    pub x: PathBuf,
    /// The file for the predictions: .csv, .tsv, .txt, .npy or .npz
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// What the band should hold: the noise-free response, or a new measurement [default: observation]
    #[arg(long, value_parser = one_of([("mean", Band::Mean), ("observation", Band::Observation)]))]
    pub band: Option<Band>,
    /// The probability with which it should
    #[arg(long, default_value_t = 0.95, allow_negative_numbers = true)]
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
    #[arg(long, conflicts_with_all = ["band", "lower", "upper", "whole_curve"])]
    pub inverse: bool,
    #[command(flatten)]
    pub layout: Layout,
}

#[derive(Args)]
pub struct Example {
    /// The folder for study.toml, x.csv, y.csv and new.csv
    #[arg(value_name = "DIR", default_value = "demo")]
    pub folder: PathBuf,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the files (two values, as in yes,no, answer for X and for Y)")]
pub struct Layout {
    /// Functions are in columns: in both files, in the one named, or in neither
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "both", value_name = "FILE")]
    #[arg(value_parser = one_of(COLUMNS))]
    columns: Option<[bool; 2]>,
    /// Whether a first row of numbers is a header, or how many rows the header has. Under --columns, it is the column
    /// of grid points
    #[arg(long, value_name = "yes|no|N", value_delimiter = ',', value_parser = margin)]
    header: Vec<Margin>,
    /// Whether a first column of numbers holds labels, or how many columns do. Under --columns, it is a row
    #[arg(long, value_name = "yes|no|N", value_delimiter = ',', value_parser = margin)]
    labels: Vec<Margin>,
    /// The decimal mark, where a file leaves it open
    #[arg(long, value_delimiter = ',', value_parser = one_of([("point", Decimal::Point), ("comma", Decimal::Comma)]))]
    decimal: Vec<Decimal>,
    /// Take rows and columns in their order, whatever their labels and names say
    #[arg(long)]
    by_position: bool,
}

const COLUMNS: [(&str, [bool; 2]); 4] =
    [("x", [true, false]), ("y", [false, true]), ("both", [true, true]), ("no", [false, false])];

impl Layout {
    /// The options for X and for Y.
    pub fn options(&self) -> [Options; 2] {
        fn answer<T: Copy>(answers: &[T], side: usize) -> Option<T> {
            answers.get(side).or(answers.last()).copied()
        }
        [0, 1].map(|side| Options {
            columns: self.columns.map(|columns| columns[side]),
            header: answer(&self.header, side),
            labels: answer(&self.labels, side),
            decimal: answer(&self.decimal, side),
            by_position: self.by_position,
        })
    }
}

/// An answer to one of the library's questions, as an option.
pub fn spelt(answer: Answer) -> String {
    match (answer, answer.words()) {
        (Answer::ByPosition, _) => "--by-position".into(),
        (Answer::Columns([true, true]), _) => "--columns".into(),
        (Answer::Columns(columns), _) => {
            format!("--columns={}", COLUMNS.iter().find(|known| known.1 == columns).expect("every case").0)
        }
        (_, (name, value)) => format!("--{name} {value}"),
    }
}

fn margin(text: &str) -> Result<Margin, &'static str> {
    match &*text.to_lowercase() {
        "yes" | "y" | "true" | "t" | "on" => Ok(Margin::Yes),
        "no" | "n" | "false" | "f" | "off" => Ok(Margin::Lines(0)),
        count => count.parse().map(Margin::Lines).map_err(|_| "write yes, no or a number"),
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
