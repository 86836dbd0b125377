//! Builds rounds from the things that happen in a session, for every host alike.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Event;
use super::tool::{bounded, loads_skill, tool_call};
use crate::Host;
use crate::conversation::round::{
    Action, Author, Millis, OWN_MARKER, Outcome, Round, RoundKey, Session, ToolCall,
};

/// A result can arrive after later prompts, and turns can be undone, so this many rounds stay open.
const OPEN_ROUNDS: usize = 6;

/// An unattended agent can work for days in one round; past this size it goes on in a new one.
const MAX_ROUND_BYTES: usize = 4 << 20;

struct OpenRound {
    round: Round,
    calls: HashMap<String, usize>,
    /// Typed while the agent worked; an aside unless it turns up as a turn.
    queued: Vec<String>,
    bytes: usize,
}

pub(crate) struct Assembler {
    pub session: Session,
    /// The time of the record being read, if it has one.
    now: Option<Millis>,
    last_active: Option<Millis>,
    open: VecDeque<OpenRound>,
    keys: HashSet<RoundKey>,
    repeats: HashMap<RoundKey, u32>,
    begun: bool,
}

impl Assembler {
    pub fn new(host: Host, id: &str) -> Self {
        Self {
            session: Session { host, id: id.to_owned(), directory: None, author: Author::Person },
            now: None,
            last_active: None,
            open: VecDeque::new(),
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

    /// Opens a round with a prompt, which is the person's unless an agent wrote this session's.
    pub fn prompt(&mut self, text: &str) -> &mut Round {
        let ours = text.trim_start_matches(['"', ' ', '\n']).starts_with(OWN_MARKER);
        if ours && self.keys.is_empty() {
            self.session.author = Author::Reflection;
        }
        self.withdraw(text);
        let typed = !matches!(self.session.author, Author::Agent | Author::Reflection);
        let round = self.open(text);
        round.user = typed.then(|| bounded(text.to_owned()));
        round.template = ours;
        round
    }

    /// Opens a round that the person did not word, such as a plan or a slash command.
    pub fn open(&mut self, text: &str) -> &mut Round {
        let first = RoundKey::new(text, self.now, 0);
        let key = if self.keys.insert(first.clone()) {
            first
        } else {
            let repeat = self.repeats.entry(first).or_default();
            *repeat += 1;
            RoundKey::new(text, self.now, *repeat)
        };
        if let Some(previous) = self.open.back_mut() {
            previous.round.finished = true;
        }
        let round = Round {
            key,
            time: self.now,
            user: None,
            template: false,
            asides: Vec::new(),
            tools: Vec::new(),
            said: Vec::new(),
            skills: Vec::new(),
            finished: false,
            copied: false,
        };
        self.open.push_back(OpenRound { round, calls: HashMap::new(), queued: vec![], bytes: 0 });
        &mut self.current().round
    }

    fn current(&mut self) -> &mut OpenRound {
        if self.open.back().is_none_or(|open| open.bytes > MAX_ROUND_BYTES) {
            self.open("");
        }
        let last = self.open.len() - 1;
        &mut self.open[last]
    }

    pub fn aside(&mut self, text: &str) {
        let text = text.trim();
        if !text.is_empty() && self.session.author != Author::Agent {
            self.current().round.asides.push(bounded(text.to_owned()));
        }
    }

    pub fn queue(&mut self, text: &str) {
        self.current().queued.push(bounded(text.to_owned()));
    }

    /// Forgets queued text that `text` delivers or takes back.
    pub fn withdraw(&mut self, text: &str) {
        for open in &mut self.open {
            open.queued.retain(|queued| !text.contains(queued.as_str()));
        }
    }

    /// Drops the last `turns` turns, which the person took back, as far as they are still open.
    pub fn undo(&mut self, turns: usize) {
        for _ in 0..turns.min(self.open.len()) {
            while self.open.pop_back().is_some_and(|open| open.round.user.is_none()) {}
        }
    }

    pub fn skill(&mut self, name: &str) {
        let skills = &mut self.current().round.skills;
        if !name.is_empty() && !skills.iter().any(|known| known == name) {
            skills.push(name.to_owned());
        }
    }

    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            let text = bounded(text.trim().to_owned());
            let open = self.current();
            open.bytes += text.len();
            open.round.said.push(text);
        }
    }

    /// Records whether the agent has, for now, given its final reply.
    pub fn set_finished(&mut self, finished: bool) {
        if let Some(open) = self.open.back_mut() {
            open.round.finished = finished;
        }
    }

    pub fn call(&mut self, id: &str, name: &str, input: &[u8]) {
        self.add_call(id, tool_call(self.session.host, name, input));
    }

    pub fn add_call(&mut self, id: &str, call: ToolCall) {
        let open = self.current();
        open.bytes += call.subject.len() + size_of::<ToolCall>();
        open.calls.insert(id.to_owned(), open.round.tools.len());
        open.round.tools.push(call);
        open.round.finished = false;
    }

    pub fn find_call(&mut self, id: &str) -> Option<&mut ToolCall> {
        self.open.iter_mut().rev().find_map(|open| open.round.tools.get_mut(*open.calls.get(id)?))
    }

    /// Ends a call. `output` is only decoded if it is worth holding.
    pub fn result(&mut self, id: &str, outcome: Outcome, output: impl FnOnce() -> String) {
        let host = self.session.host;
        let Some(call) = self.find_call(id) else { return };
        call.outcome = outcome;
        let dull = outcome == Outcome::Ok && matches!(call.action, Action::Read | Action::Edit);
        if !dull && call.action != Action::Own {
            call.output = bounded(output());
        }
        let bytes = call.output.len();
        let skill =
            (loads_skill(host, &call.name) && outcome == Outcome::Ok).then(|| call.subject.clone());
        if let Some(open) = self.open.back_mut() {
            open.bytes += bytes;
        }
        if let Some(skill) = skill {
            self.skill(&skill);
        }
    }

    /// Gives out the rounds that nothing can change any more.
    pub fn drain(&mut self, out: &mut Vec<Event>) {
        self.emit(OPEN_ROUNDS, out);
    }

    pub fn finish(mut self, out: &mut Vec<Event>) {
        self.emit(0, out);
        self.begin(out);
        out.push(Event::End { last_active: self.last_active });
    }

    fn begin(&mut self, out: &mut Vec<Event>) {
        if !std::mem::replace(&mut self.begun, true) {
            out.push(Event::Begin(self.session.clone()));
        }
    }

    fn emit(&mut self, keep: usize, out: &mut Vec<Event>) {
        while self.open.len() > keep {
            let Some(OpenRound { mut round, queued, .. }) = self.open.pop_front() else { break };
            round.asides.extend(queued);
            let empty = round.user.is_none()
                && round.asides.is_empty()
                && round.tools.is_empty()
                && round.said.is_empty()
                && round.skills.is_empty();
            if !empty {
                self.begin(out);
                out.push(Event::Round(round));
            }
        }
    }
}
