//! Builds rounds from the things that happen in a session, for every host alike.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Event;
use super::answers::typed_answers;
use super::drift::Drift;
use super::tool::{bounded, loads_skill, tool_call};
use crate::Host;
use crate::conversation::markup::{Unwrapped, unwrap};
use crate::conversation::round::{
    Action, Author, HOOK_TAG, Millis, OWN_MARKER, Outcome, Round, RoundKey, STOPPED, Session,
    ToolCall,
};
use crate::conversation::speech::{Passage, Voice};
use crate::redact::{holds_secret, redact};
use crate::text::{is_hidden, one_line};

/// A result can arrive after later prompts, so this many rounds are searched for its call.
const RECENT_ROUNDS: usize = 6;

/// Turns can be undone, so this much is held back. An undo that reaches further is an event.
const HELD_BYTES: usize = 4 << 20;

/// An unattended agent can work for days in one round; past this size it goes on in a new one.
const MAX_ROUND_BYTES: usize = 4 << 20;

/// Room for words such as "Stop hook feedback:".
const HOOK_LEAD_BYTES: usize = 60;

/// A result stands at most a few records before its call.
pub(crate) const MAX_EARLY_RESULTS: usize = 32;

struct OpenRound {
    round: Round,
    calls: HashMap<String, usize>,
    /// Typed while the agent worked; an aside unless it turns up as a turn.
    queued: Vec<String>,
    bytes: usize,
}

/// A point in a session, to which it can be rewound: a round, numbered as it was opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(usize);

impl Mark {
    pub const START: Self = Self(0);
}

struct Opened {
    mark: Mark,
    key: RoundKey,
    is_turn: bool,
}

pub(crate) struct Assembler {
    pub session: Session,
    /// Who writes the prompts that are read next: the person, or else it cannot be told.
    pub voice: Voice,
    pub drift: Drift,
    /// The time of the record being read, if it has one.
    now: Option<Millis>,
    last_active: Option<Millis>,
    /// The rounds that stand. The last of them are still in `open`.
    live: Vec<Opened>,
    open: VecDeque<OpenRound>,
    held_bytes: usize,
    undone: Vec<RoundKey>,
    early_results: VecDeque<(String, Outcome, String)>,
    keys: HashSet<RoundKey>,
    repeats: HashMap<RoundKey, u32>,
    begun: bool,
}

/// Takes a message apart. A secret is known by what stands around it, so it goes first.
fn take_apart(text: &str) -> Unwrapped {
    match unwrap(text) {
        parts if !parts.blocks.is_empty() && holds_secret(text) => unwrap(&redact(text)),
        parts => parts,
    }
}

impl Assembler {
    pub fn new(host: Host, id: &str) -> Self {
        Self {
            session: Session { host, id: id.to_owned(), directory: None, author: Author::Person },
            voice: Voice::Typed,
            drift: Drift::default(),
            now: None,
            last_active: None,
            live: Vec::new(),
            open: VecDeque::new(),
            held_bytes: 0,
            undone: Vec::new(),
            early_results: VecDeque::new(),
            keys: HashSet::new(),
            repeats: HashMap::new(),
            begun: false,
        }
    }

    /// Notes the time of the message that is read next.
    pub fn at(&mut self, time: Option<Millis>) {
        self.now = time.or(self.now);
        self.last_active = self.last_active.max(time);
    }

    /// Opens a round with a message that is stored as the user's, unless a program wrote all of it.
    pub fn prompt(&mut self, text: &str) -> Option<&mut Round> {
        self.prompt_keyed(text, text)
    }

    /// The same, where the round's key is made of another text than the whole message.
    pub fn prompt_keyed(&mut self, text: &str, key_text: &str) -> Option<&mut Round> {
        if text.trim_start_matches(['"', ' ', '\n']).starts_with(OWN_MARKER) {
            if self.keys.is_empty() {
                self.session.author = Author::Reflection;
            }
            return Some(self.open(key_text));
        }
        // Some agents store what a hook sent them back with as the person's, after a few words.
        if our_words_in(text).is_some_and(|at| {
            text[..at].trim().is_empty()
                || text[..at].trim_end().ends_with(':') && at < HOOK_LEAD_BYTES
        }) {
            self.pass_over(key_text);
            return None;
        }
        self.withdraw(text);
        let Unwrapped { words, is_doubtful, mut blocks } = take_apart(&bounded(text.to_owned()));
        let has_words = words.contains(|c: char| !c.is_whitespace() && !is_hidden(c));
        if !has_words && blocks.iter().all(|block| block.voice == Voice::Host) {
            self.pass_over(key_text);
            return None;
        }
        if matches!(self.session.author, Author::Agent | Author::Reflection) {
            return Some(self.open(key_text));
        }
        let voice = if is_doubtful { Voice::Unknown } else { self.voice };
        let turn = match has_words {
            true => Passage { voice, text: words },
            false => Passage { voice: Voice::Pasted, text: "[pasted text]".to_owned() },
        };
        let mut asides = Vec::new();
        if let Some(earlier) =
            self.unanswered().filter(|earlier| has_words && is_resent(earlier, &turn))
        {
            let is_doubled = earlier.user.as_ref() == Some(&turn) && earlier.blocks == blocks;
            if is_doubled {
                self.pass_over(key_text);
                return None;
            }
            asides.clone_from(&earlier.asides);
            if blocks.is_empty() {
                blocks.clone_from(&earlier.blocks);
            }
            self.drop_last();
        }
        self.open(key_text);
        self.grow(text.len());
        let round = &mut self.open.back_mut()?.round;
        (round.user, round.blocks, round.asides) = (Some(turn), blocks, asides);
        Some(round)
    }

    /// Opens a round with a typed command, of which only the arguments are the person's words.
    pub fn command(&mut self, line: &str) {
        self.open(line);
        self.aside(
            line.trim().split_once(char::is_whitespace).map_or("", |(_, arguments)| arguments),
        );
    }

    /// The last round, if the agent has done nothing in it.
    pub fn unanswered(&self) -> Option<&Round> {
        let last = &self.open.back()?.round;
        (last.tools.is_empty() && last.said.is_empty()).then_some(last)
    }

    /// Notes a message that makes no round. What was staged from it, as a turn, is withdrawn.
    pub fn pass_over(&mut self, text: &str) {
        self.undone.push(RoundKey::new(text, self.now, 0));
    }

    /// Opens a round that the person did not word, such as a plan or a slash command.
    pub fn open(&mut self, text: &str) -> &mut Round {
        let first = RoundKey::new(text, self.now, 0);
        let key = if self.keys.insert(first.clone()) {
            first
        } else {
            let repeat = self.repeats.entry(first).or_default();
            *repeat += 1;
            let key = RoundKey::new(text, self.now, *repeat);
            self.keys.insert(key.clone());
            key
        };
        if let Some(previous) = self.open.back_mut() {
            previous.round.finished = true;
            self.live.last_mut().into_iter().for_each(|last| last.update(&previous.round));
        }
        self.live.push(Opened { mark: Mark(self.keys.len()), key: key.clone(), is_turn: false });
        let round = Round {
            key,
            time: self.now,
            user: None,
            asides: Vec::new(),
            blocks: Vec::new(),
            tools: Vec::new(),
            said: Vec::new(),
            skills: Vec::new(),
            finished: false,
            copied: false,
        };
        self.open.push_back(OpenRound { round, calls: HashMap::new(), queued: vec![], bytes: 0 });
        self.grow(size_of::<OpenRound>());
        &mut self.current().round
    }

    fn current(&mut self) -> &mut OpenRound {
        if self.open.back().is_none_or(|open| open.bytes > MAX_ROUND_BYTES) {
            self.open("");
        }
        let last = self.open.len() - 1;
        &mut self.open[last]
    }

    fn grow(&mut self, bytes: usize) {
        if let Some(open) = self.open.back_mut() {
            open.bytes += bytes;
            self.held_bytes += bytes;
        }
    }

    /// Adds words that came while the agent worked.
    pub fn aside(&mut self, text: &str) {
        self.aside_in(self.voice, text);
    }

    pub fn aside_in(&mut self, voice: Voice, text: &str) {
        if !text.trim().is_empty() && self.session.author != Author::Agent {
            add_aside(&mut self.current().round, voice, text);
            self.grow(text.len());
        }
    }

    pub fn queue(&mut self, text: &str) {
        self.current().queued.push(bounded(text.to_owned()));
    }

    /// Forgets queued text that `text` delivers or takes back.
    pub fn withdraw(&mut self, text: &str) {
        for open in self.open.iter_mut().rev().take(RECENT_ROUNDS) {
            open.queued.retain(|queued| !text.contains(queued.as_str()));
        }
    }

    /// Where the session stands.
    pub fn mark(&self) -> Mark {
        self.live.last().map_or(Mark::START, |last| last.mark)
    }

    /// Undoes the rounds that were opened after a point, unless that point is undone itself.
    pub fn rewind(&mut self, to: Mark) {
        let stands =
            to == Mark::START || self.live.binary_search_by_key(&to, |opened| opened.mark).is_ok();
        while stands && self.live.last().is_some_and(|last| last.mark > to) {
            self.drop_last();
        }
    }

    /// Undoes the last `turns` turns.
    pub fn undo(&mut self, turns: usize) {
        for _ in 0..turns.min(self.live.len()) {
            while self.drop_last() == Some(false) {}
        }
    }

    /// Undoes the last round, and tells whether it was a turn.
    fn drop_last(&mut self) -> Option<bool> {
        let mut last = self.live.pop()?;
        if let Some(open) = self.open.pop_back() {
            last.update(&open.round);
            self.held_bytes -= open.bytes;
        }
        self.undone.push(last.key);
        Some(last.is_turn)
    }

    /// Notes a round that was undone, and that the caller leaves out.
    pub fn note_undone(&mut self, key: RoundKey) {
        self.undone.push(key);
    }

    pub fn skill(&mut self, name: &str) {
        let skills = &mut self.current().round.skills;
        if !name.is_empty() && !skills.iter().any(|known| known == name) {
            skills.push(name.to_owned());
        }
    }

    /// Notes a skill if this is its file, for an agent that loads one by reading that.
    pub fn skill_file(&mut self, path: &str) {
        if let Some(folder) = path.strip_suffix("/SKILL.md") {
            self.skill(folder.rsplit('/').next().unwrap_or(folder));
        }
    }

    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            let text = bounded(text.trim().to_owned());
            let bytes = text.len();
            self.current().round.said.push(text);
            self.grow(bytes);
        }
    }

    /// Records whether the agent has, for now, given its final reply.
    pub fn set_finished(&mut self, finished: bool) {
        if let Some(open) = self.open.back_mut() {
            open.round.finished = finished;
        }
    }

    /// Whether the agent has made calls and not yet come to an end.
    pub fn is_working(&self) -> bool {
        self.open.back().is_some_and(|open| !open.round.finished && !open.round.tools.is_empty())
    }

    pub fn call(&mut self, id: &str, name: &str, input: &[u8]) {
        self.add_call(id, tool_call(self.session.host, name, input));
    }

    pub fn add_call(&mut self, id: &str, call: ToolCall) {
        let (bytes, open) = (call.subject.len() + size_of::<ToolCall>(), self.current());
        open.calls.insert(id.to_owned(), open.round.tools.len());
        open.round.tools.push(call);
        open.round.finished = false;
        self.grow(bytes);
        let early = self.early_results.iter().position(|(own, ..)| own == id);
        if let Some((_, outcome, output)) = early.and_then(|at| self.early_results.remove(at)) {
            self.result(id, outcome, || output);
        }
    }

    pub fn find_call(&mut self, id: &str) -> Option<&mut ToolCall> {
        let mut recent = self.open.iter_mut().rev().take(RECENT_ROUNDS);
        recent.find_map(|open| open.round.tools.get_mut(*open.calls.get(id)?))
    }

    /// Ends a call, which may be still to come. `output` is only decoded if it is worth holding.
    pub fn result(&mut self, id: &str, outcome: Outcome, output: impl FnOnce() -> String) {
        let host = self.session.host;
        let Some(call) = self.find_call(id) else {
            self.early_results.truncate(MAX_EARLY_RESULTS);
            return self.early_results.push_front((id.to_owned(), outcome, bounded(output())));
        };
        call.outcome = outcome;
        let dull = outcome == Outcome::Ok && matches!(call.action, Action::Read | Action::Edit);
        if !dull && call.action != Action::Own {
            call.output = bounded(output());
            leave_out_our_words(call);
        }
        let (bytes, worked) = (call.output.len(), outcome == Outcome::Ok);
        let skill = (loads_skill(host, &call.name) && worked).then(|| call.subject.clone());
        let answers = (call.action == Action::Ask && worked)
            .then(|| typed_answers(&call.subject, &call.output));
        self.grow(bytes);
        skill.iter().for_each(|skill| self.skill(skill));
        answers.iter().flatten().for_each(|answer| self.aside(answer));
    }

    /// Gives out the rounds that are unlikely to change any more.
    pub fn drain(&mut self, out: &mut Vec<Event>) {
        while self.open.len() > RECENT_ROUNDS && self.held_bytes > HELD_BYTES {
            self.emit_first(out);
        }
    }

    pub fn finish(mut self, out: &mut Vec<Event>) {
        while !self.open.is_empty() {
            self.emit_first(out);
        }
        self.begin(out);
        let live: HashSet<&RoundKey> = self.live.iter().map(|opened| &opened.key).collect();
        self.undone.retain(|key| !live.contains(key));
        out.extend(self.drift.describe(self.session.host).map(Event::Drift));
        out.push(Event::End { last_active: self.last_active, undone: self.undone });
    }

    fn begin(&mut self, out: &mut Vec<Event>) {
        if !std::mem::replace(&mut self.begun, true) {
            out.push(Event::Begin(self.session.clone()));
        }
    }

    fn emit_first(&mut self, out: &mut Vec<Event>) {
        let position = self.live.len() - self.open.len();
        let Some(OpenRound { mut round, queued, bytes, .. }) = self.open.pop_front() else {
            return;
        };
        self.held_bytes -= bytes;
        self.live[position].update(&round);
        queued.iter().for_each(|text| add_aside(&mut round, self.voice, text));
        // A session may have shown only later that it is a subagent's.
        if self.session.author == Author::Agent {
            (round.user, round.asides, round.blocks) = Default::default();
        }
        self.drift.count_outcomes(&round);
        // What one agent merely says to another, such as a verdict on a command, teaches nothing.
        let has_reply = !round.said.is_empty() && self.session.author != Author::Agent;
        if round.user.is_some() || !round.asides.is_empty() || !round.tools.is_empty() || has_reply
        {
            self.begin(out);
            out.push(Event::Round(round));
        }
    }
}

impl Opened {
    /// A parser may change a round after it has been opened.
    fn update(&mut self, round: &Round) {
        self.key.clone_from(&round.key);
        self.is_turn = round.user.is_some();
    }
}

fn our_words_in(text: &str) -> Option<usize> {
    static TAG: LazyLock<Finder> = LazyLock::new(|| Finder::new(HOOK_TAG));
    TAG.find(text.as_bytes())
}

/// A call that we stopped never ran, and a reminder after its output is no part of that.
fn leave_out_our_words(call: &mut ToolCall) {
    let Some(at) = our_words_in(&call.output) else { return };
    let is_stopped = call.output[at + HOOK_TAG.len()..].trim_start().starts_with(STOPPED);
    if is_stopped && call.outcome != Outcome::Ok {
        (call.action, call.outcome, call.output) = (Action::Own, Outcome::Unknown, String::new());
    } else if let Some(end) = call.output.find(&format!("\n\n{HOOK_TAG}")) {
        call.output.truncate(end);
    }
}

fn add_aside(round: &mut Round, voice: Voice, text: &str) {
    let Unwrapped { words, is_doubtful, blocks } = take_apart(&bounded(text.to_owned()));
    let voice = if is_doubtful { Voice::Unknown } else { voice };
    if !words.is_empty() {
        round.asides.push(Passage { voice, text: words });
        round.blocks.extend(blocks);
    }
}

/// Whether a turn says all that an unanswered one said, as when it was stopped to add something.
fn is_resent(earlier: &Round, turn: &Passage) -> bool {
    let words =
        |turn: &Passage| format!(" {} ", one_line(&turn.text).trim_end_matches(['.', '。']));
    earlier.user.as_ref().is_some_and(|earlier| {
        let (earlier, later) = (words(earlier), words(turn).replace(['.', ',', '，', '。'], " "));
        later.starts_with(&earlier.replace(['.', ',', '，', '。'], " "))
    })
}
