//! The native module of the Python package. It turns arguments into the library's jobs, and their results into arrays
//! and text. `oplearn/_native.pyi` has its interface.

mod data;
mod errors;
mod fit;
mod models;
mod predict;
mod report;
mod running;
mod study;

#[global_allocator]
static ALLOCATOR: oplearn::report::Allocator = oplearn::report::Allocator;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        data::Source,
        fit::fit,
        models::Models,
        predict::{predict, predict_array},
        report::Report,
        study::Study,
    };

    #[pymodule_init]
    fn constants(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        module.add("LEVEL", oplearn::fit::Assessment::LEVEL)?;
        module.add("BAND", oplearn::report::jobs::predict::BAND.name())
    }

    #[pyfunction]
    fn main(py: Python, words: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| oplearn::report::main(words))
    }
}
