//! The command line. `docs/commands.md` is generated from this file.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use hermes_app::triggers;
use hermes_reflect::internal::choose_hosts;
use hermes_reflect::{Approval, Host, ProviderKind, Scope};
use hermes_think::Phase;

use crate::Failure;

/// What a first run takes for recent history.
pub(crate) const RECENT: &str = "14d";

/// Finds skills and rules in your conversations with coding agents, and stages them, with evidence,
/// for you to approve.
#[derive(Debug, Parser)]
#[command(name = "hermes-reflect", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Connect your agents, so that they learn after each session and get what you approve
    Setup(SetupArgs),
    /// Analyse transcripts, or this project's recent sessions
    Reflect {
        /// Transcripts, folders or databases [default: this project's last 30 days]
        paths: Vec<PathBuf>,
        /// Only the session that you were last active in
        #[arg(long)]
        last: bool,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Analyse every idle session of every agent on this machine
    Batch {
        /// How long a session must have been idle [default: 48, or the configured time]
        #[arg(long, value_name = "HOURS")]
        idle_hours: Option<u32>,
        /// End with a desktop notification
        #[arg(long)]
        notify: bool,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Analyse recent sessions with the model and the daily limit that `setup` was given
    Learn {
        /// Only sessions active since a date (2026-03-01) or within a span (30d)
        #[arg(long, value_name = "TIME", default_value = RECENT)]
        since: String,
        /// Wait for the sessions that hooks have noted; the hooks start this
        #[arg(long, hide = true)]
        watch: bool,
    },
    /// Go through the proposals on a terminal screen
    Review,
    /// List the pending proposals
    List {
        /// Also list those that wait or were decided on
        #[arg(long)]
        all: bool,
        /// List those that are held back as not sure enough
        #[arg(long, conflicts_with = "all")]
        held: bool,
    },
    /// List the installed lessons, with their agents, projects and files
    Lessons {
        /// Only those that hold in the project with this folder, or in this one
        #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
        project: Option<PathBuf>,
        /// Only those with all of these words
        #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
        search: Option<String>,
    },
    /// Stage a lesson in your own words, for this project and every agent on this machine
    Add {
        /// A rule, or the whole text of a SKILL.md; `-` reads it from standard input
        text: String,
        /// Install it at once
        #[arg(long)]
        approve: bool,
        #[command(flatten)]
        approval: ApprovalArgs,
        #[command(flatten)]
        trigger: TriggerArgs,
    },
    /// Change the text or the trigger of a proposal or an installed lesson
    Edit {
        /// Its id, or its skill's name
        id: String,
        /// The new text; `-` reads it from standard input [default: open your editor]
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        #[command(flatten)]
        trigger: TriggerArgs,
        /// Only remind again, and no longer block
        #[arg(long, conflicts_with = "block", help_heading = "Trigger")]
        remind: bool,
        /// Take its trigger off
        #[arg(long, conflicts_with_all = ["TriggerArgs", "remind"], help_heading = "Trigger")]
        no_trigger: bool,
    },
    /// Show a proposal with its diff and evidence
    Show {
        /// Its id, or the first four characters of that
        id: String,
    },
    /// Install proposals where the agents load them, or give lessons to more agents
    Approve {
        /// The proposals
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        approval: ApprovalArgs,
    },
    /// Turn proposals down for good
    Reject {
        /// The proposals
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Why; the model sees this when it finds something similar
        #[arg(long)]
        reason: Option<String>,
    },
    /// Rate a proposal; the model sees this when it finds something similar
    Rate {
        /// The proposal
        id: String,
        /// From 1 to 5
        #[arg(value_parser = clap::value_parser!(u8).range(1..=5))]
        rating: u8,
    },
    /// Join proposals and their evidence into the first
    Merge {
        /// The proposals
        #[arg(required = true, num_args = 2.., value_name = "ID")]
        ids: Vec<String>,
    },
    /// Remove installed lessons
    Retire {
        /// Their ids, or their skills' names
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Remove every lesson that you approved; those of teammates stay
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Take back the last decision
    Undo {
        /// Take back the last decision about this proposal
        id: Option<String>,
    },
    /// See whether lessons worked, which skills get loaded, and what they cost
    Impact {
        /// Transcripts, folders or databases to count first [default: all history]
        paths: Vec<PathBuf>,
        /// Only the project that holds this folder, or this one
        #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
        project: Option<PathBuf>,
        /// Also write a page for the team of one project, with nothing personal on it
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Put quotes from conversations on the page
        #[arg(long, requires = "html")]
        excerpts: bool,
    },
    /// Look for faults in this project's instruction files and in your own, and stage remedies
    Audit {
        /// The project that holds this folder, in place of this one
        #[arg(long, value_name = "FOLDER")]
        project: Option<PathBuf>,
        /// Stage nothing, and ask no model
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        model: ModelArgs,
    },
    /// List the triggers here and their latest firings; explain or pause them
    Triggers {
        #[command(subcommand)]
        action: Option<TriggersCommand>,
    },
    /// Show the queue, recent runs, lessons by session and the next batch
    Status,
    /// Show what was found of each agent, the model, the folders, and what is wrong
    Doctor,
    /// Show each turn of a transcript as it is read, with who said what
    Rounds {
        /// Transcripts, folders or databases
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Read the thoughts that deep_think recorded
    Think(ThinkArgs),
    /// Manage the OpenSpec skills
    #[command(subcommand)]
    Openspec(OpenspecCommand),
    /// Answer one hook event of an agent, read from standard input; always exits with 0
    Hook {
        /// The agent
        #[arg(value_parser = host())]
        host: Host,
        /// The event, for an agent that does not name it
        event: Option<String>,
    },
    /// Print a completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Args)]
pub(crate) struct ApprovalArgs {
    /// The agents to install for [default: the configured ones, or those that it came from]
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host_or_all())]
    to: Vec<String>,
    /// For the team, for you in this project, or for you everywhere [default: as proposed]
    #[arg(long, value_parser = one_of(Scope::ALL.iter().map(Scope::to_string), str::parse::<Scope>))]
    scope: Option<Scope>,
    /// The project's folder [default: the one that it came from]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// Write to a file that has changed since, is generated, is outside the project or is too long
    #[arg(long)]
    force: bool,
    /// Keep the lessons that it contradicts, too
    #[arg(long)]
    keep_both: bool,
    /// Also remove the hand-written lines that it contradicts, as `show` has them
    #[arg(long, conflicts_with = "keep_both")]
    replace: bool,
}

impl TryFrom<ApprovalArgs> for Approval {
    type Error = Failure;

    fn try_from(args: ApprovalArgs) -> Result<Self, Failure> {
        let mut approval = Self::default();
        choose_hosts(&mut approval, args.to)
            .map_err(|error| Failure::new("usage", error.to_string(), "See --help."))?;
        (approval.scope, approval.directory) = (args.scope, args.dir);
        (approval.force, approval.keep_both, approval.replace) =
            (args.force, args.keep_both, args.replace);
        Ok(approval)
    }
}

#[derive(Debug, Args)]
pub(crate) struct TriggerArgs {
    /// Remind the agent when it runs a command with these words, such as 'git push --force'
    #[arg(long, value_name = "WORDS", help_heading = "Trigger")]
    on_command: Option<String>,
    /// Remind it when it edits such a file; with the next two, only these edits count
    #[arg(long, value_name = "GLOB", help_heading = "Trigger")]
    on_edit: Option<String>,
    /// Send it back if it has edited files and this has not run since, or has failed
    #[arg(long, value_name = "COMMAND", help_heading = "Trigger")]
    before_finish: Option<String>,
    /// Send it back if it has edited files, and none of these
    #[arg(long, value_name = "GLOB", help_heading = "Trigger")]
    must_edit: Option<String>,
    /// Only edits whose new lines match this regular expression
    #[arg(long, value_name = "PATTERN", requires = "on_edit", help_heading = "Trigger")]
    containing: Option<String>,
    /// With --on-command: the words of the command's right form, which does not match
    #[arg(long, value_name = "WORDS", help_heading = "Trigger")]
    unless: Option<String>,
    /// Only on such a git branch
    #[arg(long, value_name = "GLOB", help_heading = "Trigger")]
    on_branch: Option<String>,
    /// Stop the command or the edit, and do not just remind
    #[arg(long, help_heading = "Trigger")]
    block: bool,
}

impl From<TriggerArgs> for triggers::Options {
    fn from(args: TriggerArgs) -> Self {
        let mut options = Self { block: args.block.then_some(true), ..Self::default() };
        let own = &mut options.conditions;
        (own.on_command, own.unless, own.on_edit, own.containing) =
            (args.on_command, args.unless, args.on_edit, args.containing);
        (own.before_finish, own.must_edit, own.on_branch) =
            (args.before_finish, args.must_edit, args.on_branch);
        options
    }
}

#[derive(Debug, Subcommand)]
pub(crate) enum TriggersCommand {
    /// Say of each trigger why a command or an edit would set it off, or would not
    Explain {
        /// The command line, in quotes, or with --edit the path
        subject: String,
        /// It is an edit, which adds this text
        #[arg(long, value_name = "TEXT", num_args = 0..=1, require_equals = true, default_missing_value = "")]
        edit: Option<String>,
    },
    /// Let every call run, in every agent
    Pause {
        /// For how long, such as 2h [default: until you resume]
        span: Option<String>,
    },
    /// End a pause
    Resume,
}

#[derive(Debug, Args)]
pub(crate) struct RunArgs {
    /// Only these agents
    #[arg(long, value_delimiter = ',', value_parser = host())]
    pub host: Vec<Host>,
    /// Only the project that holds this folder
    #[arg(long, value_name = "FOLDER")]
    pub project: Option<PathBuf>,
    /// Only sessions active since a date (2026-03-01) or within a span (30d)
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    #[command(flatten)]
    pub model: ModelArgs,
    /// Send and store nothing; show the scan requests and an estimate
    #[arg(long, help_heading = "Model")]
    pub dry_run: bool,
}

#[derive(Debug, Args)]
pub(crate) struct ModelArgs {
    /// Use no model; this is the default when none is named
    #[arg(long, help_heading = "Model")]
    pub offline: bool,
    /// How the model is reached
    #[arg(long, help_heading = "Model")]
    pub provider: Option<ProviderArg>,
    /// The model's name
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    pub model: Option<String>,
    /// The server, in place of the vendor's
    #[arg(long, value_name = "URL", help_heading = "Model")]
    pub base_url: Option<String>,
    /// A program that reads the prompt on stdin and prints the reply
    #[arg(long, value_name = "LINE", help_heading = "Model")]
    pub command: Option<String>,
    /// The most tokens to spend [default: 400000, or the configured budget]
    #[arg(long, value_name = "TOKENS", help_heading = "Model")]
    pub budget: Option<u64>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum ProviderArg {
    Openai,
    Anthropic,
    Command,
    Claude,
    Codex,
}

impl From<ProviderArg> for ProviderKind {
    fn from(provider: ProviderArg) -> Self {
        match provider {
            ProviderArg::Openai => Self::OpenAi,
            ProviderArg::Anthropic => Self::Anthropic,
            ProviderArg::Command => Self::Command,
            ProviderArg::Claude => Self::Claude,
            ProviderArg::Codex => Self::Codex,
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct SetupArgs {
    /// The agents [default: all on this machine]
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host_or_all())]
    pub to: Vec<String>,
    /// Ask nothing. By itself this agrees to no spending
    #[arg(long, short)]
    pub yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Take back what `setup` did; your lessons and proposals stay
    #[arg(long, conflicts_with_all = ["provider", "model", "base_url", "command", "daily_tokens"])]
    pub remove: bool,
    /// Allow a model for learning after sessions: `own` is each agent's own, and `none` is offline
    #[arg(long, help_heading = "Model", value_parser = provider_or(["own", "none"]))]
    pub provider: Option<String>,
    /// The model's name
    #[arg(long, value_name = "NAME", requires = "provider", help_heading = "Model")]
    pub model: Option<String>,
    /// The server, in place of the vendor's
    #[arg(long, value_name = "URL", requires = "provider", help_heading = "Model")]
    pub base_url: Option<String>,
    /// A program that reads the prompt on stdin and prints the reply
    #[arg(long, value_name = "LINE", requires = "provider", help_heading = "Model")]
    pub command: Option<String>,
    /// The most tokens to spend in a day [default: 200000]
    #[arg(long, value_name = "TOKENS", help_heading = "Model")]
    pub daily_tokens: Option<u64>,
}

fn provider_or(more: [&'static str; 2]) -> PossibleValuesParser {
    let providers = ProviderArg::value_variants().iter().filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new(providers.chain(more.map(Into::into)))
}

#[derive(Debug, Args)]
pub(crate) struct ThinkArgs {
    /// Trace files [default: those of OpenCode and Hermes Agent]
    pub traces: Vec<PathBuf>,
    /// Keep printing new thoughts
    #[arg(long, short)]
    pub follow: bool,
    /// Only this session
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Only this phase
    #[arg(long, value_parser = one_of(Phase::ALL.iter().map(Phase::to_string), str::parse::<Phase>))]
    pub phase: Option<Phase>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum OpenspecCommand {
    /// Generate the skills from your own OpenSpec CLI
    Sync,
}

fn one_of<T, E>(
    names: impl Iterator<Item = String>,
    parse: fn(&str) -> Result<T, E>,
) -> impl TypedValueParser<Value = T>
where
    T: Clone + Send + Sync + 'static,
    E: std::error::Error + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(move |name| parse(&name))
}

fn host() -> impl TypedValueParser<Value = Host> {
    one_of(Host::ALL.iter().map(Host::to_string), str::parse::<Host>)
}

fn host_or_all() -> PossibleValuesParser {
    PossibleValuesParser::new(Host::ALL.iter().map(Host::to_string).chain(["all".to_owned()]))
}

pub(crate) fn reference() -> String {
    fn section(command: &mut clap::Command, page: &mut String) {
        let name = command.get_bin_name().unwrap_or(command.get_name()).to_owned();
        let help = command.render_help().to_string();
        let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
        page.push_str(&format!("\n## {name}\n\n```text\n{}\n```\n", lines.join("\n")));
        command
            .get_subcommands_mut()
            .filter(|command| command.get_name() != "help")
            .for_each(|command| section(command, page));
    }
    let (mut command, mut page) = (Cli::command().term_width(100), String::new());
    command.build();
    section(&mut command, &mut page);
    page
}
