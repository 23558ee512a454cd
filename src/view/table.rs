//! Tables, and the formatting of numbers and text for people.

use super::emit;
use crate::files::spreadsheet_safe;
use serde::Serialize;

/// One entry of a [`Table`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// Nothing applies.
    Empty,
    /// Text, which stays text in every format.
    Text(String),
    /// A number, kept whole in CSV and JSON.
    Number(f64),
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Number(value) } else { Self::Empty }
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        Self::Number(value as f64)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl Cell {
    fn shown(&self) -> String {
        match self {
            Self::Empty => "–".into(),
            Self::Text(text) => text.replace(char::is_control, " "),
            Self::Number(value) if value.fract() == 0.0 && value.abs() <= 1e15 => {
                value.to_string().replace('-', "−")
            }
            Self::Number(value) => number(*value, 3),
        }
    }

    fn reads_as_number(&self) -> bool {
        !matches!(self, Self::Text(text) if text.len() > 24 || !text.starts_with(|c: char| c.is_ascii_digit() || "−+".contains(c)))
    }
}

/// A row of a [`Table`] from values of mixed types.
#[macro_export]
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::view::Cell::from($cell)),*] };
}

/// Rows under a header. Its `Display` form is aligned text for a terminal.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Table {
    /// The header.
    pub columns: Vec<String>,
    /// The rows, each as long as the header.
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table of these rows; see [`row!`](crate::row).
    pub fn new(columns: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { columns: columns.iter().map(|&name| name.into()).collect(), rows: rows.into_iter().collect() }
    }

    /// The header and the rows as people read them.
    pub(super) fn lines(&self) -> impl Iterator<Item = Vec<String>> {
        std::iter::once(self.columns.clone())
            .chain(self.rows.iter().map(|row| row.iter().map(Cell::shown).collect()))
    }

    pub(super) fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().all(|row| row.get(column).is_none_or(Cell::reads_as_number))
    }

    /// The table in GitHub's Markdown.
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| {
            format!(
                "| {} |\n",
                cells.iter().map(|cell| escape_markdown(cell)).collect::<Vec<_>>().join(" | ")
            )
        };
        let mut lines: Vec<String> = self.lines().map(line).collect();
        let rule: String = (0..self.columns.len())
            .map(|column| if self.is_numeric(column) { "|--:" } else { "|:--" })
            .collect();
        lines.insert(1, rule + "|\n");
        lines.concat()
    }

    /// The table as CSV, with every digit.
    pub fn csv(&self) -> Vec<u8> {
        let field = |cell: &Cell| match cell {
            Cell::Empty => String::new(),
            Cell::Text(text) => spreadsheet_safe(text),
            Cell::Number(value) if value.fract() == 0.0 && value.abs() <= 1e15 => value.to_string(),
            Cell::Number(value) => format!("{value:?}"),
        };
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        for record in std::iter::once(self.columns.clone())
            .chain(self.rows.iter().map(|row| row.iter().map(field).collect()))
        {
            writer.write_record(record).expect("writing to memory cannot fail");
        }
        writer.into_inner().expect("writing to memory cannot fail")
    }

    /// The table in HTML.
    fn html(&self) -> String {
        let line = |(index, cells): (usize, Vec<String>)| {
            let tag = if index == 0 { "th" } else { "td" };
            let side = |column| if self.is_numeric(column) { "right" } else { "left" };
            let cell = |(column, text): (usize, &String)| {
                format!("<{tag} style=\"text-align:{}\">{}</{tag}>", side(column), escape_html(text))
            };
            format!("<tr>{}</tr>", cells.iter().enumerate().map(cell).collect::<String>())
        };
        let lines: Vec<String> = self.lines().enumerate().map(line).collect();
        format!("<table><thead>{}</thead><tbody>{}</tbody></table>", lines[0], lines[1..].concat())
    }

    /// Shows the table in a notebook.
    pub fn evcxr_display(&self) {
        emit("text/html", &self.html());
        emit("text/plain", self.to_string().trim_end());
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let width = |column: usize| {
            self.lines()
                .filter_map(|line| Some(line.get(column)?.chars().count()))
                .max()
                .unwrap_or(0)
                .min(200)
        };
        let layout: Vec<_> =
            (0..self.columns.len()).map(|column| (width(column), self.is_numeric(column))).collect();
        let pad = |(text, &(width, numeric)): (String, &(usize, bool))| {
            if numeric { format!("{text:>width$}") } else { format!("{text:width$}") }
        };
        self.lines().try_for_each(|line| {
            writeln!(
                f,
                "{}",
                line.into_iter().zip(&layout).map(pad).collect::<Vec<_>>().join("  ").trim_end()
            )
        })
    }
}

/// A number rounded to `digits` significant ones, with a power of ten if it is large or small.
///
/// ```
/// use oplearn::view::number;
/// assert_eq!([number(0.012345, 3), number(-2.5e-7, 3), number(1e6, 3)], ["0.0123", "−2.5×10⁻⁷", "10⁶"]);
/// ```
pub fn number(value: f64, digits: usize) -> String {
    let scientific = format!("{:.*e}", digits.max(1) - 1, value);
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return "–".into() };
    let parse = |text: &str| text.parse::<f64>().expect("a formatted number") + 0.0;
    let text = match (parse(mantissa), parse(exponent) as i32) {
        (_, -3..=4) => parse(&scientific).to_string(),
        (1.0, exponent) => power(10, exponent),
        (mantissa, exponent) => format!("{mantissa}×{}", power(10, exponent)),
    };
    text.replace('-', "−")
}

/// A power in superscript digits, such as 2¹⁴.
pub fn power(base: u32, exponent: i32) -> String {
    let raise = |c: char| {
        c.to_digit(10)
            .map_or('⁻', |digit| ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'][digit as usize])
    };
    format!("{base}{}", exponent.to_string().chars().map(raise).collect::<String>())
}

/// Text that Markdown shows as it is, on one line.
pub fn escape_markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' => escape_html(&c.to_string()),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '$' | '#' | '~' | '{' | '}' | '!' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

/// Text that HTML shows as it is.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
