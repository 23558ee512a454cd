//! Named arrays and words: the form in which the parts of a model hand themselves to a file, and come back from it.

use ndarray::{Array, Array1, Array2, ArrayD, ArrayRef, Dimension, arr0};
use std::collections::BTreeMap;

/// A failure is a plain message, to which the caller adds the file.
pub(crate) type Loaded<T> = Result<T, String>;

/// Lower bounds on stored numbers.
pub(crate) const ANY: f64 = f64::MIN;
pub(crate) const POSITIVE: f64 = f64::MIN_POSITIVE;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Entry {
    Numbers(ArrayD<f64>),
    Text(String),
}

/// Entries under names such as `members/0/weight`.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Store(pub BTreeMap<String, Entry>);

impl Store {
    pub fn array<D: Dimension>(mut self, name: &str, array: &ArrayRef<f64, D>) -> Self {
        self.0.insert(name.into(), Entry::Numbers(array.to_owned().into_dyn()));
        self
    }

    pub fn number(self, name: &str, value: f64) -> Self {
        self.array(name, &arr0(value))
    }

    pub fn indices(self, name: &str, indices: &[usize]) -> Self {
        self.array(name, &indices.iter().map(|&index| index as f64).collect::<Array1<f64>>())
    }

    pub fn text(mut self, name: &str, text: &str) -> Self {
        self.0.insert(name.into(), Entry::Text(text.into()));
        self
    }

    /// Texts as one, a line each, if there are any.
    pub fn lines(self, name: &str, texts: Option<&[String]>) -> Self {
        let Some(texts) = texts else { return self };
        self.text(name, &Vec::from_iter(texts.iter().map(|text| text.replace('\n', " "))).join("\n"))
    }

    /// Adds the entries of `part` under `name/`.
    pub fn part(mut self, name: &str, part: Self) -> Self {
        self.0.extend(part.0.into_iter().map(|(inner, entry)| (format!("{name}/{inner}"), entry)));
        self
    }

    /// Adds parts under `name/0/`, `name/1/` and so on, and their number as `name/count`.
    pub fn list(self, name: &str, parts: impl ExactSizeIterator<Item = Self>) -> Self {
        let list = Self::default().number("count", parts.len() as f64);
        self.part(name, parts.enumerate().fold(list, |list, (at, part)| list.part(&at.to_string(), part)))
    }

    /// The entries whose names start with `prefix`, without it.
    pub fn renamed(&self, prefix: &str) -> Self {
        let own = |(name, entry): (&String, &Entry)| Some((name.strip_prefix(prefix)?.into(), entry.clone()));
        Self(self.0.iter().filter_map(own).collect())
    }

    /// Of the equal arrays whose names end so, all but the first become its name. A reader follows such a link.
    pub fn linked(mut self, ending: &str) -> Self {
        let names = Vec::from_iter(self.0.keys().filter(|name| name.ends_with(ending)).cloned());
        for (at, name) in names.iter().enumerate() {
            if let Some(first) = names[..at].iter().find(|earlier| self.0[*earlier] == self.0[name]) {
                self.0.insert(name.clone(), Entry::Text(first.clone()));
            }
        }
        self
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { store: self, prefix: String::new() }
    }
}

/// Reads the entries under a prefix, and checks each one's shape and sign, so that what loads cannot fail later.
pub(crate) struct Reader<'a> {
    store: &'a Store,
    prefix: String,
}

impl<'a> Reader<'a> {
    pub fn under(&self, prefix: &str) -> Self {
        Self { store: self.store, prefix: format!("{}{prefix}", self.prefix) }
    }

    pub fn part(&self, name: &str) -> Self {
        self.under(&format!("{name}/"))
    }

    pub fn list<T>(&self, name: &str, load: impl Fn(&Self) -> Loaded<T>) -> Loaded<Vec<T>> {
        let list = self.part(name);
        (0..list.number("count", 0.0)? as usize).map(|at| load(&list.part(&at.to_string()))).collect()
    }

    /// The message for an entry that cannot be used.
    pub fn damaged(&self, name: &str) -> String {
        format!(
            "the array `{}{name}` is damaged: it is missing, or has the wrong shape or impossible values",
            self.prefix
        )
    }

    fn entry(&self, name: &str) -> Option<&'a Entry> {
        self.store.0.get(&format!("{}{name}", self.prefix))
    }

    /// `shape` has `None` for a free length. No value may be below `least`.
    fn array<D: Dimension>(&self, name: &str, shape: &[Option<usize>], least: f64) -> Loaded<Array<f64, D>> {
        let entry = match self.entry(name) {
            Some(Entry::Text(link)) => self.store.0.get(link),
            own => own,
        };
        let Some(Entry::Numbers(array)) = entry else { return Err(self.damaged(name)) };
        let fits = array.shape().iter().zip(shape).all(|(found, wanted)| wanted.is_none_or(|n| n == *found));
        let valid = fits && array.iter().all(|value| (least..=f64::MAX).contains(value));
        let array = array.as_standard_layout().into_owned().into_dimensionality().ok();
        array.filter(|_| valid).ok_or_else(|| self.damaged(name))
    }

    pub fn number(&self, name: &str, least: f64) -> Loaded<f64> {
        self.array::<ndarray::Ix0>(name, &[], least).map(Array::into_scalar)
    }

    pub fn vector(&self, name: &str, length: impl Into<Option<usize>>, least: f64) -> Loaded<Array1<f64>> {
        self.array(name, &[length.into()], least)
    }

    pub fn matrix(
        &self,
        name: &str,
        rows: impl Into<Option<usize>>,
        columns: impl Into<Option<usize>>,
        least: f64,
    ) -> Loaded<Array2<f64>> {
        self.array(name, &[rows.into(), columns.into()], least)
    }

    /// Whole numbers below `end`.
    pub fn indices(&self, name: &str, end: usize) -> Loaded<Vec<usize>> {
        let index = |&value: &f64| (value.fract() == 0.0 && value < end as f64).then_some(value as usize);
        self.vector(name, None, 0.0)?
            .iter()
            .map(index)
            .collect::<Option<_>>()
            .ok_or_else(|| self.damaged(name))
    }

    /// `count` lines of text, if the entry is there.
    pub fn lines(&self, name: &str, count: usize) -> Loaded<Option<Vec<String>>> {
        match self.entry(name) {
            None => Ok(None),
            Some(Entry::Text(text)) if text.split('\n').count() == count => {
                Ok(Some(text.split('\n').map(String::from).collect()))
            }
            _ => Err(self.damaged(name)),
        }
    }

    /// One line of text, which must be there.
    pub fn line(&self, name: &str) -> Loaded<String> {
        self.lines(name, 1)?.map(|line| line.concat()).ok_or_else(|| self.damaged(name))
    }

    /// The one of `choices` that the entry names.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[T], word: fn(T) -> &'static str) -> Loaded<T> {
        let Some(Entry::Text(text)) = self.entry(name) else { return Err(self.damaged(name)) };
        let known = choices.iter().copied().find(|&choice| word(choice) == text);
        known.ok_or_else(|| format!("this oplearn knows no {name} `{text}`; upgrade oplearn"))
    }
}
