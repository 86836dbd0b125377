"""The shapes of arguments and results.

Results are plain dictionaries, equal to the command's ``--json`` output. Later versions may add
keys and values. Times are RFC 3339 strings.
"""

from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

__all__ = [
    "Call",
    "Conflict",
    "Decision",
    "Dropped",
    "Evidence",
    "Host",
    "Impact",
    "Kind",
    "Learned",
    "LessonImpact",
    "Model",
    "Overview",
    "Period",
    "Prompt",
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
    "Spending",
    "Status",
]

Host = Literal["opencode", "hermes", "claude-code", "codex"]
Scope = Literal["project", "local", "user"]
Kind = Literal["workflow", "domain", "context", "principle"]
Status = Literal[
    "pending",
    "stale",
    "waiting",
    "approved",
    "rejected",
    "dismissed",
    "merged",
    "superseded",
    "retired",
]


class Prompt(TypedDict):
    """A request to a model. ``system`` describes the reply too, so ``schema`` may be ignored."""

    system: str
    user: str
    schema: dict[str, Any]
    max_output_tokens: int


class Reply(TypedDict):
    """What a model answered. Token counts that are missing are estimated."""

    text: str
    finish: NotRequired[Literal["complete", "cut_off", "refused", "unknown"]]
    input_tokens: NotRequired[int | None]
    output_tokens: NotRequired[int | None]


Model = Callable[[Prompt], str | Reply]
"""Answers a prompt. It is called from several threads at once. An exception fails that request."""


class RoundCounts(TypedDict):
    """All rounds, those not seen before, and those of the new that are left for a later run."""

    total: int
    new: int
    deferred: int


class Spending(TypedDict):
    """What a run spent. ``name`` is ``None`` offline."""

    name: str | None
    calls: int
    input_tokens: int
    output_tokens: int
    estimated: bool


class Dropped(TypedDict):
    """A finding that did not pass the checks."""

    title: str
    reason: str


class Skipped(TypedDict):
    """A source that could not be read."""

    path: str
    reason: str


class Report(TypedDict):
    """What a run did. Check ``failures``: a run that its model let down raises nothing."""

    sessions: int
    unchanged: int
    too_recent: int
    rounds: RoundCounts
    model: Spending
    staged: list[str]
    updated: list[str]
    waiting: int
    unextracted: int
    dropped: list[Dropped]
    skipped: list[Skipped]
    warnings: list[str]
    failures: list[str]
    interrupted: bool
    prompts: NotRequired[list[Prompt]]
    estimated_tokens: NotRequired[int]


class Call(TypedDict):
    """A tool call."""

    name: str
    outcome: Literal["ok", "failed", "rejected", "unknown"]


class Round(TypedDict):
    """A turn and the work that followed. ``user`` is ``None`` if no person opened it."""

    host: Host
    session: str
    time: str | None
    user: str | None
    asides: list[str]
    tools: list[Call]
    score: float


class Evidence(TypedDict):
    """A redacted quote that code found in a conversation."""

    session: str
    speaker: Literal["user", "pasted", "assistant", "tool"]
    quote: str
    host: Host
    time: str | None


class Conflict(TypedDict):
    """A text that a proposal contradicts. ``path`` is ``None`` for an earlier proposal."""

    text: str
    path: str | None


class Proposal(TypedDict):
    """A skill or rule. ``path`` is its Markdown file; ``targets`` are what approval writes."""

    id: str
    kind: Kind
    title: str
    status: Status
    path: str
    batch: str
    scope: Scope
    hosts: list[Host]
    project: str | None
    text: str
    diff: str | None
    conflict: Conflict | None
    targets: list[str]
    tokens: int
    warnings: list[str]
    rating: int | None
    reason: str | None
    evidence: list[Evidence]


class Decision(TypedDict):
    """What a decision changed. After ``undo``, ``action`` is the one that was taken back."""

    action: str
    ids: list[str]
    written: list[str]
    notes: list[str]


class Run(TypedDict):
    """An earlier run and its cost."""

    time: str
    command: str
    model: str | None
    rounds: int
    calls: int
    input_tokens: int
    output_tokens: int
    estimated: bool
    proposals: int


class Learned(TypedDict):
    """A lesson in short."""

    id: str
    kind: Kind
    title: str
    status: Status


class SessionLessons(TypedDict):
    """The installed and undecided lessons that cite a session."""

    host: Host
    session: str
    lessons: list[Learned]


class Overview(TypedDict):
    """Counts of proposals, the latest runs, and the lessons by session."""

    pending: int
    stale: int
    waiting: int
    approved: int
    rejected: int
    nominations: int
    runs: list[Run]
    sessions: list[SessionLessons]
    next_batch: str | None


class Period(TypedDict):
    """Rounds with a mistake against the chances for it, and the times of the first and last."""

    occurrences: int
    chances: int
    first: str | None
    last: str | None


class Recurrence(TypedDict):
    """How often a mistake was made before approval and after.

    The chances are runs of ``command``, else rounds. With too little history there is no verdict.
    """

    command: str | None
    before: Period
    after: Period
    verdict: Literal["held", "reduced", "violated"] | None
    evidence: list[Evidence]


class LessonImpact(TypedDict):
    """An installed lesson. ``tokens`` is what it adds to every request."""

    id: str
    kind: Kind
    title: str
    approved: str
    tokens: int
    recurrence: Recurrence | None


class SkillUse(TypedDict):
    """A skill on disk. ``id`` is ``None`` for the person's own."""

    name: str
    path: str
    id: str | None
    loads: int
    last_loaded: str | None
    unused: bool
    tokens: int


class Impact(TypedDict):
    """Whether installed lessons stopped the corrections, whether skills load, and their cost."""

    lessons: list[LessonImpact]
    skills: list[SkillUse]
    rule_tokens: int
    rule_budget: int
    advice: list[str]
    warnings: list[str]
