# Generated from the Rust types by crates/hermes-app/tests/app/generated.rs.
"""The calls of the native module, for the type checker."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, Protocol, TypedDict, Unpack, overload

from .types import Added, Audit, Decision, Host, Impact, Lesson, Overview, Proposal, Report, Round, Scope, Trigger


class ReflectArguments(TypedDict):
    paths: NotRequired[Sequence[str] | None]
    offline: NotRequired[bool]
    budget: NotRequired[int | None]
    dry_run: NotRequired[bool]


class BatchArguments(TypedDict):
    hosts: NotRequired[Sequence[Host] | None]
    project: NotRequired[str | None]
    since: NotRequired[str | None]
    idle_hours: NotRequired[int | None]
    offline: NotRequired[bool]
    budget: NotRequired[int | None]
    dry_run: NotRequired[bool]


class ImpactArguments(TypedDict):
    paths: NotRequired[Sequence[str] | None]
    project: NotRequired[str | None]


class AuditArguments(TypedDict):
    project: NotRequired[str | None]
    offline: NotRequired[bool]
    dry_run: NotRequired[bool]


class PathArguments(TypedDict):
    paths: NotRequired[Sequence[str] | None]


class ListArguments(TypedDict):
    all: NotRequired[bool]
    held: NotRequired[bool]


class IdArguments(TypedDict):
    id: str


class Nothing(TypedDict):
    """The arguments of a call that takes none."""


class LessonArguments(TypedDict):
    project: NotRequired[str | None]
    search: NotRequired[str | None]


class AddArguments(TypedDict):
    text: str
    hosts: NotRequired[Sequence[Host] | None]
    all_hosts: NotRequired[bool]
    scope: NotRequired[Scope | None]
    directory: NotRequired[str | None]
    approve: NotRequired[bool]
    trigger: NotRequired[Trigger | None]


class EditArguments(TypedDict):
    id: str
    text: str


class TriggerArguments(TypedDict):
    id: str
    trigger: NotRequired[Trigger | None]


class ApproveArguments(TypedDict):
    ids: Sequence[str]
    hosts: NotRequired[Sequence[Host] | None]
    scope: NotRequired[Scope | None]
    directory: NotRequired[str | None]
    force: NotRequired[bool]
    keep_both: NotRequired[bool]
    all_hosts: NotRequired[bool]
    replace: NotRequired[bool]


class RejectArguments(TypedDict):
    ids: Sequence[str]
    reason: NotRequired[str | None]


class RateArguments(TypedDict):
    id: str
    rating: int


class MergeArguments(TypedDict):
    ids: Sequence[str]


class RetireArguments(TypedDict):
    ids: Sequence[str]


class UndoArguments(TypedDict):
    id: NotRequired[str | None]


class Notification(TypedDict):
    text: str


class PluginEvent(TypedDict):
    host: Host
    name: str
    """The host's name for it."""
    fields: Any
    """In the form that Claude Code has."""


class OfHost(TypedDict):
    host: Host


class Section(TypedDict):
    """Text for the system prompt."""
    id: str
    text: str
    tools: Sequence[str]
    """The text is of use only in a request that offers one of these tools."""


class Addition(TypedDict):
    """The start of a request, in the wire format that `api_mode` names."""
    api_mode: str
    request: Any
    """Of `messages` it needs only the first."""
    section: Section


class Sender(TypedDict):
    """Who wrote through a gateway. A field that the host did not give is empty."""
    platform: NotRequired[str]
    source: NotRequired[str]
    """What the session was started from, such as `cli`."""
    user: NotRequired[str]
    chat_type: NotRequired[str]
    session_key: NotRequired[str]
    """Like `agent:main:telegram:dm:12345`."""


class Asker(TypedDict):
    sender: NotRequired[Sender | None]
    session: NotRequired[str | None]


class Reflection(TypedDict):
    """A reflection that was allowed, and can go into the background."""
    session: str
    directory: str


class TypedCommand(TypedDict):
    sender: NotRequired[Sender | None]
    typed: NotRequired[str]
    """What the person typed after the command's name."""
    session: NotRequired[str | None]


class ToolInput(TypedDict):
    sender: NotRequired[Sender | None]
    input: NotRequired[Any]
    """What the model passed, unchecked."""


class OpenSpecCall(TypedDict):
    name: str
    arguments: NotRequired[Any]


class Answer(TypedDict):
    """What we have to say to an event. It never allows or rewrites anything, since that would skip the agent's own question to the person."""
    refusal: str | None
    """Why what was about to happen must not."""
    for_model: str | None
    """A text for the model alone."""
    for_person: str | None
    """A text for the person alone."""


class Notice(TypedDict):
    """Something to tell the person outside a turn."""
    text: str
    failed: bool
    desktop: bool
    """Whether it calls for a desktop notification too."""


class Learned2(TypedDict):
    """What a plugin's turn at learning came to."""
    notice: Notice | None
    """What to tell the person."""
    again_in: int | None
    """In how many milliseconds to ask again."""


class ToolSpec(TypedDict):
    """What a host needs to offer a tool."""
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""


class ThinkPlugin(TypedDict):
    tool: ToolSpec
    section: Section


class Command(TypedDict):
    name: str
    description: str
    args_hint: str


class ReflectPlugin(TypedDict):
    reflect_tool: ToolSpec
    proposals_tool: ToolSpec
    reflect_command: Command
    review_command: Command
    terminal_help: str
    """The help of `hermes reflect`."""
    started: str
    already_running: str


class Skill(TypedDict):
    """A folder with a `SKILL.md`."""
    name: str
    """The folder's name."""
    description: str
    """From the front matter; empty when that cannot be read."""
    path: str
    """The path of its `SKILL.md`."""
    generated_by: str | None
    """The version of the CLI that wrote it."""


class Tool(TypedDict):
    """What a host needs to offer a tool to a model."""
    name: str
    """The name to give [`call`]."""
    description: str
    """For the model. The first 60 characters stand alone, since some hosts show no more."""
    parameters: Any
    """A JSON Schema without references or unions."""
    needs_cli: bool
    """Whether to hide the tool while [`Cli::find`](crate::Cli::find) fails."""


class OpenSpecPlugin(TypedDict):
    tools: Sequence[Tool]
    skills: Sequence[Skill]
    section: Section
    notice: str | None
    """Why there are no skills, or old ones."""


class Call(Protocol):
    @overload
    def __call__(self, verb: Literal["reflect"], /, **arguments: Unpack[ReflectArguments]) -> Report: ...
    @overload
    def __call__(self, verb: Literal["batch"], /, **arguments: Unpack[BatchArguments]) -> Report: ...
    @overload
    def __call__(self, verb: Literal["impact"], /, **arguments: Unpack[ImpactArguments]) -> Impact: ...
    @overload
    def __call__(self, verb: Literal["audit"], /, **arguments: Unpack[AuditArguments]) -> Audit: ...
    @overload
    def __call__(self, verb: Literal["rounds"], /, **arguments: Unpack[PathArguments]) -> list[Round]: ...
    @overload
    def __call__(self, verb: Literal["list"], /, **arguments: Unpack[ListArguments]) -> list[Proposal]: ...
    @overload
    def __call__(self, verb: Literal["show"], /, **arguments: Unpack[IdArguments]) -> Proposal: ...
    @overload
    def __call__(self, verb: Literal["status"], /, **arguments: Unpack[Nothing]) -> Overview: ...
    @overload
    def __call__(self, verb: Literal["lessons"], /, **arguments: Unpack[LessonArguments]) -> list[Lesson]: ...
    @overload
    def __call__(self, verb: Literal["add"], /, **arguments: Unpack[AddArguments]) -> Added: ...
    @overload
    def __call__(self, verb: Literal["edit"], /, **arguments: Unpack[EditArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["set_trigger"], /, **arguments: Unpack[TriggerArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["approve"], /, **arguments: Unpack[ApproveArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["reject"], /, **arguments: Unpack[RejectArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["rate"], /, **arguments: Unpack[RateArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["merge"], /, **arguments: Unpack[MergeArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["retire"], /, **arguments: Unpack[RetireArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["retire_all"], /, **arguments: Unpack[Nothing]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["undo"], /, **arguments: Unpack[UndoArguments]) -> Decision: ...
    @overload
    def __call__(self, verb: Literal["chat.notify"], /, **arguments: Unpack[Notification]) -> bool: ...
    @overload
    def __call__(self, verb: Literal["chat.hook"], /, **arguments: Unpack[PluginEvent]) -> Answer: ...
    @overload
    def __call__(self, verb: Literal["chat.learn"], /, **arguments: Unpack[OfHost]) -> Learned2: ...
    @overload
    def __call__(self, verb: Literal["hermes.deep_think_plugin"], /, **arguments: Unpack[Nothing]) -> ThinkPlugin | None: ...
    @overload
    def __call__(self, verb: Literal["hermes.reflect_plugin"], /, **arguments: Unpack[Nothing]) -> ReflectPlugin | None: ...
    @overload
    def __call__(self, verb: Literal["hermes.add_section"], /, **arguments: Unpack[Addition]) -> Any: ...
    @overload
    def __call__(self, verb: Literal["hermes.is_owner"], /, **arguments: Unpack[Asker]) -> bool: ...
    @overload
    def __call__(self, verb: Literal["hermes.prepare"], /, **arguments: Unpack[Asker]) -> Reflection: ...
    @overload
    def __call__(self, verb: Literal["hermes.reflect"], /, **arguments: Unpack[Reflection]) -> Notice: ...
    @overload
    def __call__(self, verb: Literal["hermes.weekly"], /, **arguments: Unpack[Nothing]) -> Notice | None: ...
    @overload
    def __call__(self, verb: Literal["hermes.waiting"], /, **arguments: Unpack[Nothing]) -> Notice | None: ...
    @overload
    def __call__(self, verb: Literal["hermes.review"], /, **arguments: Unpack[TypedCommand]) -> str: ...
    @overload
    def __call__(self, verb: Literal["hermes.proposals"], /, **arguments: Unpack[ToolInput]) -> str: ...
    @overload
    def __call__(self, verb: Literal["openspec.plugin"], /, **arguments: Unpack[Nothing]) -> OpenSpecPlugin | None: ...
    @overload
    def __call__(self, verb: Literal["openspec.has_cli"], /, **arguments: Unpack[Nothing]) -> bool: ...
    @overload
    def __call__(self, verb: Literal["openspec.call"], /, **arguments: Unpack[OpenSpecCall]) -> Any: ...
