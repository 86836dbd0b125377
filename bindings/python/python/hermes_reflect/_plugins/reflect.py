"""The ``reflect`` plugin: commands, tools and the weekly batch over the shared engine."""

import argparse
import asyncio
import sys
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .. import _bridge
from .._error import Error
from . import caller, host
from .background import Background
from .caller import Caller
from .events import Events

if TYPE_CHECKING:
    from .._calls import ReflectPlugin

# A gateway runs for weeks, so checking only once would miss every batch but the first.
_WEEKLY_CHECK_SECONDS = 6 * 60 * 60


def register(ctx: host.Context) -> None:
    description = host.call("hermes.reflect_plugin")
    if not description:
        return
    plugin = _Plugin(ctx, description)
    host.register_tool(ctx, "reflect", description["reflect_tool"], plugin.reflect_tool)
    host.register_tool(ctx, "reflect", description["proposals_tool"], plugin.proposals_tool)
    ctx.register_command(handler=plugin.reflect_command, **description["reflect_command"])
    ctx.register_command(handler=plugin.review_command, **description["review_command"])
    ctx.register_cli_command(
        name="reflect",
        help=description["terminal_help"],
        setup_fn=_accept_any_arguments,
        handler_fn=plugin.command_line,
    )
    ctx.register_hook("pre_gateway_dispatch", caller.note_gateway_message)
    # Unlike `on_session_start`, this also fires in a resumed session.
    ctx.register_hook("pre_llm_call", plugin.before_turn)
    plugin.events.register(ctx)


class _Plugin:
    def __init__(self, ctx: host.Context, texts: "ReflectPlugin") -> None:
        self._ctx = ctx
        self._texts = texts
        self._background = Background()
        self._call = _bridge.calling(lambda: host.surroundings(ctx, self._background.stop))
        self.events = Events(self._background, self._call)
        self._next_weekly_check: dict[Path, float] = {}

    def reflect_command(
        self, typed: str = "", session_id: str | None = None, **_: object
    ) -> str | Awaitable[str]:
        try:
            person = caller.of_command(self._ctx, typed, session_id)
            return (
                self._review(person, f"add {typed}")
                if typed.strip()
                else self._start_reflection(person)
            )
        except Error as error:
            return _explain(error)

    def reflect_tool(self, _arguments: object, session_id: str | None = None, **_: object) -> str:
        try:
            return _bridge.to_json({"text": self._start_reflection(caller.of_turn(session_id))})
        except Error as error:
            return _bridge.to_json({"error": str(error)})

    def review_command(
        self, typed: str = "", session_id: str | None = None, **_: object
    ) -> str | Awaitable[str]:
        return self._review(caller.of_command(self._ctx, typed, session_id), typed)

    def _review(self, person: Caller, typed: str) -> str | Awaitable[str]:
        def review() -> str:
            try:
                return self._call(
                    "hermes.review", sender=person.sender, typed=typed, session=person.session
                )
            except Error as error:
                return _explain(error)

        # A gateway calls this on the loop that serves all its chats.
        return asyncio.to_thread(review) if _on_event_loop() else review()

    def proposals_tool(self, arguments: object, session_id: str | None = None, **_: object) -> str:
        sender = caller.of_turn(session_id).sender
        try:
            text = host.call("hermes.proposals", sender=sender, input=arguments)
            return _bridge.to_json({"text": text})
        except Error as error:
            return _bridge.to_json({"error": str(error)})

    def command_line(self, parsed: argparse.Namespace) -> None:
        surroundings = host.surroundings(self._ctx)
        # The host ignores what a handler returns.
        sys.exit(_bridge.command(parsed.reflect_words, surroundings, reflects_by_default=True))

    def before_turn(self, session_id: str | None = None, platform: str = "", **_: object) -> None:
        home, now = host.home(), time.monotonic()
        if platform in ("subagent", "cron") or now < self._next_weekly_check.get(home, now):
            return
        person = caller.of_turn(session_id)

        def upkeep() -> None:
            if not host.call("hermes.is_owner", sender=person.sender):
                return
            self._next_weekly_check[home] = now + _WEEKLY_CHECK_SECONDS
            with self._explaining_failure(person):
                if notice := self._call("hermes.waiting"):
                    person.tell(notice["text"])
                if batch := self._call("hermes.weekly"):
                    for tell in {person.tell, caller.tell_desktop}:
                        tell(batch["text"])

        self._background.start(("weekly", home), upkeep, delays_exit=False)

    def _start_reflection(self, person: Caller) -> str:
        request = host.call("hermes.prepare", sender=person.sender, session=person.session)

        def reflect() -> None:
            with self._explaining_failure(person):
                person.tell(self._call("hermes.reflect", **request)["text"])

        started = self._background.start(("session", person.session), reflect, delays_exit=True)
        return self._texts["started"] if started else self._texts["already_running"]

    @contextmanager
    def _explaining_failure(self, person: Caller) -> Iterator[None]:
        try:
            yield
        except Error as error:
            if not self._background.stop.is_set():
                person.tell(_explain(error))


def _explain(error: Error) -> str:
    return f"hermes-reflect: {error}"


def _accept_any_arguments(parser: argparse.ArgumentParser) -> None:
    # With no prefix for options, argparse passes on `--help` and the like untouched.
    parser.prefix_chars = "\0"
    parser.add_argument("reflect_words", nargs=argparse.REMAINDER)


def _on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
