//! A round as a model gets to see it: redacted, then shortened, each span with its speaker.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::artifact::lesson::Speaker;
use crate::conversation::attempt::{
    Attempt, Retry, attempts, clean_error_line, error_line, retries,
};
use crate::conversation::round::{Action, Outcome, Round};
use crate::conversation::speech::{Passage, Voice};
use crate::evidence::group::Signal;
use crate::shell;
use crate::text::{clean, head, head_and_tail, one_line, tail};

/// What a span is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The end of the previous reply.
    Before,
    /// The person's own words.
    User,
    /// Words that may be the person's or a program's.
    Unsure,
    /// Something that they pasted.
    Pasted,
    /// A command template.
    Template,
    /// A call that worked.
    Ran,
    /// A call that failed.
    Failed,
    /// A call that the person refused.
    Refused,
    /// A call whose outcome is not known.
    Tried,
    /// What the call before it printed.
    Output,
    /// Why the call before it failed.
    Error,
    /// A subagent's report.
    Report,
    /// What the assistant said.
    Assistant,
    /// Our own summary of calls.
    Note,
}

impl Role {
    fn label(self) -> &'static str {
        match self {
            Self::Before => "assistant before",
            Self::User => "user",
            Self::Unsure => "user or program",
            Self::Pasted => "pasted",
            Self::Template => "template",
            Self::Ran => "ok",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Tried => "tried",
            Self::Output => "output",
            Self::Error => "error",
            Self::Report => "subagent",
            Self::Assistant => "assistant",
            Self::Note => "note",
        }
    }

    /// Whose words they are; `None` for what is never evidence.
    pub fn speaker(self) -> Option<Speaker> {
        match self {
            Self::User => Some(Speaker::User),
            Self::Unsure => Some(Speaker::Unknown),
            Self::Pasted => Some(Speaker::Pasted),
            Self::Before | Self::Report | Self::Assistant => Some(Speaker::Assistant),
            Self::Ran | Self::Failed | Self::Refused | Self::Tried | Self::Output | Self::Error => {
                Some(Speaker::Tool)
            }
            Self::Template | Self::Note => None,
        }
    }
}

/// One line of an excerpt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// What it is.
    pub role: Role,
    /// Its text, on one line, so that no text can pose as another speaker's line.
    pub text: String,
}

/// A redacted and shortened round.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// Its lines.
    pub spans: Vec<Span>,
    /// The commands that worked, in full, for checking a skill's commands against.
    pub worked: Vec<String>,
    /// What tools said and the model is not sent. The assistant may have passed it on.
    #[serde(skip)]
    pub unsent: Vec<Span>,
}

/// How many bytes each part of a round may take.
struct Limits {
    before: usize,
    typed: usize,
    pasted: usize,
    command: usize,
    error: usize,
    output: usize,
    /// For all calls that went well, and for all that did not.
    smooth: usize,
    troubled: usize,
    reply: usize,
}

const DIGEST: Limits = Limits {
    before: 90,
    typed: 900,
    pasted: 160,
    command: 110,
    error: 130,
    output: 0,
    smooth: 260,
    troubled: 2000,
    reply: 260,
};

const DETAIL: Limits = Limits {
    before: 240,
    typed: 2000,
    pasted: 600,
    command: 260,
    error: 200,
    output: 120,
    smooth: 1100,
    troubled: 2600,
    reply: 1400,
};

const RULES_NOTE: &str = "wrote into a rules file";

const MAX_WORKED_COMMANDS: usize = 60;
const MAX_WORKED_BYTES: usize = 600;

/// A round with its words redacted once, for both views.
pub struct Views<'a> {
    round: &'a Round,
    before: String,
    words: Vec<Span>,
    reply: String,
    attempts: Vec<Attempt<'a>>,
    retries: Vec<Retry>,
}

/// Redacts, and keeps text from closing the fence that it is sent in.
fn safe_line(text: &str) -> String {
    one_line(&clean(text)).replace("</transcript", "<\\/transcript")
}

/// What the person wrote in a round, redacted.
fn words(round: &Round) -> Vec<Span> {
    let span = |passage: Passage| {
        let text = one_line(&passage.text).replace("</transcript", "<\\/transcript");
        match passage.voice {
            Voice::Typed => Span { role: Role::User, text },
            Voice::Unknown => Span { role: Role::Unsure, text },
            Voice::Pasted => Span { role: Role::Pasted, text },
            Voice::Host => Span { role: Role::Template, text: head(&text, 100) },
        }
    };
    // Of the host's own text, only a template says what the round is about.
    let is_template = round.user.as_ref().is_some_and(|turn| turn.voice == Voice::Host);
    let is_told = |(at, passage): &(usize, Passage)| {
        passage.voice != Voice::Host || (is_template && *at == 0)
    };
    round
        .passages()
        .into_iter()
        .enumerate()
        .filter(is_told)
        .map(|(_, passage)| span(passage))
        .collect()
}

/// What the person typed in a round, in short, for seeing what became of an earlier one.
pub fn turn_in_short(round: &Round) -> Option<String> {
    let typed: Vec<String> =
        words(round).into_iter().filter(|s| s.role == Role::User).map(|s| s.text).collect();
    (!typed.is_empty()).then(|| head_and_tail(&typed.join(" "), 140))
}

impl<'a> Views<'a> {
    /// `before` is the previous round's reply.
    pub fn of(round: &'a Round, before: &str) -> Self {
        let attempts = attempts(round);
        // A short sign-off often follows the explanation, so the longest remark comes along.
        let longest = round
            .said
            .iter()
            .max_by_key(|text| text.len())
            .filter(|text| text.len() > 2 * round.reply().len());
        let reply: Vec<_> =
            longest.map(String::as_str).into_iter().chain([round.reply()]).map(safe_line).collect();
        Self {
            round,
            before: safe_line(before),
            words: words(round),
            reply: reply.join(" "),
            retries: retries(&attempts),
            attempts,
        }
    }

    /// The view that the scan reads.
    pub fn digest(&self) -> Excerpt {
        Excerpt { spans: self.spans(&DIGEST), ..Excerpt::default() }
    }

    /// The commands that worked and the errors, each in the same words whenever it happens.
    pub fn happenings(&self) -> Vec<String> {
        let of = |attempt: &Attempt| match attempt.outcome {
            Outcome::Ok => {
                let notable = attempt.commands.iter().filter(|command| command.is_notable());
                notable.map(|command| format!("`{}` worked", safe_line(&command.head()))).collect()
            }
            Outcome::Failed if !attempt.commands.is_empty() => {
                vec![format!(
                    "a command failed with: {}",
                    head(&safe_line(&clean_error_line(&attempt.call.output)), 80)
                )]
            }
            _ => Vec::new(),
        };
        self.attempts.iter().flat_map(of).collect()
    }

    /// The view that extraction reads.
    pub fn detail(&self) -> Excerpt {
        let worked = self
            .attempts
            .iter()
            .filter(|a| a.outcome == Outcome::Ok && a.call.action == Action::Shell);
        let mut commands: Vec<_> =
            worked.flat_map(|attempt| shell::split(&clean(&attempt.call.subject))).collect();
        commands.sort_by_key(shell::Simple::is_read_only);
        let mut seen = HashSet::new();
        let texts = commands.into_iter().map(|command| command.text);
        let worked =
            texts.filter(|text| text.len() <= MAX_WORKED_BYTES && seen.insert(text.clone()));
        Excerpt {
            spans: self.spans(&DETAIL),
            worked: worked.take(MAX_WORKED_COMMANDS).collect(),
            unsent: Vec::new(),
        }
    }

    fn spans(&self, limits: &Limits) -> Vec<Span> {
        let mut spans = Vec::new();
        if self.round.worded().next().is_some() {
            spans.push(Span { role: Role::Before, text: tail(&self.before, limits.before) });
        }
        // A message can alternate between words and logs without end; its ends say most.
        let skipped = self.words.len().saturating_sub(16);
        let words =
            self.words.iter().enumerate().filter(|(at, _)| !(10..10 + skipped).contains(at));
        let share = self.words.len().clamp(2, 8) / 2;
        spans.extend(words.map(|(_, span)| {
            let limit = if matches!(span.role, Role::User | Role::Unsure) {
                limits.typed
            } else {
                limits.pasted
            };
            Span { role: span.role, text: head_and_tail(&span.text, limit / share) }
        }));
        self.calls(limits, &mut spans);
        spans.push(Span { role: Role::Assistant, text: head_and_tail(&self.reply, limits.reply) });
        spans.retain(|span| !span.text.is_empty());
        spans
    }

    fn calls(&self, limits: &Limits, spans: &mut Vec<Span>) {
        let (mut smooth, mut troubled) = (limits.smooth, limits.troubled);
        let (mut shown, mut seen, mut edited, mut omitted) =
            (Vec::new(), HashSet::new(), Vec::new(), 0);
        // Room goes first to the calls that are particular to the project, the latest first.
        let mut order: Vec<_> = self.attempts.iter().enumerate().rev().collect();
        order.sort_by_key(|(_, attempt)| !attempt.commands.iter().any(shell::Simple::is_notable));
        for (index, attempt) in order {
            let retry = self.retries.iter().find(|retry| retry.worked == index);
            let fixes = self.retries.iter().any(|retry| retry.between.contains(&index));
            let is_troubled = retry.is_some()
                || fixes
                || matches!(attempt.outcome, Outcome::Failed | Outcome::Rejected);
            let room = if is_troubled { &mut troubled } else { &mut smooth };
            if attempt.call.action == Action::Edit && !is_troubled {
                edited.extend(
                    attempt.call.subject.lines().filter_map(|path| path.rsplit(['/', '\\']).next()),
                );
            } else if *room == 0 || (attempt.is_look() && !is_telling_failure(attempt)) {
                omitted += 1;
            } else {
                let lines = call_spans(attempt, retry, limits);
                if seen.insert((attempt.outcome == Outcome::Ok, lines[0].text.clone())) {
                    *room = room.saturating_sub(lines.iter().map(|span| span.text.len() + 8).sum());
                    shown.push((index, lines));
                }
            }
        }
        shown.sort_by_key(|(index, _)| *index);
        spans.extend(shown.into_iter().flat_map(|(_, lines)| lines));
        // A lesson that went into a rules file is already known.
        let edits = self.round.tools.iter().filter(|call| call.outcome == Outcome::Ok);
        for rules in edits.filter_map(|call| call.written_rules.as_ref()).take(3) {
            spans.push(Span {
                role: Role::Note,
                text: format!("{RULES_NOTE}: {}", head(&safe_line(rules), limits.pasted)),
            });
        }
        edited.sort_by_key(|name| (!name.ends_with(".md"), *name));
        edited.dedup();
        let edits = (!edited.is_empty())
            .then(|| format!("edited {}", head(&safe_line(&edited.join(", ")), 70)));
        let others = (omitted > 0).then(|| format!("{omitted} more calls"));
        spans.push(Span {
            role: Role::Note,
            text: edits.into_iter().chain(others).collect::<Vec<_>>().join("; "),
        });
    }
}

/// A search without a match teaches nothing; a missing program may.
fn is_telling_failure(attempt: &Attempt) -> bool {
    attempt.call.action == Action::Shell
        && attempt.outcome == Outcome::Failed
        && crate::text::pattern!("fatal:|command not found|denied|not permitted")
            .is_match(&attempt.call.output)
}

fn call_spans(attempt: &Attempt, retry: Option<&Retry>, limits: &Limits) -> Vec<Span> {
    let call = attempt.call;
    let subject = match call.action {
        Action::Shell => {
            let script = clean(&call.subject);
            let without_cd =
                crate::text::pattern!(r#"^cd +(?:"[^"]*"|\S+) *&& *"#).replace(&script, "");
            safe_line(&without_cd.trim().replace("\\\n", " ").replace('\n', "; "))
        }
        _ => safe_line(&format!("{} {}", call.name, call.subject)),
    };
    let role = match attempt.outcome {
        Outcome::Ok => Role::Ran,
        Outcome::Failed => Role::Failed,
        Outcome::Rejected => Role::Refused,
        Outcome::Unknown => Role::Tried,
    };
    let room = if call.action == Action::Shell { limits.command } else { limits.command / 2 };
    let mut text = head_and_tail(&subject, room);
    if !call.options.is_empty() {
        text = format!("{text} ({})", head(&safe_line(&call.options.join(" ")), 60));
    }
    let mut spans = vec![Span { role, text }];
    if attempt.outcome == Outcome::Failed {
        // A short output often has the cause on one line and its effect on the next.
        let output = clean(&call.output);
        let cause = match call.action {
            _ if output.len() <= limits.error * 3 / 2 => &output,
            // These go on to quote the file, whose text may well be about errors.
            Action::Edit | Action::Read => output.lines().next().unwrap_or_default(),
            _ => error_line(&output),
        };
        let text = head_and_tail(&safe_line(cause), limits.error * 3 / 2);
        spans.push(Span { role: Role::Error, text });
    } else if limits.output > 0 && call.action == Action::Delegate {
        spans.push(Span {
            role: Role::Report,
            text: head(&safe_line(&call.output), limits.output * 3),
        });
    } else if limits.output > 0 {
        spans.push(Span {
            role: Role::Output,
            text: head_and_tail(&safe_line(&call.output), limits.output),
        });
    }
    if let Some(retry) = retry {
        // Away from its flag a secret is not recognisable, so words come from the redacted command.
        let added: Vec<&str> =
            retry.added.iter().map(String::as_str).filter(|word| subject.contains(word)).collect();
        let change = match (added.is_empty(), retry.edited) {
            (false, _) => format!("with {}", head(&added.join(" "), 80)),
            (true, true) => "after an edit".to_owned(),
            (true, false) if retry.added.is_empty() && retry.removed.is_empty() => {
                "unchanged".to_owned()
            }
            (true, false) => "with other arguments".to_owned(),
        };
        spans.push(Span { role: Role::Note, text: format!("a retry, {change}") });
    }
    spans
}

impl Excerpt {
    /// Its lines, as they are sent.
    pub fn render(&self) -> String {
        self.spans.iter().map(|span| format!("{}: {}\n", span.role.label(), span.text)).collect()
    }

    /// Shortens it to what was said and, by why it was nominated, a few calls or what was corrected.
    pub fn keep_gist(&mut self, signal: Signal) {
        let (calls, reply) =
            if signal == Signal::Verified { (3, DIGEST.reply) } else { (1, DIGEST.error) };
        let (mut smooth, mut troubled, mut is_kept) = (0, 0, true);
        self.unsent.extend(
            self.spans.extract_if(.., |span| matches!(span.role, Role::Output | Role::Report)),
        );
        self.spans.retain(|span| match span.role {
            Role::Ran | Role::Tried => {
                smooth += 1;
                smooth <= calls
            }
            Role::Failed | Role::Refused => {
                troubled += 1;
                is_kept = troubled <= calls;
                is_kept
            }
            Role::Error => is_kept,
            Role::Before => signal == Signal::Correction,
            Role::Note => span.text.starts_with(RULES_NOTE),
            _ => true,
        });
        for span in &mut self.spans {
            span.text = match span.role {
                Role::Before => tail(&span.text, DIGEST.before),
                Role::User => head_and_tail(&span.text, DIGEST.typed),
                Role::Assistant => head_and_tail(&span.text, reply),
                _ => head_and_tail(&span.text, DIGEST.reply),
            };
        }
    }

    /// An excerpt of only a person's words.
    pub fn of_turn(text: &str) -> Self {
        Self { spans: vec![Span { role: Role::User, text: text.to_owned() }], ..Self::default() }
    }
}
