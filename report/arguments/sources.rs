//! The options that say where the data are, and how to read them.

use super::one_of;
use crate::files::{Answer, Decimal, Margin, Options, SeriesSources, Source, Sources};
use crate::report::jobs::{refuse_for_pairs, refuse_for_series};
use crate::{Error, Result};
use clap::Args;
use clap::builder::{MapValueParser, PathBufValueParser, TypedValueParser, ValueParserFactory};
use std::path::PathBuf;

impl ValueParserFactory for Source {
    type Parser = MapValueParser<PathBufValueParser, fn(PathBuf) -> Self>;

    fn value_parser() -> Self::Parser {
        PathBufValueParser::new().map(Self::from)
    }
}

#[derive(Args)]
pub struct Inputs {
    /// The inputs, one function a row: text, a workbook, NumPy, MATLAB or HDF5. FILE:NAME picks an array,
    /// a sheet or a column, and FILE:A,B or FILE:A..Z several columns
    #[arg(required_unless_present_any = ["inputs", "scalars"])]
    x: Option<Source>,
    /// One input channel, in place of X. Each has its own points and unit
    #[arg(short = 'x', value_name = "SOURCE")]
    inputs: Vec<Source>,
    /// Covariates, one in each column. Words are the levels of a factor
    #[arg(long, value_name = "SOURCE")]
    scalars: Option<Source>,
}

#[derive(Args)]
pub struct Pairs {
    #[command(flatten)]
    inputs: Inputs,
    /// The outputs
    #[arg(required_unless_present_any = ["outputs", "inputs"])]
    y: Option<Source>,
    /// One output channel, in place of Y
    #[arg(short = 'y', value_name = "SOURCE")]
    outputs: Vec<Source>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the files (two values, as in yes,no, answer for X and for Y)")]
pub struct Layout {
    /// A row is an id, a coordinate, and one or more values: in the files of both sides, or of the one named
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "both", value_name = "SIDE")]
    #[arg(value_parser = one_of(SIDES))]
    long: Option<[bool; 2]>,
    /// Functions are in columns: in the files of both sides, of the one named, or of neither
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "both", value_name = "SIDE")]
    #[arg(value_parser = one_of(SIDES))]
    columns: Option<[bool; 2]>,
    /// The axis of an array that counts channels, from 0: it is 1 for the shape (N, C, n)
    #[arg(long, value_name = "A|no", value_delimiter = ',', allow_hyphen_values = true, value_parser = axis)]
    channel_axis: Vec<Option<isize>>,
    /// The coordinates of the points of both sides, if no header gives them: a column for curves, or two or three for a mesh or a cloud
    #[arg(long, value_name = "SOURCE")]
    points: Option<Source>,
    /// Those of the inputs: once for all, or once for each
    #[arg(long, value_name = "SOURCE")]
    x_points: Vec<Source>,
    /// Those of the outputs
    #[arg(long, value_name = "SOURCE")]
    y_points: Vec<Source>,
    /// The triangles or tetrahedra of a mesh, counted from 0 or from 1: once for each mesh among the points
    #[arg(long, value_name = "SOURCE")]
    cells: Vec<Source>,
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
    /// Take rows, columns and channels in their order, whatever their labels and names say
    #[arg(long)]
    by_position: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Groups and recordings")]
pub struct Rows {
    /// The data are one recording: a row is a moment, and each column a signal. A model says so itself
    #[arg(long)]
    pub series: bool,
    /// A name for each row: of its run in a recording, or else of the group that `fit` holds out as a whole
    #[arg(long, value_name = "FILE[:NAME]")]
    pub groups: Option<Source>,
    /// The column of a recording's times, or none to take its rows as even steps [default: the first, if it has dates or rising numbers]
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// Whether a recording's dates have the day before the month, where they leave it open
    #[arg(long, value_name = "yes|no", value_parser = one_of([("yes", true), ("no", false)]), hide_possible_values = true)]
    day_first: Option<bool>,
}

impl Rows {
    /// The same `sources` as those of a recording.
    pub fn sources(&self, sources: Sources) -> Result<SeriesSources> {
        let Sources { inputs, outputs, scalars, long, points, cells, resample, options } = sources;
        let others = [
            ("--scalars", scalars.is_some()),
            ("--long", long.contains(&true)),
            ("--points", !points.concat().is_empty()),
            ("--cells", !cells.is_empty()),
            ("--columns", options.iter().any(|own| own.columns == Some(true))),
            ("--channel-axis", options.iter().any(|own| own.channel_axis.is_some())),
            ("--labels", options.iter().any(|own| own.labels.is_some())),
        ];
        refuse_for_series(&others)?;
        Ok(SeriesSources {
            inputs,
            outputs,
            time: self.time.clone(),
            groups: self.groups.clone(),
            day_first: self.day_first,
            resample,
            options,
        })
    }

    /// Refuses what only a recording has. Pairs have groups while they are `fitted`.
    pub fn refuse_for_pairs(&self, fitted: bool) -> Result<()> {
        let given = [
            ("--series", self.series),
            ("--time", self.time.is_some()),
            ("--day-first", self.day_first.is_some()),
            ("--groups", self.groups.is_some() && !fitted),
        ];
        refuse_for_pairs(&given, fitted.then_some("--series"))
    }
}

const SIDES: [(&str, [bool; 2]); 4] =
    [("x", [true, false]), ("y", [false, true]), ("both", [true, true]), ("no", [false, false])];

impl Inputs {
    pub fn sources(&self, layout: &Layout) -> Result<Sources> {
        if self.x.is_some() && !self.inputs.is_empty() {
            return Err(Error::setting("-x", "name the inputs either as X, or each with -x"));
        }
        Ok(Sources {
            inputs: [self.x.as_slice(), &self.inputs].concat(),
            scalars: self.scalars.clone(),
            ..layout.sources()
        })
    }
}

impl Pairs {
    pub fn sources(&self, layout: &Layout) -> Result<Sources> {
        if self.y.is_some() != self.outputs.is_empty() {
            return Err(Error::setting("-y", "name the outputs either as Y after X, or each with -y"));
        }
        Ok(Sources { outputs: [self.y.as_slice(), &self.outputs].concat(), ..self.inputs.sources(layout)? })
    }
}

impl Layout {
    /// Sources without their files.
    fn sources(&self) -> Sources {
        fn answer<T: Copy>(answers: &[T], side: usize) -> Option<T> {
            answers.get(side).or(answers.last()).copied()
        }
        let options = [0, 1].map(|side| Options {
            columns: self.columns.map(|columns| columns[side]),
            channel_axis: answer(&self.channel_axis, side).flatten(),
            header: answer(&self.header, side),
            labels: answer(&self.labels, side),
            decimal: answer(&self.decimal, side),
            by_position: self.by_position,
        });
        let points = [&self.x_points, &self.y_points]
            .map(|own| if own.is_empty() { self.points.as_slice() } else { own }.into());
        Sources {
            long: self.long.unwrap_or_default(),
            points,
            cells: self.cells.clone(),
            options,
            ..Sources::default()
        }
    }
}

/// An answer to one of the library's questions, as an option.
pub fn spelt(answer: Answer) -> String {
    let (name, value) = answer.words();
    let option = format!("--{}", name.replace('_', "-"));
    match answer {
        Answer::ByPosition
        | Answer::Resample
        | Answer::Columns([true, true])
        | Answer::Long([true, true]) => option,
        Answer::Columns(sides) | Answer::Long(sides) => {
            format!("{option}={}", SIDES.iter().find(|known| known.1 == sides).expect("every case").0)
        }
        _ => format!("{option} {value}"),
    }
}

fn margin(text: &str) -> Result<Margin, &'static str> {
    match &*text.to_lowercase() {
        "yes" | "y" | "true" | "t" | "on" => Ok(Margin::Yes),
        "no" | "n" | "false" | "f" | "off" => Ok(Margin::Lines(0)),
        count => count.parse().map(Margin::Lines).map_err(|_| "write yes, no or a number"),
    }
}

fn axis(text: &str) -> Result<Option<isize>, &'static str> {
    if text == "no" { Ok(None) } else { text.parse().map(Some).map_err(|_| "write a whole number, or no") }
}
