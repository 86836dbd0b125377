//! Some agents store a custom command as its expanded template, with no mark. A turn is
//! known for one by comparing it with the person's own command files.

use crate::conversation::round::Round;
use crate::conversation::speech::{Passage, Voice};
use crate::text::{one_line, pattern};

/// With less fixed text than this, a typed turn could match by chance.
const MIN_FIXED_BYTES: usize = 16;

/// A custom command's template.
#[derive(Debug, Clone)]
pub struct Template {
    /// The text around its placeholders, in order.
    fixed: Vec<String>,
    /// Whether it splices in a command's output, which cannot be told from the arguments.
    runs_commands: bool,
}

impl Template {
    /// The template of a command file or of a `command` entry.
    pub fn new(text: &str) -> Option<Self> {
        let body = crate::artifact::skill::Skill::read(text, "").body;
        // A turn comes without its marked blocks.
        let body = super::markup::unwrap(&body).words;
        let parts = pattern!(r"\$(?:[A-Z_]+|[0-9@]|\{[^}]*\})|!`[^`]*`").split(&body);
        let fixed: Vec<String> = parts.map(one_line).filter(|part| !part.is_empty()).collect();
        let is_telling = fixed.iter().map(String::len).sum::<usize>() >= MIN_FIXED_BYTES;
        is_telling.then(|| Self { fixed, runs_commands: body.contains("!`") })
    }

    /// If the round's turn is this template, marks it so and keeps the arguments as an aside.
    pub fn unmask(&self, round: &mut Round) -> bool {
        let Some(turn) = round.user.as_ref().filter(|turn| turn.may_be_typed()) else {
            return false;
        };
        let turn = one_line(&turn.text);
        let (mut rest, mut arguments) = (turn.as_str(), String::new());
        for part in &self.fixed {
            let Some((argument, after)) = rest.split_once(part.as_str()) else { return false };
            arguments.push_str(argument);
            rest = after;
        }
        let arguments = one_line(&(arguments + rest));
        if let Some(turn) = &mut round.user {
            let voice = std::mem::replace(&mut turn.voice, Voice::Host);
            let is_typed = !self.runs_commands && !arguments.is_empty();
            round.asides.extend(is_typed.then_some(Passage { voice, text: arguments }));
        }
        true
    }
}
