//! Finds a member of an enum by the name that a person typed.

use std::fmt;

/// A word that is not one of the allowed ones.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{given}` is not known here; use one of: {allowed}")]
pub struct UnknownName {
    given: String,
    allowed: String,
}

pub(crate) fn by_name<T: Copy + fmt::Display>(all: &[T], given: &str) -> Result<T, UnknownName> {
    all.iter().copied().find(|value| value.to_string() == given).ok_or_else(|| UnknownName {
        given: given.to_owned(),
        allowed: all.iter().map(T::to_string).collect::<Vec<_>>().join(", "),
    })
}
