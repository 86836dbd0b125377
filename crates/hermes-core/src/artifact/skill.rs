//! `SKILL.md`, as the Agent Skills specification and the four hosts accept it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::text::{headline, one_line};

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;
const OPTIONAL_KEYS: &[&str] = &["license", "compatibility", "metadata", "allowed-tools"];

/// A skill's parts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Skill {
    /// Equal to its folder's name.
    pub name: String,
    /// When to load it.
    pub description: String,
    /// The Markdown after the front matter.
    pub body: String,
}

/// Why a `SKILL.md` would not load everywhere.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SkillError {
    /// There is no front matter.
    #[error("it must start with front matter between two `---` lines")]
    NoFrontMatter,
    /// The front matter does not parse.
    #[error(
        "its front matter needs `name` and `description` as valid YAML; quote a value that has a colon ({0})"
    )]
    Yaml(String),
    /// The name breaks the specification.
    #[error("its name must be 1 to {MAX_NAME} lower-case letters, digits and single hyphens")]
    Name,
    /// The description breaks the specification.
    #[error("its description must be 1 to {MAX_DESCRIPTION} characters, without `---`, `<` or `>`")]
    Description,
    /// A key is not in the specification.
    #[error("its front matter has the key `{0}`, which not every agent accepts")]
    UnknownKey(String),
    /// There are no instructions.
    #[error("it has no text after the front matter")]
    Empty,
}

#[derive(Deserialize)]
struct FrontMatter {
    name: String,
    description: String,
}

/// A name that is safe as a folder's, from any text; empty if the text has no ASCII word.
pub fn slug(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let mut slug = String::new();
    for word in
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(6)
    {
        if slug.len() + word.len() < 48 {
            slug.push_str(if slug.is_empty() { "" } else { "-" });
            slug.push_str(word);
        }
    }
    // Windows reserves `con`, `nul`, `com1` and the like.
    if crate::text::pattern!(r"^(?:con|prn|aux|nul|com\d|lpt\d)$").is_match(&slug) {
        slug.push_str("-notes");
    }
    slug
}

fn split(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("---")?.trim_start_matches([' ', '\r']).strip_prefix('\n')?;
    let (front, after) = rest.split_once("\n---")?;
    Some((front, after.trim()))
}

/// The front matter of a Markdown file.
pub(crate) fn front_matter(text: &str) -> Option<&str> {
    split(text).map(|(front, _)| front)
}

impl Skill {
    /// The text of the file.
    pub fn render(&self) -> String {
        let description = one_line(&self.description).replace(['<', '>'], "").replace("---", "—");
        // A JSON string is a valid quoted YAML scalar.
        let description = serde_json::Value::from(headline(&description, MAX_DESCRIPTION));
        // Unquoted, a name such as `404` or `no` would not be a string.
        let plain =
            self.name.contains('-') && self.name.starts_with(|c: char| c.is_ascii_alphabetic());
        let name = if plain { self.name.clone() } else { format!("\"{}\"", self.name) };
        format!("---\nname: {name}\ndescription: {description}\n---\n\n{}\n", self.body.trim())
    }

    /// Reads a skill that is to be installed, strictly.
    pub fn parse(text: &str) -> Result<Self, SkillError> {
        let (front, body) = split(text).ok_or(SkillError::NoFrontMatter)?;
        let invalid = |error: serde_saphyr::Error| {
            SkillError::Yaml(error.to_string().lines().next().unwrap_or_default().to_owned())
        };
        let keys: BTreeMap<String, IgnoredAny> = serde_saphyr::from_str(front).map_err(invalid)?;
        let FrontMatter { name, description } = serde_saphyr::from_str(front).map_err(invalid)?;
        let known =
            |key: &str| matches!(key, "name" | "description") || OPTIONAL_KEYS.contains(&key);
        if let Some(key) = keys.into_keys().find(|key| !known(key)) {
            return Err(SkillError::UnknownKey(key));
        }
        let word = |word: &str| {
            !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
        };
        if name.len() > MAX_NAME || !name.split('-').all(word) {
            return Err(SkillError::Name);
        }
        let length = description.trim().chars().count();
        if !(1..=MAX_DESCRIPTION).contains(&length)
            || description.contains(['<', '>'])
            || description.contains("---")
        {
            return Err(SkillError::Description);
        }
        if body.is_empty() {
            return Err(SkillError::Empty);
        }
        Ok(Self { name, description, body: body.to_owned() })
    }

    /// Reads someone else's skill as leniently as the hosts do. `folder` names one with no name.
    pub fn read(text: &str, folder: &str) -> Self {
        let (front, body) = split(text).unwrap_or(("", text));
        let line = |key: &str| {
            front
                .lines()
                .find_map(|line| line.strip_prefix(key))
                .map(|value| value.trim().trim_matches(['"', '\'']))
        };
        let FrontMatter { name, description } =
            serde_saphyr::from_str(front).unwrap_or_else(|_| FrontMatter {
                name: line("name:").unwrap_or(folder).to_owned(),
                description: line("description:").unwrap_or_default().to_owned(),
            });
        Self { name, description, body: body.to_owned() }
    }
}

/// The text with a lesson's id as a comment in its front matter, which no agent sends to a model.
pub fn with_id(text: &str, id: &str) -> String {
    let text = without_id(text).0;
    match text.split_once("\n---") {
        Some((front, rest)) => format!("{front}\n# hermes-reflect: {id}\n---{rest}"),
        None => text,
    }
}

/// The text without that comment, and the id.
pub fn without_id(text: &str) -> (String, Option<String>) {
    let comment = crate::text::pattern!(r"\n# hermes-reflect: ([0-9a-f]{8})");
    match front_matter(text).filter(|front| comment.is_match(front)).and(comment.captures(text)) {
        Some(found) => (text.replacen(&found[0], "", 1), Some(found[1].to_owned())),
        None => (text.to_owned(), None),
    }
}

/// Whether OpenSpec generated the skill. Such text is upstream's, and is never edited.
pub fn is_upstream(text: &str) -> bool {
    front_matter(text).is_some_and(|front| front.contains("generatedBy:"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_never_leave_their_folder() {
        assert_eq!(slug("../../Etc/passwd"), "etc-passwd");
        assert_eq!(slug("数据库"), "");
        assert_eq!(slug("NUL"), "nul-notes");
    }

    #[test]
    fn an_id_leaves_the_skill_as_it_is() {
        let text = "---\nname: db\ndescription: Migrate\n---\nBody\n---\nMore";
        let marked = with_id(text, "0123abcd");
        assert_eq!(Skill::parse(&marked), Skill::parse(text));
        assert_eq!(without_id(&marked), (text.into(), Some("0123abcd".into())));
    }

    #[test]
    fn other_peoples_skills_are_read_despite_bad_yaml() {
        let text = "---\nname: db\ndescription: Use when: tests fail\n---\nBody";
        assert!(matches!(Skill::parse(text), Err(SkillError::Yaml(_))));
        assert_eq!(Skill::read(text, "x").description, "Use when: tests fail");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn what_is_rendered_is_valid(name in "[a-z0-9]{1,9}", description in "x[ -~中]{0,80}") {
            let text = Skill { name: name.clone(), description, body: "Do it.".into() }.render();
            prop_assert_eq!(Skill::parse(&text).map(|skill| skill.name), Ok(name));
        }
    }
}
