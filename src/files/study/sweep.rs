//! The `[sweep]` table, and numbers that are written as formulas.
//!
//! Each study of a sweep is the file's text with the values written in, on the same lines. So it is read, and its
//! mistakes are found, as those of any other file are.

use crate::error::require;
use crate::model::Formula;
use crate::{Error, Result};
use std::ops::Range;
use toml::de::{DeTable, DeValue};

/// The keys whose text is a formula in j, k or z. In a list they have numbers.
const FORMULAS: [&str; 5] = ["variances", "eigenvalues", "singular_values", "entries", "coefficient"];
/// The other keys that take numbers.
const NUMBERS: [&str; 20] = [
    "seed",
    "modes",
    "modes_growth",
    "sample_sizes",
    "replicates",
    "slope_from",
    "smoothness",
    "time",
    "wavenumber",
    "radii",
    "conductivities",
    "width",
    "order",
    "shift",
    "matern",
    "tau",
    "paper",
    "student",
    "std",
    "decay",
];
/// The modes' indices, and the columns that stand beside a swept name in the tables.
const TAKEN: [&str; 11] =
    ["j", "k", "n", "test", "estimator", "theory", "expected", "monte_carlo", "mean", "sd", "replicates"];

/// A text in the file where a formula may stand.
struct Slot {
    key: String,
    span: Range<usize>,
    formula: String,
    is_number: bool,
}

impl Slot {
    /// In a coefficient, z is the place in (0, 1).
    fn sees(&self, name: &str) -> bool {
        name != "z" || self.key != "operator.coefficient"
    }
}

/// A study file whose swept names have no values yet.
pub(super) struct Template<'a> {
    text: &'a str,
    /// The swept names in the file's order, with their values.
    pub axes: Vec<(String, Vec<f64>)>,
    slots: Vec<Slot>,
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str, root: &DeTable) -> Result<Self> {
        let mut template = Self { text, axes: Vec::new(), slots: Vec::new() };
        for (key, value) in root {
            match (&**key.get_ref(), value.get_ref()) {
                ("sweep", DeValue::Table(table)) => {
                    let mut entries = Vec::from_iter(table);
                    entries.sort_by_key(|(name, _)| name.span().start);
                    template.axes = entries
                        .iter()
                        .map(|(name, values)| axis(name.get_ref(), values.get_ref()))
                        .collect::<Result<_>>()?;
                }
                ("sweep", _) => {
                    return Err(Error::setting(
                        "sweep",
                        "write a table [sweep], with lines such as z = [0, 0.5, 1]",
                    ));
                }
                (key, _) => template.find_slots(key.into(), key, value, false),
            }
        }
        template.slots.sort_by_key(|slot| slot.span.start);
        for (name, _) in &template.axes {
            let uses = |slot: &Slot| {
                slot.sees(name)
                    && Formula::substitute(&slot.formula, |word| (word == name).then_some(0.0))
                        != slot.formula
            };
            require!(
                template.slots.iter().any(uses),
                format!("sweep.{name}"),
                "no formula has `{name}`; write it in quotes where it belongs, as in std = \"{name}\""
            );
        }
        Ok(template)
    }

    fn find_slots(&mut self, path: String, key: &str, value: &toml::Spanned<DeValue>, in_list: bool) {
        match value.get_ref() {
            DeValue::Table(table) => table.iter().for_each(|(key, value)| {
                self.find_slots(format!("{path}.{key}", key = key.get_ref()), key.get_ref(), value, false)
            }),
            DeValue::Array(list) => (1..)
                .zip(list)
                .for_each(|(number, value)| self.find_slots(format!("{path}.{number}"), key, value, true)),
            DeValue::String(formula) if FORMULAS.contains(&key) || NUMBERS.contains(&key) => {
                let is_number = in_list || NUMBERS.contains(&key);
                self.slots.push(Slot {
                    key: path,
                    span: value.span(),
                    formula: formula.to_string(),
                    is_number,
                });
            }
            _ => {}
        }
    }

    /// The file's text with a value for each swept name.
    pub fn filled(&self, values: &[f64]) -> Result<String> {
        let (mut text, mut done) = (String::new(), 0);
        for slot in &self.slots {
            let value = |word: &str| {
                Some(values[self.axes.iter().position(|(name, _)| name == word && slot.sees(name))?])
            };
            let formula = Formula::substitute(&slot.formula, value);
            text += &self.text[done..slot.span.start];
            done = slot.span.end;
            match slot.is_number {
                true => text += &spelt(number(&slot.key, &formula)?),
                false if formula == slot.formula => done = slot.span.start,
                false => text += &toml::Value::from(formula).to_string(),
            }
        }
        Ok(text + &self.text[done..])
    }
}

fn axis(name: &str, values: &DeValue) -> Result<(String, Vec<f64>)> {
    let key = format!("sweep.{name}");
    require!(
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_'),
        "sweep",
        "`{name}` is no name for a formula; use letters, digits and _"
    );
    require!(
        !TAKEN.contains(&name) && !Formula::is_reserved(name),
        key,
        "`{name}` has a meaning already, in formulas or in the tables; choose another name"
    );
    let refusal = || Error::setting(&key, "give a list of numbers, such as [0, 0.5, 1]");
    let value = |value: &toml::Spanned<DeValue>| match value.get_ref() {
        DeValue::String(formula) => number(&key, formula),
        DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix())
            .map(|whole| whole as f64)
            .map_err(|_| refusal()),
        DeValue::Float(real) => real.as_str().parse().map_err(|_| refusal()),
        _ => Err(refusal()),
    };
    Ok((name.into(), values.as_array().ok_or_else(refusal)?.iter().map(value).collect::<Result<_>>()?))
}

/// The value of a formula without variables, less the rounding that would keep 0.1 * 30 from being whole.
fn number(key: &str, formula: &str) -> Result<f64> {
    let value =
        Formula::parse(formula, &[]).map_err(|error| Error::setting(key, error))?.evaluate(&[0.0], 0.0)[0];
    require!(value.is_finite(), key, "`{formula}` is {value}; make it a finite number");
    Ok(if (value / value.round() - 1.0).abs() < 1e-14 { value.round() } else { value })
}

/// A whole number is written as one, since some keys take no other.
fn spelt(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e18 { format!("{value:.0}") } else { format!("{value:e}") }
}
