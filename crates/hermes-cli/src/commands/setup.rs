//! `setup`: shows what would change, asks, and connects the agents.

use clap::ValueEnum;
use hermes_app::render::{Text, Tone, joined};
use hermes_app::setup::Plan;
use hermes_core::hosts::agent;
use hermes_reflect::internal::{
    Allowed, Consent, DAILY_TOKENS, OsDisk, choose_hosts, host_folders, missing_command,
    model_name, override_model,
};
use hermes_reflect::{Approval, Engine, Host, ModelSettings, Settings};
use serde_json::json;

use super::analyse;
use crate::args::{ProviderArg, RECENT, SetupArgs};
use crate::terminal::Terminal;
use crate::{Failure, Surroundings};

const WHAT_IS_SENT: &str = "A model finds far more lessons than an offline run. After each session it is \
    sent your words, shortened commands, error lines and the ends of replies, with recognisable secrets \
    removed. Projects under `exclude` in config.toml are never sent.";

struct Dialogue<'a> {
    args: &'a SetupArgs,
    surroundings: &'a Surroundings,
    settings: &'a Settings,
    terminal: &'a Terminal,
}

pub(super) fn run(
    args: &SetupArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let settings = &surroundings.settings()?;
    let dialogue = Dialogue { args, surroundings, settings, terminal };
    let hosts = dialogue.hosts()?;
    let mut plan = match args.remove {
        true => Plan::removing(settings, &hosts)?,
        false => Plan::connecting(surroundings, settings, &hosts)?,
    };
    let asks = !args.yes && !args.dry_run;
    if asks || !terminal.json {
        terminal.explain(&changes(&plan, args.remove))?;
    }
    if !args.remove {
        dialogue.settle_consent(&mut plan, asks)?;
    }
    let written = plan.written();
    if asks && !written.is_empty() && !dialogue.confirm("Make these changes?")? {
        return Ok(terminal
            .show(&json!({"written": []}), || Text::of(Tone::Plain, "Nothing was changed."))?);
    }
    let (agents, consent) = (plan.agents.clone(), plan.consent().clone());
    if !args.dry_run {
        plan.carry_out()?;
    }
    let result =
        json!({"written": written, "agents": agents, "consent": consent, "dry_run": args.dry_run});
    terminal.show(&result, || {
        let mut text = Text::of(
            Tone::Good,
            match (args.dry_run, written.is_empty(), args.remove) {
                (true, ..) => "\nThis was a dry run, and nothing was changed.",
                (_, true, _) => "\nNothing had to be changed.",
                (.., true) => "\nTaken back. Your lessons and proposals are still there.",
                _ => {
                    "\nDone. `hermes-reflect doctor` checks it, and `setup --remove` takes it back."
                }
            },
        );
        for (host, steps) in agents.iter().filter_map(|own| Some((own.host, own.steps.as_ref()?))) {
            text.wrap(
                Tone::Warning,
                "",
                &format!("{}: {steps}", agent(host).title),
                terminal.width(),
            );
        }
        text
    })?;
    if args.remove || args.dry_run || terminal.json {
        return Ok(());
    }
    if asks && dialogue.confirm("Look for lessons in your last two weeks now?").unwrap_or(false) {
        return analyse::learn(RECENT, surroundings, terminal);
    }
    Ok(terminal.print(&Text::of(
        Tone::Plain,
        "`hermes-reflect learn` looks for lessons in your last two weeks.",
    ))?)
}

fn changes(plan: &Plan, is_removal: bool) -> Text {
    let mut text = Text::default();
    for own in &plan.agents {
        let state = match (own.changes.is_empty(), own.connected) {
            (true, _) if is_removal => "no file has to change",
            (true, true) => "connected already",
            (true, false) => "has to be connected by hand, as shown at the end",
            (false, _) if is_removal => "to be removed",
            (false, _) => "to be written",
        };
        text.push(Tone::Strong, format!("{}: {state}", agent(own.host).title));
        own.changes.iter().for_each(|change| text.push(Tone::Plain, format!("  {change}")));
    }
    text
}

fn titles(hosts: &[Host]) -> String {
    joined(hosts.iter().map(|host| agent(*host).title))
}

impl Dialogue<'_> {
    fn hosts(&self) -> Result<Vec<Host>, Failure> {
        let mut chosen = Approval::default();
        choose_hosts(&mut chosen, &self.args.to)
            .map_err(|error| Failure::new("usage", error.to_string(), "See --help."))?;
        if (chosen.all_hosts || chosen.hosts.is_empty()) && !self.args.remove {
            chosen.hosts.extend(host_folders(self.settings).found(&OsDisk));
        }
        chosen.hosts.sort();
        chosen.hosts.dedup();
        match chosen.hosts.is_empty() && !self.args.remove {
            true => Err(Failure::new(
                "no_input",
                "no agent was found on this machine",
                "Start yours once, or name it with --to.",
            )),
            false => Ok(chosen.hosts),
        }
    }

    fn ask(&self, question: &str) -> Result<String, Failure> {
        self.terminal.ask(question, &self.surroundings.cancel)?.ok_or_else(|| {
            Failure::new(
                "no_input",
                "there was no answer, so nothing was changed",
                "Run it in a terminal, or add --yes.",
            )
        })
    }

    fn confirm(&self, question: &str) -> Result<bool, Failure> {
        Ok(matches!(self.ask(&format!("\n{question} [y/N]"))?.as_str(), "y" | "yes"))
    }

    fn tell(&self, lines: &[String]) -> Result<(), Failure> {
        let mut text = Text::of(Tone::Plain, "");
        lines.iter().for_each(|line| text.wrap(Tone::Plain, "", line, self.terminal.width()));
        Ok(self.terminal.explain(&text)?)
    }

    fn settle_consent(&self, plan: &mut Plan, asks: bool) -> Result<(), Failure> {
        let (hosts, earlier) = (plan.hosts(), plan.consent().take());
        let daily_tokens = self
            .args
            .daily_tokens
            .or(earlier.as_ref().map(|own| own.daily_tokens))
            .unwrap_or(DAILY_TOKENS);
        let kept = earlier.as_ref().map(|own| own.models.clone()).unwrap_or_default();
        let mut models = match self.args.provider.as_deref() {
            Some("none") => Vec::new(),
            Some("own") => hosts.iter().copied().filter_map(Allowed::own).collect(),
            Some(provider) => vec![Allowed::of(self.named_model(provider)?, &hosts, self.settings)],
            None if asks => self.choose(&hosts, kept, daily_tokens)?,
            None => kept,
        };
        models.retain(|allowed| !allowed.hosts.is_empty());
        let mut lines = Vec::from_iter(models.iter().map(|allowed| {
            format!("Sessions of {} are sent to {}.", titles(&allowed.hosts), allowed.name())
        }));
        if !models.is_empty() {
            lines.extend(self.args.provider.as_ref().map(|_| WHAT_IS_SENT.to_owned()));
            lines.push(format!("At most {daily_tokens} tokens are spent in a day."));
        }
        let offline = Vec::from_iter(
            hosts.into_iter().filter(|host| models.iter().all(|own| !own.hosts.contains(host))),
        );
        if !offline.is_empty() {
            let remedy = "`setup --provider own` allows each agent's own model.";
            lines.push(format!("Sessions of {} are analysed offline. {remedy}", titles(&offline)));
        }
        self.tell(&lines)?;
        let unchanged =
            earlier.filter(|own| own.models == models && own.daily_tokens == daily_tokens);
        let time = unchanged.map_or(self.settings.now(), |own| own.time);
        *plan.consent() = (!models.is_empty()).then_some(Consent { time, daily_tokens, models });
        Ok(())
    }

    /// The model that the flags name, once it is known to be usable.
    fn named_model(&self, provider: &str) -> Result<ModelSettings, Failure> {
        let (mut flags, mut settings) = (ModelSettings::default(), self.settings.clone());
        flags.provider = ProviderArg::from_str(provider, false).ok().map(Into::into);
        (flags.name, flags.base_url, flags.command) =
            (self.args.model.clone(), self.args.base_url.clone(), self.args.command.clone());
        override_model(&mut settings, flags);
        missing_command(&settings).into_iter().for_each(|cause| self.terminal.warn(&cause));
        model_name(&Engine::new(settings.clone()))?;
        Ok(settings.model)
    }

    fn choose(
        &self,
        hosts: &[Host],
        kept: Vec<Allowed>,
        daily_tokens: u64,
    ) -> Result<Vec<Allowed>, Failure> {
        let describe = |models: &[Allowed]| {
            let each = models
                .iter()
                .map(|allowed| format!("{} for {}", allowed.name(), titles(&allowed.hosts)));
            Vec::from_iter(each).join("; ")
        };
        let own = Vec::from_iter(hosts.iter().copied().filter_map(Allowed::own));
        let configured = self
            .settings
            .model
            .names_model()
            .then(|| Allowed::of(self.settings.model.clone(), hosts, self.settings));
        let mut options = vec![
            (format!("As before: {}", describe(&kept)), kept),
            (format!("Each agent's own, with no other key: {}", describe(&own)), own),
            (
                format!("The one in config.toml: {}", describe(configured.as_slice())),
                Vec::from_iter(configured),
            ),
        ];
        options.retain(|(_, models)| !models.is_empty());
        let keeps = options.first().is_some_and(|(label, _)| label.starts_with("As before"));
        options.push(("None: stay offline".to_owned(), Vec::new()));
        let default = if keeps { 1 } else { options.len() };
        let mut lines = vec![format!(
            "{WHAT_IS_SENT} It may spend {daily_tokens} tokens a day, or what --daily-tokens says.\n"
        )];
        lines.extend((1..).zip(&options).map(|(number, (label, _))| format!("{number}. {label}")));
        self.tell(&lines)?;
        loop {
            let answer = self.ask(&format!("Which model may be used? [{default}]"))?;
            let number = if answer.is_empty() { Some(default) } else { answer.parse().ok() };
            if let Some((_, models)) =
                number.and_then(|number: usize| options.get(number.checked_sub(1)?))
            {
                return Ok(models.clone());
            }
        }
    }
}
