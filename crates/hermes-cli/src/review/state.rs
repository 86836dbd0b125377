//! What the review screen shows, and what each key does to it.

use std::collections::HashMap;
use std::path::PathBuf;

use hermes_core::text::{one_line, printable};
use hermes_reflect::{Approval, Decision, Engine, Error, Host, Proposal, Scope, Status};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use hermes_app::render::{self, Tone};

const SCROLL_LINES: usize = 8;

pub(super) enum Next {
    Stay,
    Quit,
    Edit(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Mode {
    Browse,
    Help,
    /// Typing why the selected proposal is rejected.
    Reason(String),
    Hosts,
    /// Choosing what the proposal with this id is merged into.
    Merge(String),
}

pub(super) struct Review<'a> {
    engine: &'a Engine,
    /// By batch, newest first, then by strength of evidence.
    pub proposals: Vec<Proposal>,
    /// Whether they are the held ones, and not the pending ones.
    pub shows_held: bool,
    pub selected: usize,
    pub scroll: usize,
    pub mode: Mode,
    pub message: Option<(Tone, String)>,
    /// The choices of approval as the person changed them, by proposal.
    choices: HashMap<String, Approval>,
}

impl<'a> Review<'a> {
    pub fn new(engine: &'a Engine) -> Result<Self, Error> {
        let (proposals, choices) = (Vec::new(), HashMap::new());
        let mut review = Self {
            engine,
            proposals,
            shows_held: false,
            selected: 0,
            scroll: 0,
            mode: Mode::Browse,
            message: None,
            choices,
        };
        review.reload(None)?;
        Ok(review)
    }

    pub fn current(&self) -> Option<&Proposal> {
        self.proposals.get(self.selected)
    }

    /// Replays the selected proposal's trigger, which takes too long to do for all.
    pub fn replay_current(&mut self) {
        let Some(proposal) =
            self.proposals.get_mut(self.selected).filter(|own| own.backtest.is_none())
        else {
            return;
        };
        if let Err(error) = hermes_reflect::internal::replay(self.engine, proposal) {
            self.fail(&error);
        }
    }

    fn reload(&mut self, select: Option<&str>) -> Result<(), Error> {
        self.proposals =
            if self.shows_held { self.engine.list_held() } else { self.engine.list() }?;
        for proposal in &mut self.proposals {
            if let Some(choice) = self.choices.get(&proposal.id) {
                *proposal = self.engine.preview(&proposal.id, choice)?;
            }
        }
        self.proposals.sort_by_key(|proposal| std::cmp::Reverse(render::batch_order(proposal)));
        let position =
            self.proposals.iter().position(|proposal| Some(proposal.id.as_str()) == select);
        self.selected =
            position.unwrap_or(self.selected).min(self.proposals.len().saturating_sub(1));
        let notices = self.engine.take_notices();
        if !notices.is_empty() {
            self.message = Some((Tone::Warning, notices.join("\n")));
        }
        Ok(())
    }

    fn fail(&mut self, error: &Error) {
        self.message = Some((Tone::Bad, format!("{error}.\n{}", error.hint())));
    }

    fn refresh(&mut self, select: Option<&str>) {
        if let Err(error) = self.reload(select) {
            self.fail(&error);
        }
    }

    fn decided(&mut self, outcome: Result<Decision, Error>, undone: bool) {
        match &outcome {
            Ok(decision) => {
                let tone = if decision.notes.is_empty() { Tone::Good } else { Tone::Warning };
                self.message = Some((
                    tone,
                    render::decision(decision, undone).to_string().trim_end().to_owned(),
                ));
                self.scroll = 0;
            }
            Err(error) => self.fail(error),
        }
        self.refresh(outcome.ok().and_then(|decision| decision.ids.into_iter().next()).as_deref());
    }

    /// The editor has ended: the text is read and checked again.
    pub fn edited(&mut self, outcome: Result<(), String>) {
        let id = self.current().map(|proposal| proposal.id.clone());
        self.refresh(id.as_deref());
        self.message = Some(match (outcome, self.current()) {
            (Err(cause), _) => (Tone::Bad, cause),
            (_, Some(proposal)) if proposal.targets.is_empty() => {
                (Tone::Bad, proposal.warnings.last().cloned().unwrap_or_default())
            }
            _ => (Tone::Good, "Saved, and it passes the checks.".to_owned()),
        });
    }

    pub fn paste(&mut self, text: &str) -> Next {
        if let Mode::Reason(reason) = &mut self.mode {
            reason.push_str(&one_line(&printable(text)));
        }
        Next::Stay
    }

    pub fn press(&mut self, key: KeyEvent) -> Next {
        if key.modifiers.contains(KeyModifiers::CONTROL)
            && !key.modifiers.contains(KeyModifiers::ALT)
        {
            return if key.code == KeyCode::Char('c') { Next::Quit } else { Next::Stay };
        }
        self.message = None;
        let id = self.current().map(|proposal| proposal.id.clone()).unwrap_or_default();
        match (std::mem::replace(&mut self.mode, Mode::Browse), key.code) {
            (Mode::Browse, code) => return self.browse(code, id),
            (Mode::Reason(reason), KeyCode::Enter) => {
                self.decided(self.engine.reject(&[id], Some(&reason)), false)
            }
            (Mode::Reason(_), KeyCode::Esc) => {}
            (Mode::Reason(mut reason), code) => {
                match code {
                    KeyCode::Char(c) => reason.push(c),
                    KeyCode::Backspace => drop(reason.pop()),
                    _ => {}
                }
                self.mode = Mode::Reason(reason);
            }
            (Mode::Hosts, KeyCode::Char(digit @ '1'..='9')) => {
                Host::ALL
                    .get(digit as usize - '1' as usize)
                    .into_iter()
                    .for_each(|host| self.toggle(*host, &id));
                self.mode = Mode::Hosts;
            }
            (Mode::Merge(source), KeyCode::Char('m') | KeyCode::Enter) if source != id => {
                self.decided(self.engine.merge(&[id, source]), false);
            }
            (merge @ Mode::Merge(_), code) if self.navigate(code) => self.mode = merge,
            (Mode::Help | Mode::Hosts | Mode::Merge(_), _) => {}
        }
        Next::Stay
    }

    /// False if the key does not move.
    fn navigate(&mut self, code: KeyCode) -> bool {
        let last = self.proposals.len().saturating_sub(1);
        (self.selected, self.scroll) = match code {
            KeyCode::Down | KeyCode::Char('j') => ((self.selected + 1).min(last), 0),
            KeyCode::Up | KeyCode::Char('k') => (self.selected.saturating_sub(1), 0),
            KeyCode::PageDown | KeyCode::Char(' ') => (self.selected, self.scroll + SCROLL_LINES),
            KeyCode::PageUp | KeyCode::Char('b') => {
                (self.selected, self.scroll.saturating_sub(SCROLL_LINES))
            }
            _ => return false,
        };
        true
    }

    fn browse(&mut self, code: KeyCode, id: String) -> Next {
        match (code, self.current()) {
            (KeyCode::Char('q') | KeyCode::Esc, _) => return Next::Quit,
            (KeyCode::Char('?'), _) => self.mode = Mode::Help,
            (KeyCode::Char('u'), _) => self.decided(self.engine.undo(None), true),
            (KeyCode::Tab, _) => {
                (self.shows_held, self.selected, self.scroll) = (!self.shows_held, 0, 0);
                self.refresh(None);
            }
            (KeyCode::Char('H'), Some(_)) => {
                self.choices.entry(id.clone()).or_default().all_hosts ^= true;
                self.refresh(Some(&id));
            }
            (KeyCode::Char('x'), Some(_)) => {
                self.choices.entry(id.clone()).or_default().replace ^= true;
                self.refresh(Some(&id));
            }
            (KeyCode::Char('t'), Some(Proposal { trigger: Some(trigger), .. })) => {
                let mut trigger = trigger.clone();
                trigger.block ^= true;
                self.decided(self.engine.set_trigger(&id, Some(&trigger)), false);
            }
            (KeyCode::Char('T'), Some(Proposal { trigger: Some(_), .. })) => {
                self.decided(self.engine.set_trigger(&id, None), false);
            }
            (KeyCode::Char('e'), Some(proposal)) => return Next::Edit(proposal.path.clone()),
            (KeyCode::Char(key @ ('a' | 'A')), Some(_)) => self.approve(id, key == 'A'),
            (KeyCode::Char('r'), Some(_)) => self.mode = Mode::Reason(String::new()),
            (KeyCode::Char('m'), Some(_)) => self.mode = Mode::Merge(id),
            (KeyCode::Char('h'), Some(_)) => self.mode = Mode::Hosts,
            (KeyCode::Char('s'), Some(proposal)) => {
                let next = Scope::ALL
                    .iter()
                    .cycle()
                    .skip_while(|scope| **scope != proposal.scope)
                    .nth(1)
                    .copied();
                self.choices.entry(id.clone()).or_default().scope = next;
                self.refresh(Some(&id));
            }
            (KeyCode::Char(digit @ '1'..='5'), Some(_)) => {
                self.decided(self.engine.rate(&id, digit as u8 - b'0'), false)
            }
            (code, _) => drop(self.navigate(code)),
        }
        Next::Stay
    }

    /// Only what is on the screen is approved: another process may have changed the proposal.
    fn approve(&mut self, id: String, keep_both: bool) {
        let shown = |review: &Self| {
            review
                .current()
                .map(|p| (p.id.clone(), p.text.clone(), p.targets.clone(), p.conflicts.clone()))
        };
        let before = shown(self);
        self.refresh(Some(&id));
        if shown(self) != before {
            self.message = Some((
                Tone::Warning,
                "It has changed meanwhile. Read it, then press a again.".to_owned(),
            ));
            return;
        }
        let is_stale = self.current().is_some_and(|proposal| proposal.status == Status::Stale);
        let choice = self.choices.entry(id.clone()).or_default();
        if is_stale && !std::mem::replace(&mut choice.force, true) {
            self.refresh(Some(&id));
            let warning =
                "Its file has changed since. Press again to apply it to the file as it is.";
            self.message = Some((Tone::Warning, warning.to_owned()));
            return;
        }
        let mut choice = choice.clone();
        (choice.keep_both, choice.replace) = (keep_both, choice.replace && !keep_both);
        self.decided(self.engine.approve(&[id], &choice), false);
    }

    fn toggle(&mut self, host: Host, id: &str) {
        let current = self.current().map(|proposal| proposal.hosts.clone()).unwrap_or_default();
        let hosts: Vec<Host> = Host::ALL
            .iter()
            .copied()
            .filter(|other| current.contains(other) != (*other == host))
            .collect();
        if !hosts.is_empty() {
            let choice = self.choices.entry(id.to_owned()).or_default();
            (choice.hosts, choice.all_hosts) = (hosts, false);
            self.refresh(Some(id));
        }
    }
}
