//! Lessons that need no interpretation, in the person's own words and real commands.
//!
//! Each round gives sightings, which are stored under a signature; a signature with enough of them
//! becomes a finding. It is tuned for precision: a wrong rule costs more than a missed one.

mod fixes;
mod instructions;
mod sequences;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::fixes::error_key;
use crate::artifact::lesson::{Finding, Place, Quote, Speaker};
use crate::conversation::attempt::Attempt;
use crate::conversation::cues::{Retraction, names_rules_file, retraction};
use crate::conversation::round::{Action, Round};
use crate::conversation::speech::{is_chinese, sentences};
use crate::text::terms::Terms;
use crate::text::{fingerprint, pattern};

/// People take an instruction back by naming only a word or two of it.
const RETRACTED_SHARE: f32 = 0.4;

/// What was seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Seen {
    /// An instruction that says that it lasts. One sighting is enough.
    Lasting {
        /// The person's words.
        text: String,
    },
    /// An instruction that counts once it is typed again in another session.
    Instruction {
        /// The person's words.
        text: String,
        /// Its position in the message.
        position: usize,
        /// A hash of the whole message, if it counts only when added to different messages.
        rider_of: Option<String>,
    },
    /// A failed command, with what made it work if something did.
    Failure(fixes::Failure),
    /// Commands that worked one after the other.
    Sequence(sequences::Sequence),
}

/// Why an instruction is held back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// A program may have written it.
    Speaker,
    /// It leans on the conversation around it.
    Context,
}

/// Something seen in one round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// Equal for sightings of the same thing.
    pub signature: String,
    /// Where.
    pub place: Place,
    /// What.
    pub seen: Seen,
    /// Whether the person took it back, or the session already put it in a rules file.
    pub void: bool,
    /// Why its words alone make no pending rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
}

impl Sighting {
    fn new(key: &[&str], place: &Place, seen: Seen) -> Self {
        Self { signature: fingerprint(key), place: place.clone(), seen, void: false, doubt: None }
    }

    /// The person's words, if it is an instruction.
    pub fn words(&self) -> Option<&str> {
        match &self.seen {
            Seen::Lasting { text } | Seen::Instruction { text, .. } => Some(text),
            Seen::Failure(_) | Seen::Sequence(_) => None,
        }
    }

    /// Whether it can become a finding without a second sighting.
    pub fn stands_alone(&self) -> bool {
        matches!(self.seen, Seen::Lasting { .. })
    }

    /// What shows that a mistake was made: the instruction, or the error.
    pub fn complaint(&self) -> Option<Quote> {
        match &self.seen {
            Seen::Failure(failure) => Some(self.quote(Speaker::Tool, &failure.error)),
            _ if self.doubt == Some(Doubt::Speaker) => {
                Some(self.quote(Speaker::Unknown, self.words()?))
            }
            _ => Some(self.quote(Speaker::User, self.words()?)),
        }
    }

    fn quote(&self, speaker: Speaker, text: &str) -> Quote {
        Quote { place: self.place.clone(), speaker, text: text.to_owned() }
    }
}

/// Collects the sightings of one session, in which later rounds can void earlier ones.
#[derive(Debug, Default)]
pub struct Observer {
    sightings: Vec<Sighting>,
    /// Where the instructions are among them.
    instructions: Vec<usize>,
    /// Where the previous round's sightings start.
    previous_round: usize,
}

impl Observer {
    /// Looks at the next round.
    pub fn round(&mut self, round: &Round, attempts: &[Attempt], place: &Place) {
        let edits_rules = round
            .tools
            .iter()
            .any(|call| call.action == Action::Edit && names_rules_file(&call.subject));
        let asks = pattern!(r"(?i)\b(?:add|note|put|record|save|update|write)\b|[加写寫记記]|更新");
        let said: Vec<&str> = round.worded().flat_map(|message| sentences(&message.text)).collect();
        let asks_for_rules = said.iter().any(|text| names_rules_file(text) && asks.is_match(text));
        let retractions: Vec<(usize, Retraction)> = said
            .iter()
            .enumerate()
            .filter_map(|(at, text)| Some((at, retraction(text)?)))
            .collect();
        if edits_rules || !retractions.is_empty() {
            for &index in &self.instructions {
                let sighting = &mut self.sightings[index];
                let terms = Terms::of(sighting.words().unwrap_or_default());
                let just_said = index >= self.previous_round;
                sighting.void |= (just_said && edits_rules && asks_for_rules)
                    || retractions.iter().any(|(_, Retraction { last, subject })| {
                        (*last && just_said) || terms.covered_by(subject) >= RETRACTED_SHARE
                    });
            }
        }
        self.previous_round = self.sightings.len();
        let afterthought = retractions.iter().rfind(|(_, taken)| taken.last).map(|(at, _)| *at);
        for mut sighting in instructions::sight(round, place) {
            let withdrawn = afterthought.zip(sighting.words()).is_some_and(|(at, words)| {
                said[..at].iter().any(|text| text.contains(words) || words.contains(text))
            });
            sighting.void = edits_rules || asks_for_rules || withdrawn;
            self.instructions.push(self.sightings.len());
            self.sightings.push(sighting);
        }
        let chinese = round.worded().any(|message| is_chinese(&message.text));
        self.sightings.extend(fixes::sight(attempts, place, chinese));
        self.sightings.extend(sequences::sight(attempts, place, chinese));
    }

    /// All that was seen.
    pub fn finish(self) -> Vec<Sighting> {
        self.sightings
    }
}

fn sessions<'a>(sightings: impl IntoIterator<Item = &'a Sighting>) -> usize {
    sightings.into_iter().map(|s| (s.place.host, &s.place.session)).collect::<BTreeSet<_>>().len()
}

/// The findings in groups of sightings; each group has one signature and is in order of time.
pub fn findings(groups: &[Vec<Sighting>]) -> Vec<Finding> {
    let live: Vec<Vec<&Sighting>> = groups
        .iter()
        .map(|group| {
            // What was taken back or written down counts again only when it is said again.
            let start = group.iter().rposition(|sighting| sighting.void).map_or(0, |last| last + 1);
            group[start..].iter().collect()
        })
        .filter(|group: &Vec<_>| !group.is_empty())
        .collect();
    [instructions::findings(&live), fixes::findings(&live), sequences::findings(&live)].concat()
}
