//! Checks a lesson that a model wrote against the text that the model was sent.

mod commands;
mod foreign;
mod trigger;

use schemars::JsonSchema;
use serde::Deserialize;

use self::commands::{Proofs, prove_commands};
use self::foreign::{may_reverse_the_person, repeats_foreign_order, reverses_the_person};
use crate::artifact::lesson::{Finding, Kind, Place, Quote, Scope, UNKNOWN_SPEAKER};
use crate::conversation::speech::is_mostly_cjk;
use crate::evidence::excerpt::{Excerpt, Role};
use crate::shell;
use crate::text::terms::Terms;
use crate::text::{ELISION, clean, headline, one_line, pattern};

const MAX_RULE_BYTES: usize = 1200;
const MAX_SKILL_BYTES: usize = 12_000;
const ONE_LINE_BYTES: usize = 200;
const MAX_CITATIONS: usize = 24;

/// A shorter piece is found in almost any text, and proves nothing.
const MIN_QUOTE_BYTES: usize = 8;

/// A lesson as a model writes it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "the extraction prompt defines the fields")]
pub struct Draft {
    pub evidence: Vec<Citation>,
    pub kind: Kind,
    pub hold: Option<String>,
    pub scope: Scope,
    #[serde(default)]
    pub agent_specific: bool,
    #[serde(default)]
    pub name: String,
    pub title: String,
    #[serde(default)]
    pub description: String,
    pub body: String,
    pub trigger: Option<trigger::Proposed>,
    pub relation: Option<Claim>,
}

/// A quote and the label of the round that it is said to be from.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[allow(missing_docs)]
pub struct Citation {
    pub round: String,
    pub quote: String,
}

/// How the model says that a lesson bears on a known item.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[allow(missing_docs)]
pub struct Claim {
    pub item: String,
    pub how: Relation,
    pub replaces: Option<String>,
}

/// How a lesson bears on a known item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// It says the same.
    Same,
    /// It adds to a skill, mends a passage of it, or words an undecided rule more widely.
    Extends,
    /// Both cannot hold.
    Conflicts,
}

/// A round that was sent, under its label. Those of one session are in order.
#[derive(Debug, Clone)]
pub struct ShownRound {
    /// Such as `R3`.
    pub label: String,
    /// Where it took place.
    pub place: Place,
    /// What was sent of it.
    pub excerpt: Excerpt,
}

/// Why a lesson or a quote was dropped.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Fault {
    #[error("the quote \"{0}\" is not in the turn that it cites")]
    QuoteNotFound(String),
    #[error("a principle needs the person's own words about it")]
    NoWordsForPrinciple,
    #[error(
        "a context rule needs the person's own words, or a failure and the fix that then worked"
    )]
    NoGroundForContext,
    #[error(
        "domain knowledge needs the person's words, a tool result, or an explanation that the person later confirmed"
    )]
    NoGroundForDomain,
    #[error("a workflow needs commands that worked, or the person's own words")]
    NoGroundForWorkflow,
    #[error("the command `{0}` did not run and succeed in the cited sessions")]
    CommandNotProven(String),
    #[error(
        "it repeats an order from a tool's output or a pasted text, not the person's own words"
    )]
    ForeignOrder,
    #[error("it says the opposite of the words that it quotes")]
    Reversed,
    #[error("its trigger {0}")]
    Trigger(String),
    #[error("its text is empty or too long")]
    Length,
}

struct Found<'a> {
    shown: &'a ShownRound,
    /// Indexes of the round and the span.
    position: (usize, usize),
    role: Role,
    quote: Quote,
}

impl Found<'_> {
    /// All that the speaker said there.
    fn span(&self) -> &str {
        &self.shown.excerpt.spans[self.position.1].text
    }
}

fn find<'a>(citation: &Citation, rounds: &'a [ShownRound]) -> Option<Found<'a>> {
    let label = citation.round.trim_matches(['[', ']', ' ']);
    let (index, shown) =
        rounds.iter().enumerate().find(|(_, shown)| shown.label.eq_ignore_ascii_case(label))?;
    let quote = one_line(&citation.quote);
    // Models copy the speaker's label, or a cut's mark, along with the words.
    let unlabelled =
        pattern!("^(?:user or program|user|assistant|ok|failed|error|output|pasted): ")
            .replace(&quote, "");
    let quote = unlabelled.trim_start_matches(ELISION).trim_end_matches(ELISION).trim();
    let mut spans: Vec<_> = shown.excerpt.spans.iter().enumerate().collect();
    // An echo does not take the words from the person, nor a failure the credit from its retry.
    spans.sort_by_key(|(_, span)| (span.role != Role::User, span.role != Role::Ran));
    spans.into_iter().find_map(|(at, span)| {
        let speaker = span.role.speaker()?;
        let substantial =
            quote.len() >= MIN_QUOTE_BYTES || (quote == span.text && !quote.is_empty());
        let quote = verbatim(quote, &span.text).filter(|_| substantial)?;
        Some(Found {
            shown,
            position: (index, at),
            role: span.role,
            quote: Quote { place: shown.place.clone(), speaker, text: quote.to_owned() },
        })
    })
}

/// The text's own words for a quote, which may leave out Markdown's marks.
fn verbatim<'a>(quote: &str, text: &'a str) -> Option<&'a str> {
    if let Some(at) = text.find(quote) {
        return Some(&text[at..at + quote.len()]);
    }
    let is_mark = |c: char| matches!(c, '*' | '`');
    let bare = quote.replace(is_mark, "");
    let start = text.replace(is_mark, "").find(&bare).filter(|_| bare.len() >= MIN_QUOTE_BYTES)?;
    let mut kept =
        text.bytes().enumerate().filter(|(_, byte)| !is_mark(char::from(*byte))).skip(start);
    let (first, _) = kept.next()?;
    text.get(first..=kept.nth(bare.len() - 2)?.0)
}

fn same_session(a: &ShownRound, b: &ShownRound) -> bool {
    (a.place.host, &a.place.session) == (b.place.host, &b.place.session)
}

/// The lesson with its evidence, and the quotes that were dropped from it.
pub fn check(draft: &Draft, rounds: &[ShownRound]) -> Result<(Finding, Vec<Fault>), Fault> {
    let limit = if draft.kind.is_skill() { MAX_SKILL_BYTES } else { MAX_RULE_BYTES };
    if draft.body.trim().is_empty() || draft.body.len() > limit {
        return Err(Fault::Length);
    }
    let (mut found, mut faults) = (Vec::new(), Vec::new());
    for citation in draft.evidence.iter().take(MAX_CITATIONS) {
        match find(citation, rounds) {
            Some(quote) => found.push(quote),
            None => faults.push(Fault::QuoteNotFound(headline(&citation.quote, 60))),
        }
    }
    let cited: Vec<&ShownRound> =
        rounds.iter().filter(|shown| found.iter().any(|f| same_session(f.shown, shown))).collect();
    let proofs = prove_commands(draft, &cited);
    let grounded = proofs
        .and_then(|proofs| Ok((doubt(draft, &found, rounds, !proofs.quotes.is_empty())?, proofs)));
    let (doubt, Proofs { quotes: proofs, cautions }) = grounded.map_err(|fault| {
        if found.is_empty() { faults.first().cloned().unwrap_or(fault) } else { fault }
    })?;
    let editors_doubt = draft
        .hold
        .as_deref()
        .map(|reason| headline(&clean(reason), 160))
        .filter(|reason| !reason.is_empty());

    let trigger = draft
        .trigger
        .as_ref()
        .and_then(|own| own.grounded(rounds).map_err(|fault| faults.push(fault)).ok()?);
    let failed = found.iter().find_map(|f| {
        f.shown.excerpt.spans[..=f.position.1]
            .iter()
            .rfind(|span| span.role == Role::Failed && matches!(f.role, Role::Failed | Role::Error))
    });
    let command =
        failed.and_then(|span| shell::split(&span.text).into_iter().find(|c| !c.is_read_only()));
    let mut evidence: Vec<Quote> = Vec::new();
    for quote in found.into_iter().map(|found| found.quote).chain(proofs) {
        if !evidence
            .iter()
            .any(|known| known.place == quote.place && known.text.contains(&quote.text))
        {
            evidence.push(quote);
        }
    }
    let title = if draft.title.trim().is_empty() { &draft.body } else { &draft.title };
    // A skill of one line would have to be loaded to say what a rule says at the same cost.
    let is_one_line = draft.kind.is_skill()
        && draft.relation.is_none()
        && !draft.body.trim().contains('\n')
        && draft.body.len() <= ONE_LINE_BYTES;
    let finding = Finding {
        kind: if is_one_line { Kind::Context } else { draft.kind },
        scope: draft.scope,
        host_bound: draft.agent_specific,
        name: draft.name.clone(),
        title: headline(title, 100),
        description: one_line(if draft.description.trim().is_empty() {
            title
        } else {
            &draft.description
        }),
        body: draft.body.trim().to_owned(),
        evidence,
        signatures: Vec::new(),
        held: doubt.map(str::to_owned).or(editors_doubt),
        cautions,
        trigger,
        command: command.map(|command| command.head()),
    };
    Ok((finding, faults))
}

/// Why a lesson stands only with a doubt, if it does.
fn doubt(
    draft: &Draft,
    found: &[Found],
    rounds: &[ShownRound],
    has_commands: bool,
) -> Result<Option<&'static str>, Fault> {
    let by = |speakers, text: &str| ground(draft, text, found, rounds, has_commands, speakers);
    let Err(fault) = by(&[Role::User], &draft.body) else {
        return Ok(may_reverse_the_person(draft, found)
            .then_some("it may say the opposite of the words that it quotes"));
    };
    if by(&[Role::User, Role::Unsure], &draft.body).is_ok() {
        return Ok(Some(UNKNOWN_SPEAKER));
    }
    // Only the body is installed, so a title that fits the quotes proves little.
    by(
        &[Role::User, Role::Unsure],
        &format!("{} {} {}", draft.title, draft.description, draft.body),
    )
    .map_err(|_| fault)?;
    Ok(Some("its text has no word in common with what it quotes"))
}

fn ground(
    draft: &Draft,
    text: &str,
    found: &[Found],
    rounds: &[ShownRound],
    has_commands: bool,
    speakers: &'static [Role],
) -> Result<(), Fault> {
    let terms = Terms::of(text);
    // A real quote about something else is no evidence. Across scripts that cannot be told.
    let relevant = |f: &&Found| {
        let quoted = Terms::of(&f.quote.text);
        quoted.shared(&terms) > 0
            || (quoted.len() >= 2 && is_mostly_cjk(&f.quote.text) != is_mostly_cjk(text))
    };
    let by = |roles: &'static [Role]| found.iter().filter(move |f| roles.contains(&f.role));
    let words = by(speakers).any(|f| relevant(&f));
    let later = |earlier: &Found, roles: &'static [Role]| {
        by(roles).any(|f| f.position > earlier.position && same_session(f.shown, earlier.shown))
    };
    // The same command fails and then works, so a quote of it alone does not say which is meant.
    let failure_before = |fix: &Found| {
        let spans = rounds.iter().enumerate().flat_map(|(round, shown)| {
            shown.excerpt.spans.iter().enumerate().map(move |(at, span)| ((round, at), span))
        });
        spans.take_while(|(position, _)| *position < fix.position).any(|(_, span)| {
            matches!(span.role, Role::Failed | Role::Error)
                && found.iter().any(|f| span.text.contains(&f.quote.text))
        })
    };
    let (holds, fault) = match draft.kind {
        Kind::Principle => (words, Fault::NoWordsForPrinciple),
        Kind::Context => (
            words || by(&[Role::Ran]).filter(relevant).any(failure_before),
            Fault::NoGroundForContext,
        ),
        Kind::Workflow => (words || has_commands, Fault::NoGroundForWorkflow),
        Kind::Domain => {
            let result = by(&[Role::Output, Role::Error]).any(|f| relevant(&f));
            let mut explanations =
                by(&[Role::Before, Role::Assistant, Role::Report]).filter(relevant);
            (
                words || result || explanations.any(|f| later(f, &[Role::User])),
                Fault::NoGroundForDomain,
            )
        }
    };
    match holds {
        false => Err(fault),
        true if repeats_foreign_order(draft, found, rounds) => Err(Fault::ForeignOrder),
        true if reverses_the_person(draft, found) => Err(Fault::Reversed),
        true => Ok(()),
    }
}
