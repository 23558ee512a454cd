//! The library's errors as `ValueError`, with options spelt as keywords.

use oplearn::Error;
use oplearn::files::{Answer, Question};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub fn raised(error: Error) -> PyErr {
    PyValueError::new_err(match error {
        Error::Questions(questions) => Question::list(&questions, spelt),
        Error::Setting { key, problem } => {
            format!("{}: {problem}", key.trim_start_matches('-').replace([' ', '-'], "_"))
        }
        _ => error.to_string(),
    })
}

/// The other questions are about the text of files.
fn spelt(answer: Answer) -> Option<String> {
    let words = match answer {
        Answer::ByPosition => "pass arrays, as with .to_numpy()",
        Answer::Columns(_) => "transpose, so that the first axis counts them",
        Answer::ChannelAxis => "channel_axis=1",
        Answer::Long(_) => "long=True",
        Answer::Resample => "resample=True",
        Answer::DayFirst(true) => "convert them with pandas.to_datetime(..., dayfirst=True)",
        Answer::DayFirst(false) => "convert them with pandas.to_datetime(...)",
        _ => return None,
    };
    Some(words.into())
}

/// The `value` of a keyword, which must be of the `kind` that is described.
pub fn typed<'py, T: FromPyObjectOwned<'py>>(
    key: &str,
    value: &Bound<'py, PyAny>,
    kind: &str,
) -> PyResult<T> {
    value.extract().map_err(|_| raised(Error::setting(key, format!("{value:?} is not {kind}"))))
}

/// The one of `all` the choices whose `name` is a keyword's `value`.
pub fn named<T: Copy>(
    key: &str,
    value: &Bound<PyAny>,
    all: &[T],
    name: fn(T) -> &'static str,
) -> PyResult<T> {
    let given = value.extract::<String>().unwrap_or_default();
    all.iter().copied().find(|&choice| name(choice) == given).ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(|&choice| name(choice))).join("', '");
        raised(Error::setting(key, format!("{value:?} is none of '{names}'")))
    })
}
