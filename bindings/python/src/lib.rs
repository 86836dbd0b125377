//! `hermes_reflect._native`: converts between Python and the bridge, and decides nothing.
//!
//! Values cross as JSON text. No Rust thread ever enters the interpreter: a [`job::Job`] hands its
//! [`request::Request`]s to the Python thread that waits for it. That thread holds the host's
//! context variables and receives Ctrl-C, and the interpreter can exit at any moment.

mod boundary;
mod job;
mod request;

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::boundary::guarded;

/// Runs `deep_think`. It is called far more often than anything else, so it needs no job.
#[pyfunction]
fn think(
    py: Python<'_>,
    arguments: &Bound<'_, PyString>,
    hermes_home: PathBuf,
    session: Option<&str>,
) -> PyResult<String> {
    let arguments = arguments.to_string_lossy();
    py.detach(|| guarded(|| hermes_app::hermes::think(&arguments, &hermes_home, session)))
}

/// Lets the tests see what a panic becomes. Release builds leave it out.
#[cfg(debug_assertions)]
#[pyfunction]
#[expect(clippy::panic)]
fn panicking_job() -> PyResult<job::Job> {
    job::Job::spawn(job::Offer::default(), |_| panic!("on purpose"))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<job::Job>()?;
    module.add_class::<request::Request>()?;
    module.add_function(wrap_pyfunction!(think, module)?)?;
    #[cfg(debug_assertions)]
    module.add_function(wrap_pyfunction!(panicking_job, module)?)?;
    Ok(())
}
