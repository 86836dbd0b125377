"""Finds out who is behind a command or a tool call, and how to reach them later."""

import asyncio
import contextvars
import logging
import os
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from . import host

if TYPE_CHECKING:
    from .._calls import Sender

_LOCAL = ("", "acp", "cli", "desktop", "tui")

# The platform of the same sessions in versions that run them through the gateway.
_LOCAL_IN_GATEWAY = "local"

_log = logging.getLogger(__name__)


class Caller(NamedTuple):
    sender: "Sender | None"
    """Who wrote through a gateway, as far as is known. ``None`` at the person's own machine."""
    session: str | None
    tell: Callable[[str], None]
    """Shows text to them outside a turn. Any thread may call it."""


class _Incoming(NamedTuple):
    """The gateway message that the current task handles."""

    event: Any
    gateway: Any
    loop: asyncio.AbstractEventLoop

    def tell(self, text: str) -> None:
        deliver = getattr(self.gateway, "_deliver_platform_notice", None)
        if deliver is None or self.loop.is_closed():
            _tell_log(text)
        else:
            asyncio.run_coroutine_threadsafe(deliver(self.event.source, text), self.loop)

    def has_arguments(self, typed: str) -> bool:
        event = self.event
        return bool(event.is_command() and event.get_command_args().strip() == typed.strip())

    def session(self) -> str | None:
        try:
            key = self.gateway._session_key_for_source(self.event.source)
            session: str | None = self.gateway.session_store.peek_session_id(key)
        except AttributeError:
            return _session_variable("ID") or None
        return session


_incoming: contextvars.ContextVar[_Incoming] = contextvars.ContextVar("incoming")
_gateway_seen = threading.Event()


def note_gateway_message(event: Any = None, gateway: Any = None, **_: object) -> None:
    """The ``pre_gateway_dispatch`` hook. A gateway tells a command nothing about its sender."""
    _gateway_seen.set()
    try:
        _incoming.set(_Incoming(event, gateway, asyncio.get_running_loop()))
    except RuntimeError:
        _log.debug("The hook ran outside the gateway's loop; using the session's variables.")


def of_command(ctx: host.Context, typed: str, session: str | None) -> Caller:
    """The person who typed a slash command with the arguments ``typed``."""
    incoming = _incoming.get(None)
    # A task inherits its parent's context, so the message has to be this very command.
    if incoming and incoming.has_arguments(typed):
        source = incoming.event.source
        sender: Sender = {
            "platform": source.platform.value,
            "source": _session_variable("SOURCE"),
            "user": str(source.user_id or ""),
            "chat_type": source.chat_type or "",
        }
        return Caller(sender, session or incoming.session(), _local_way_to(sender) or incoming.tell)
    return of_turn(session or _current_session(ctx))


def of_turn(session: str | None) -> Caller:
    """The person whose message the agent is answering."""
    if not _in_gateway():
        # The TUI and the desktop app run the agent in a server whose output nobody sees.
        unseen = "HERMES_GATEWAY_SESSION" in os.environ
        return Caller(None, session, tell_desktop if unseen else tell_terminal)
    sender: Sender = {
        "platform": _session_variable("PLATFORM"),
        "source": _session_variable("SOURCE"),
        "user": _session_variable("USER_ID"),
        "chat_type": _session_variable("CHAT_TYPE"),
        "session_key": _session_variable("KEY"),
    }
    incoming = _incoming.get(None)
    in_chat = incoming.tell if incoming and _is_current_chat(incoming.event.source) else None
    return Caller(sender, session, _local_way_to(sender) or in_chat or _tell_log)


def _local_way_to(sender: "Sender") -> Callable[[str], None] | None:
    """The gateway accepts a notice for a local session and shows it nowhere."""
    is_local = sender["platform"] in (*_LOCAL, _LOCAL_IN_GATEWAY) and sender["platform"] != ""
    return tell_desktop if is_local else None


def tell_terminal(text: str) -> None:
    # The classic CLI shows standard error above its prompt, and scripts read standard output.
    print(text, file=sys.stderr, flush=True)


def tell_desktop(text: str) -> None:
    host.call("chat.notify", text=text)


def _in_gateway() -> bool:
    # The CLI can import the gateway's module, which sets the marker, without being a gateway.
    marked = "_HERMES_GATEWAY" in os.environ and "HERMES_INTERACTIVE" not in os.environ
    return marked or _gateway_seen.is_set() or _session_variable("PLATFORM") not in _LOCAL


def _is_current_chat(source: Any) -> bool:
    current = (_session_variable("PLATFORM"), _session_variable("CHAT_ID"))
    return (source.platform.value, str(source.chat_id)) == current


def _session_variable(name: str) -> str:
    try:
        from gateway.session_context import get_session_env
    except ImportError:
        return os.environ.get(f"HERMES_SESSION_{name}", "")
    return str(get_session_env(f"HERMES_SESSION_{name}", "") or "")


def _current_session(ctx: host.Context) -> str | None:
    # After `hermes -c` the variable is unset until the first turn; only the CLI knows.
    cli = getattr(getattr(ctx, "_manager", None), "_cli_ref", None)
    return getattr(cli, "session_id", None) or _session_variable("ID") or None


def _tell_log(text: str) -> None:
    _log.info("%s", text)
