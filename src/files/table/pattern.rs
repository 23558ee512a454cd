//! What most rows are like, and so which are comments, titles and names.

use crate::files::Decimal;
use crate::files::sheet::Row;
use crate::files::sheet::number::is_number;
use std::collections::BTreeMap;

pub(super) struct Pattern {
    pub width: usize,
    /// Whether each column holds more words than numbers.
    pub words: Vec<bool>,
}

impl Pattern {
    /// `None` if no row has a number.
    pub fn of(rows: &[Row]) -> Option<Self> {
        let numeric = || rows.iter().filter(|row| row.values.iter().any(|value| !value.is_nan()));
        // Rows that may be comments count only if there are hardly any others, as where each label is like #7.
        let plain = numeric().filter(|row| !row.may_be_comment()).count();
        let ends_plain = numeric().next_back().is_some_and(|row| !row.may_be_comment() || row.is_prose());
        let typical = || numeric().filter(|row| !row.may_be_comment() || plain <= usize::from(!ends_plain));
        let mut widths = BTreeMap::new();
        typical().for_each(|row| *widths.entry(row.values.len()).or_insert(0) += 1);
        let (width, count) = widths.into_iter().max_by_key(|(_, count)| *count)?;
        // A thousand rows from all over the table are enough to tell.
        let sample =
            Vec::from_iter(typical().filter(|row| row.values.len() == width).step_by(count / 1000 + 1));
        let mut lead = vec![0; width];
        for row in &sample {
            row.words.iter().for_each(|&column| lead[column] += 1);
            lead.iter_mut().zip(&row.values).for_each(|(lead, value)| *lead -= i32::from(!value.is_nan()));
        }
        // A stray word in a column of gaps is a fault, and no label.
        let is_common = |column: usize| {
            4 * sample.iter().filter(|row| row.words.contains(&column)).count() >= sample.len()
        };
        Some(Self { width, words: (0..width).map(|column| lead[column] > 0 && is_common(column)).collect() })
    }

    /// Takes out the comments, and says what became of those that have the table's cells.
    pub fn drop_comments(&self, rows: &mut Vec<Row>) -> Vec<String> {
        let (mut counts, mut is_above) = ([0; 2], true);
        rows.retain(|row| {
            let is_full = row.values.len() == self.width;
            let is_row = !row.is_marked || is_full && (!row.may_be_comment() || self.is_row(row, is_above));
            if row.may_be_comment() && is_full && row.numbers() > usize::from(is_above) {
                counts[usize::from(is_row)] += 1;
            }
            is_above &= !is_row || row.filled.is_empty();
            is_row
        });
        let remarks = ["rows that are commented out", "rows that begin like comments, and are read"];
        remarks
            .iter()
            .zip(counts)
            .filter(|(_, count)| *count > 0)
            .map(|(what, count)| format!("{what}: {count}"))
            .collect()
    }

    /// A line with the table's cells is a row whatever it starts with, unless that leaves a word where a number belongs.
    /// Above all other rows it may be the header.
    fn is_row(&self, row: &Row, is_above: bool) -> bool {
        let is_label = self.words[row.filled.start] && self.odd_words(row).next().is_none();
        match row.numbers() {
            // A title may end in a year.
            count if row.is_prose() && (is_above && count < 2 || !is_label) => false,
            0 => !row.is_prose() && (is_label || is_above && row.filled.len() > 1),
            _ if self.words[row.filled.start] => is_label,
            _ => !is_number(row.unmarked()),
        }
    }

    /// Takes the titles and the rows of names off the top, and returns those that head the table's columns.
    pub fn take_header<'a>(&self, rows: &mut Vec<Row<'a>>, decimal: Decimal) -> Vec<Row<'a>> {
        let is_heading = |row: &Row| row.filled.is_empty() || self.is_names(row) || self.is_title(row);
        // A spreadsheet pads details such as Rate,100 to the full width. Only a header below shows what they are.
        let is_detail = |row: &Row| !row.words.is_empty() && 2 * row.filled.len() <= self.width;
        let top = rows.iter().take_while(|row| is_heading(row) || is_detail(row)).count();
        let end = rows[top..].iter().map(|row| row.filled.end).max().unwrap_or(self.width).min(self.width);
        // R leaves out the name above its row names. A title of as many words is set off by a blank line.
        let is_short = |row: &Row| row.values.len() < self.width && row.filled.end + 1 == end;
        let heads = |at: usize| {
            let (row, is_set_off) = (&rows[at], rows.get(at + 1).is_some_and(|next| next.filled.is_empty()));
            let is_wide =
                (end - 1..=self.width).contains(&row.filled.end) && row.filled.len() > usize::from(end > 2);
            self.is_names(row) && is_wide && !(is_set_off && (row.filled.end < end || row.numbers() > 0))
        };
        let last = (0..top).rfind(|&at| heads(at)).map_or(0, |at| at + 1);
        let first = (0..last).rfind(|&at| !heads(at)).map_or(0, |at| at + 1);
        let header = rows.drain(..last).skip(first);
        let header =
            Vec::from_iter(header.map(|row| if is_short(&row) { row.indented(decimal) } else { row }));

        // An empty row keeps its place. So does a lone label under a header: it is a function without values.
        let is_skipped = |row: &Row| {
            !row.filled.is_empty()
                && (header.is_empty() || row.values.len() != self.width || self.is_names(row))
        };
        let headings = rows.iter().take_while(|row| is_heading(row)).count();
        let titles = rows[..headings].iter().rposition(is_skipped).map_or(0, |at| at + 1);
        let spacing = rows[titles..].iter().take_while(|row| titles > 0 && row.filled.is_empty()).count();
        rows.drain(..titles + spacing);
        header
    }

    /// The columns in which a row has words, and most have numbers.
    fn odd_words<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a usize> {
        row.words.iter().filter(|&&column| self.words.get(column) != Some(&true))
    }

    /// Whether a row is names and not data. A row of numbers with a word in it is a mistake, which is reported later.
    fn is_names(&self, row: &Row) -> bool {
        let is_alone = row.filled.len() == 1 && !self.words.contains(&true);
        self.odd_words(row).any(|&column| column > row.filled.start || is_alone)
            && self.odd_words(row).count() >= row.numbers()
    }

    /// Whether a row has a word, and too few cells to be a function.
    fn is_title(&self, row: &Row) -> bool {
        let is_short = row.values.len() != self.width && row.numbers() < self.width.div_ceil(2).max(2);
        !row.words.is_empty() && (row.filled.len() == 1 || is_short)
    }
}
