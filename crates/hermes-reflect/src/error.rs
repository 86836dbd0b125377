//! The one error that the engine returns.

/// A failure. [`code`](Error::code) tells kinds apart, and [`hint`](Error::hint) says what to do.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Staging(hermes_staging::Error),
    #[error("{message}")]
    Engine { code: &'static str, message: String, hint: &'static str },
}

impl Error {
    pub(crate) fn new(code: &'static str, message: String, hint: &'static str) -> Self {
        Self(Cause::Engine { code, message, hint })
    }

    pub(crate) fn usage(message: impl Into<String>, hint: &'static str) -> Self {
        Self::new("usage", message.into(), hint)
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(
            "cancelled",
            "interrupted".to_owned(),
            "What was finished is kept; run it again for the rest.",
        )
    }

    /// One of `usage`, `config`, `model`, `cancelled`, `io`, `damaged`, `newer_format`, `not_found`,
    /// `wrong_status`, `unfit_text`, `stale`, `file_conflict` and `no_target`. More may be added.
    pub fn code(&self) -> &'static str {
        match &self.0 {
            Cause::Staging(error) => error.code(),
            Cause::Engine { code, .. } => code,
        }
    }

    /// What to do next, for a person.
    pub fn hint(&self) -> &'static str {
        match &self.0 {
            Cause::Staging(error) => error.hint(),
            Cause::Engine { hint, .. } => hint,
        }
    }
}

#[doc(hidden)]
impl From<hermes_staging::Error> for Error {
    fn from(error: hermes_staging::Error) -> Self {
        Self(Cause::Staging(error))
    }
}
