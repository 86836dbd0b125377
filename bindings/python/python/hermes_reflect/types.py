# Generated from the Rust types by crates/hermes-app/tests/app/generated.rs.
"""The shapes of arguments and results.

Results are plain dictionaries, equal to the command's ``--json`` output. Later versions may add
keys and values. Times are RFC 3339 strings.
"""

from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

__all__ = [
    "Added",
    "Audit",
    "AuditFinding",
    "Backtest",
    "BacktestExample",
    "Call",
    "Conflict",
    "Decision",
    "Dropped",
    "Evidence",
    "Finish",
    "FlawKind",
    "Host",
    "Impact",
    "Kind",
    "Learned",
    "Lesson",
    "LessonImpact",
    "LessonState",
    "Model",
    "Outcome",
    "Overview",
    "Passage",
    "Period",
    "Prompt",
    "PromptCost",
    "Proposal",
    "Recurrence",
    "Reply",
    "Report",
    "Round",
    "RoundCounts",
    "Run",
    "Scope",
    "SessionLessons",
    "SkillUse",
    "Skipped",
    "Speaker",
    "Spending",
    "Status",
    "Trigger",
    "Usage",
    "Verdict",
    "Voice",
    "Week",
]


Finish = Literal["complete", "cut_off", "refused", "unknown"]
"""Why a model stopped writing."""


class Reply(TypedDict):
    """What a model answered. Token counts that are missing are estimated."""
    text: str
    """The answer, without any reasoning."""
    finish: NotRequired[Finish]
    """Why the model stopped."""
    input_tokens: NotRequired[int | None]
    """Tokens read, cached ones included, if the provider says."""
    output_tokens: NotRequired[int | None]
    """Tokens written, reasoning included, if the provider says."""
    microdollars: NotRequired[int | None]
    """What it cost, in millionths of a US dollar, if the provider says."""


class Dropped(TypedDict):
    """Something that did not pass."""
    title: str
    """The finding's title."""
    reason: str
    """Why."""


class Prompt(TypedDict):
    """One request to a model."""
    system: str
    """The instructions. They describe the reply's shape too, so `schema` may be ignored."""
    user: str
    """The material to work on."""
    schema: dict[str, Any]
    """A JSON Schema of the reply, in the form that strict modes accept."""
    max_output_tokens: int
    """The most that the reply may cost."""


class RoundCounts(TypedDict):
    """Counts of rounds."""
    total: int
    """All, copies included."""
    new: int
    """Those that this analysis had not seen."""
    deferred: int
    """The new ones that are left for a later run: unfinished, over budget, or in a failed request."""


class Skipped(TypedDict):
    """A source that could not be read."""
    path: str
    """The file, folder or database."""
    reason: str
    """Why."""


class Spending(TypedDict):
    """What a run spent."""
    name: str | None
    """The model; `None` for an offline run."""
    calls: int
    """Requests made."""
    input_tokens: int
    """Tokens sent."""
    output_tokens: int
    """Tokens received."""
    estimated: bool
    """Whether a provider gave no usage, so that the counts are partly estimates."""
    microdollars: int | None
    """What it cost, in millionths of a US dollar, if the provider says."""


class Report(TypedDict):
    """The outcome of a run. Check `failures`: a run that a model let down still keeps what it finished."""
    sessions: int
    """The sessions that were chosen, whether or not they had to be read."""
    unchanged: int
    """Those of them that were unchanged and not read again."""
    too_recent: int
    """Sessions that a batch left for later because they have not been idle long enough."""
    rounds: RoundCounts
    """The rounds of the chosen sessions."""
    model: Spending
    """What the model was asked."""
    staged: list[str]
    """The proposals that entered the queue."""
    updated: list[str]
    """Earlier proposals that gained evidence."""
    waiting: int
    """Proposals that wait for room in the queue."""
    held: int
    """Proposals that are held back as not sure enough, from this run and earlier ones."""
    unextracted: int
    """Nominated rounds whose extraction the budget or a failure left for the next run."""
    dropped: list[Dropped]
    """Findings and quotes that did not pass."""
    skipped: list[Skipped]
    """Sources that could not be read."""
    warnings: list[str]
    """Damage that was worked around."""
    failures: list[str]
    """Requests that failed. Their rounds are left for the next run."""
    interrupted: bool
    """Whether the run was cancelled."""
    prompts: NotRequired[list[Prompt]]
    """In a dry run, the exact scan requests."""
    estimated_tokens: NotRequired[int]
    """In a dry run, an estimate of the tokens of those requests and their replies."""


Kind = Literal["workflow", "domain", "context", "principle"]
"""What a lesson says."""


Host = Literal["opencode", "hermes", "claude-code", "codex", "copilot-cli", "pi", "gemini-cli", "qwen-code", "cursor"]
"""A coding agent."""


Speaker = Literal["user", "pasted", "assistant", "tool", "unknown"]
"""Who said a quote. Code records this, never the model."""


class Evidence(TypedDict):
    """A redacted quote that code found in a conversation."""
    session: str
    """The host's id of the session."""
    speaker: Speaker
    """Who said it."""
    quote: str
    """What was said."""
    host: Host
    """The agent."""
    time: str | None
    """When the round began."""


class Period(TypedDict):
    """Occurrences against chances."""
    occurrences: int
    """Rounds with the correction or failure."""
    chances: int
    """Runs of the command, or rounds."""
    first: str | None
    """The first chance."""
    last: str | None
    """The last chance."""


Verdict = Literal["held", "reduced", "violated"]
"""Whether a lesson worked."""


class Recurrence(TypedDict):
    """How often a lesson's mistake was made."""
    command: str | None
    """The command whose runs are the chances; `None` when they are rounds."""
    before: Period
    """Up to the approval."""
    after: Period
    """Since the approval."""
    verdict: Verdict | None
    """`None` when it cannot be told."""
    cannot_tell: str | None
    """Why not, and what would make it possible."""
    evidence: list[Evidence]
    """A quote of each occurrence, oldest first."""


class Trigger(TypedDict):
    """When an agent is reminded of a lesson, or stopped."""
    on_command: NotRequired[str]
    """The words of a command, such as `git push --force`."""
    unless: NotRequired[str]
    """The words of the command's right form, such as `uv run pytest`, which does not match."""
    on_edit: NotRequired[str]
    """A glob of the files that are edited. With `before_finish` or `must_edit`, it only says which edits call for those."""
    containing: NotRequired[str]
    """A regular expression that the new text of an edit must hold."""
    on_branch: NotRequired[str]
    """A glob of the git branches on which it holds."""
    before_finish: NotRequired[str]
    """A command that must have run after the last edit, and not failed."""
    must_edit: NotRequired[str]
    """A glob of files of which one must be edited if others are."""
    block: NotRequired[bool]
    """Stop the call, and do not just remind. Set this only on a person's word."""


class LessonImpact(TypedDict):
    """One installed lesson."""
    id: str
    """The proposal's id."""
    kind: Kind
    """What it says."""
    title: str
    """One line."""
    project: str | None
    """The project that it is installed in; `None` if it holds in all."""
    approved: str
    """When it was approved."""
    tokens: int
    """An estimate of the tokens that it adds to every request."""
    recurrence: Recurrence | None
    """`None` if no correction or failure is behind it, as with a routine."""
    trigger: Trigger | None
    """Its trigger, if it has one that is approved."""
    caught: int
    """How often that has reminded, stopped or sent back an agent, as far as the log goes back."""


class SkillUse(TypedDict):
    """How a skill is used."""
    name: str
    """Its name."""
    path: str
    """Its `SKILL.md`."""
    id: str | None
    """The proposal that installed it; `None` for one that was not approved here."""
    loads: int
    """Rounds in which it was loaded."""
    last_loaded: str | None
    """When it was last loaded."""
    unused: bool
    """Whether it was never loaded, in enough history to say so."""
    tokens: int
    """An estimate of the tokens that its name and description add to every request."""


class Week(TypedDict):
    """One week."""
    start: str
    """Its Monday in UTC, as `2026-03-02`."""
    turns: int
    """The turns of conversation in it."""
    turns_read_by_model: int
    """Those that a model has read. In the others, a repeat shows only if it has the same words."""
    repeated: int
    """The turns in which the person said again what they had said in an earlier session."""
    caught: int
    """How often a trigger reminded, stopped or sent back an agent."""


class Impact(TypedDict):
    """What the installed lessons and skills do and cost."""
    weeks: list[Week]
    """The latest weeks in which you worked, oldest first."""
    lessons: list[LessonImpact]
    """Every installed lesson."""
    skills: list[SkillUse]
    """Every skill on disk, ours or not."""
    rule_tokens: int
    """An estimate of the tokens of all our rules together."""
    rule_budget: int
    """The configured budget for our rules in one prompt."""
    advice: list[str]
    """What to do, in sentences."""
    warnings: list[str]
    """History that could not be read."""


FlawKind = Literal["duplicate", "conflict", "missing-path", "not-loaded", "cut-short", "damaged", "broken", "causes-failure"]
"""What kind of fault an audit has found."""


class AuditFinding(TypedDict):
    """One fault."""
    kind: FlawKind
    """What kind it is."""
    text: str
    """What is wrong."""
    files: list[str]
    """The files that it is in."""
    proposal: str | None
    """The id of the undecided proposal that would mend it."""


class PromptCost(TypedDict):
    """What instructions and the descriptions of skills add to one agent's every request."""
    host: Host
    """The agent."""
    tokens: int
    """An estimate of the tokens."""
    files: list[str]
    """The instruction files that it loads."""
    skills: int
    """The number of skills that it lists."""


class Audit(TypedDict):
    """What an audit found."""
    project: str | None
    """The checkout whose files were looked at, besides the person's own."""
    findings: list[AuditFinding]
    """What is wrong."""
    costs: list[PromptCost]
    """What each agent's every request pays for."""
    model: Spending
    """What a model was asked. Without one, contradictions in other words are not found."""
    warnings: list[str]
    """What could not be read or asked."""


Outcome = Literal["ok", "failed", "rejected", "unknown"]
"""How a tool call ended."""


class Call(TypedDict):
    """A tool call."""
    name: str
    """The host's name for the tool."""
    outcome: Outcome
    """How it ended."""


Voice = Literal["typed", "pasted", "host", "unknown"]
"""Who wrote a text that is stored as the user's."""


class Passage(TypedDict):
    """A stretch of a message."""
    speaker: Voice
    """Who wrote it."""
    text: str
    """The text."""


class Round(TypedDict):
    """A round as a parser sees it, with secrets redacted."""
    host: Host
    """The agent."""
    session: str
    """The host's id of the session."""
    time: str | None
    """When it began."""
    user: str | None
    """The turn, without the blocks that were marked off in it; `None` when a plan, a command or another agent opened the round."""
    asides: list[str]
    """Words that the person typed into a rejection, an answer, a queue or a command's arguments."""
    passages: list[Passage]
    """All of that and the blocks, each passage with who wrote it."""
    tools: list[Call]
    """The tool calls."""
    score: float
    """How likely it is to hold a lesson, from 0 to 1."""


class BacktestExample(TypedDict):
    """One firing in the past."""
    day: str | None
    """The day, as `2026-03-01`."""
    subject: str
    """The command, the path, or what was owed."""
    then: str | None
    """The failure or the person's words that followed."""


class Backtest(TypedDict):
    """What a trigger would have done in the person's history."""
    fired: int
    """The calls that it matches, and the turns that it would have sent back."""
    sessions: int
    """The sessions that those are in."""
    sessions_read: int
    """All sessions that it would have applied to."""
    followed: int
    """The firings after which the call failed or was refused, or the person brought the subject up."""
    is_noisy: bool
    """Whether that is fewer than half of them."""
    is_upper_bound: bool
    """Whether it has a condition that history does not record, and so may fire less often."""
    examples: list[BacktestExample]
    """A few firings, the latest first, with and without a sequel."""


class Conflict(TypedDict):
    """A text that a proposal contradicts."""
    text: str
    """What it says."""
    path: str | None
    """The file that has it; `None` for an earlier proposal."""
    lesson: str | None
    """The id of the lesson or proposal; `None` for a text of the person's own."""
    diff: str | None
    """For a line of the person's own, what approving with `replace` would remove."""
    is_replaced: bool
    """Whether approval, with the choices given, removes it."""


Scope = Literal["project", "local", "user"]
"""Whom a lesson is installed for."""


Status = Literal["pending", "stale", "waiting", "approved", "rejected", "dismissed", "merged", "superseded", "retired", "held"]
"""Where a proposal stands."""


class Proposal(TypedDict):
    """A skill or rule, with the evidence for it."""
    id: str
    """Names it in commands."""
    kind: Kind
    """What it says."""
    title: str
    """One line."""
    status: Status
    """Where it stands."""
    path: str
    """Its Markdown file, which a person may edit while it is staged."""
    batch: str
    """The run that found it, as `<date>/<batch>`."""
    scope: Scope
    """Whom it is for."""
    hosts: list[Host]
    """The agents that it is for."""
    project: str | None
    """The project that it came from."""
    text: str
    """The text of its file."""
    diff: str | None
    """For an edit to an installed skill or to a rules file, the change as a unified diff."""
    conflict: Conflict | None
    """The first of `conflicts`."""
    conflicts: list[Conflict]
    """What it contradicts, in the files as they are now and among earlier proposals."""
    targets: list[str]
    """The files that approval writes, or wrote."""
    tokens: int
    """An estimate of the tokens that it adds to every request."""
    trigger: Trigger | None
    """When its agent is reminded of it, or stopped."""
    backtest: Backtest | None
    """What the trigger would have done in the person's history. Only `show` works this out."""
    warnings: list[str]
    """What to know before approving."""
    why: str
    """What speaks for it, such as "you asked for this in 9 sessions"."""
    rating: int | None
    """From 1 to 5."""
    reason: str | None
    """Why it was rejected, superseded or held."""
    evidence: list[Evidence]
    """What it rests on, oldest first. A lesson that the person added has none."""


class Run(TypedDict):
    """A run of `reflect` or `batch`."""
    time: str
    """When it started."""
    command: str
    """`reflect`, `batch`, or `learn` for a run within the daily limit."""
    model: str | None
    """The model; `None` for an offline run."""
    rounds: int
    """Rounds analysed."""
    calls: int
    """Requests made."""
    input_tokens: int
    """Tokens sent."""
    output_tokens: int
    """Tokens received."""
    estimated: bool
    """Whether any of the token counts is an estimate."""
    microdollars: int | None
    """What it cost, in millionths of a US dollar, if the provider says."""
    proposals: int
    """New proposals."""
    failure: str | None
    """Why the first of its failed requests failed."""


class Learned(TypedDict):
    """A lesson in short."""
    id: str
    """The proposal's id."""
    kind: Kind
    """What it says."""
    title: str
    """One line."""
    status: Status
    """Where it stands."""


class SessionLessons(TypedDict):
    """What was learned from one session."""
    host: Host
    """The agent."""
    session: str
    """The host's id of the session."""
    project: str | None
    """The project that it was in."""
    lessons: list[Learned]
    """The installed and undecided lessons that cite it."""


class Usage(TypedDict):
    """What models were asked."""
    day: str | None
    """The day in UTC, as `2026-03-01`; `None` for the sum of all."""
    input_tokens: int
    """Tokens sent."""
    output_tokens: int
    """Tokens received."""
    estimated: bool
    """Whether the counts are partly estimates."""
    microdollars: int | None
    """The costs that providers reported, in millionths of a US dollar."""


class Overview(TypedDict):
    """The state of a home."""
    pending: int
    """Staged proposals."""
    stale: int
    """Those of them that are stale."""
    waiting: int
    """Proposals that wait for room in the queue."""
    held: int
    """Proposals that are held back as not sure enough."""
    approved: int
    """Lessons that were approved here and that an agent loads."""
    rejected: int
    """Rejected and dismissed proposals."""
    nominations: int
    """Nominated rounds that wait for a second sighting or for extraction."""
    runs: list[Run]
    """The latest runs, newest first."""
    usage_by_day: list[Usage]
    """What models were asked on each of the latest days that they were, newest first."""
    usage: Usage
    """What they were asked in all."""
    daily_tokens: int | None
    """The daily limit of runs that start by themselves; `None` if those use no model."""
    daily_tokens_spent: int
    """How much of it is spent today."""
    sessions: list[SessionLessons]
    """The sessions that lessons came from, latest first."""
    next_batch: str | None
    """When the next weekly batch is due; `None` if it is off, or no plugin is there to run it."""


LessonState = Literal["installed", "edited", "absent"]
"""How the files compare with what was approved."""


class Lesson(TypedDict):
    """An installed rule or skill, as its files have it now."""
    id: str
    """Names it in commands, however it is reworded."""
    title: str
    """One line."""
    text: str
    """The rule, the skill's file, or the passage that an edit put into a skill."""
    is_skill: bool
    """Whether it is a skill or a part of one, and not a rule."""
    state: LessonState
    """How the files compare with what was approved."""
    scope: Scope
    """Whom it is for."""
    project: str | None
    """The checkout that has it; `None` if it holds in all projects."""
    hosts: list[Host]
    """The agents that load it."""
    files: list[str]
    """The files that have it or, if none does, that had it."""
    approved_here: bool
    """False if it came with the project, from someone else."""
    trigger: Trigger | None
    """When an agent is reminded of it, or stopped."""
    trigger_is_approved: bool
    """Whether this person has approved that trigger, without which it does nothing."""
    notes: list[str]
    """What the person should know, such as that an agent has stopped loading it."""


class Added(TypedDict):
    """What adding a lesson did."""
    id: str
    """The lesson's id."""
    action: str
    """The command, such as `approve`; after `undo`, the one that was undone."""
    ids: list[str]
    """The proposals that changed."""
    written: list[str]
    """The files that were written or removed."""
    notes: list[str]
    """What else the person should know."""


class Decision(TypedDict):
    """What a decision did."""
    action: str
    """The command, such as `approve`; after `undo`, the one that was undone."""
    ids: list[str]
    """The proposals that changed."""
    written: list[str]
    """The files that were written or removed."""
    notes: list[str]
    """What else the person should know."""


Model = Callable[[Prompt], str | Reply]
"""Answers a prompt. It is called from several threads at once. An exception fails that request."""
