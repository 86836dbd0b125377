//! Argument types that are checked as they are parsed, so a name is never a path or an option.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::text;

/// The CLI's limit, which leaves room for the date that archiving puts in front.
const MAX_NAME_BYTES: usize = 200;

macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $check:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        #[schemars(description = "")]
        pub(crate) struct $name(String);

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(value: String) -> Result<Self> {
                $check(value).map(Self)
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    };
}

checked_string!(
    /// The name of one file or folder.
    Name,
    |name: String| if is_plain(&name) { Ok(name) } else { Err(not_a_name(&name)) }
);

checked_string!(
    /// Names joined by `/`, as in the spec `identity/login`.
    NestedName,
    |name: String| if name.split('/').all(is_plain) { Ok(name) } else { Err(not_a_name(&name)) }
);

checked_string!(
    /// Text that is not blank, folded onto one line.
    Line,
    |line: String| not_blank(text::one_line(&line))
);

checked_string!(
    /// Text that is not blank, with LF line ends.
    Prose,
    |prose: String| not_blank(text::normalized(prose.trim()))
);

/// Applies the CLI's rule for new names. Existing folders may be named more freely.
pub(crate) fn require_kebab_case(name: &str) -> Result<()> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    if name.split(['-', '/']).all(is_word) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "Cannot create {name:?}. Use lowercase letters, digits and single hyphens, as in add-export."
    )))
}

fn is_plain(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.trim() == name
        && !name.starts_with(['-', '.'])
        && !name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c))
}

fn not_a_name(name: &str) -> Error {
    let name = text::clipped(name, 80);
    Error::Invalid(format!("{name:?} must be a name such as add-export, not a path or an option"))
}

fn not_blank(text: String) -> Result<String> {
    if text.is_empty() { Err(Error::Invalid("must not be blank".into())) } else { Ok(text) }
}
