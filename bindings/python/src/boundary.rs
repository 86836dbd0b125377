//! What must not cross between Python and Rust as it is: a panic, and half a surrogate pair.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde::de::DeserializeOwned;

/// pyo3 would raise a panic as a `BaseException`, which ends Hermes Agent.
pub(crate) fn guarded<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let reason = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        PyRuntimeError::new_err(format!("hermes-reflect hit a bug: {reason}"))
    })
}

/// Python's strings can hold half a surrogate pair, which becomes a replacement character.
pub(crate) fn parse<T: DeserializeOwned>(text: &Bound<'_, PyString>) -> PyResult<T> {
    serde_json::from_str(&text.to_string_lossy())
        .map_err(|error| PyValueError::new_err(error.to_string()))
}
