"""Passes events to the engine's hook, and learns with the host's model when it is time."""

import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._error import Error
from . import caller, host
from .background import Background

if TYPE_CHECKING:
    from .._calls import Answer, Call

_ONE_SHOT_FLAGS = {"-q", "--query", "-z", "--oneshot"}


def _tell(name: str, session: str | None, platform: str = "", **fields: object) -> "Answer":
    unattended = platform in ("subagent", "cron") or not _ONE_SHOT_FLAGS.isdisjoint(sys.argv)
    event = {"session_id": session, "unattended": unattended, **fields}
    return host.call("chat.hook", host="hermes", name=name, fields=event)


def _before_tool(
    tool_name: str = "", args: object = None, session_id: str | None = None, **_: object
) -> dict[str, str] | None:
    refusal = _tell("pre_tool_call", session_id, tool_name=tool_name, tool_input=args)["refusal"]
    return {"action": "block", "message": refusal} if refusal else None


def _after_tool(
    tool_name: str = "",
    args: object = None,
    result: object = "",
    session_id: str | None = None,
    **_: object,
) -> str | None:
    call: dict[str, Any] = {"tool_name": tool_name, "tool_input": args, "tool_response": result}
    reminder = _tell("transform_tool_result", session_id, **call)["for_model"]
    return f"{result}\n\n{reminder}" if reminder and isinstance(result, str) else None


def _before_finish(
    session_id: str | None = None, platform: str = "", attempt: int = 0, **_: object
) -> dict[str, str] | None:
    refusal = _tell("pre_verify", session_id, platform, stop_hook_active=attempt > 0)["refusal"]
    return {"action": "continue", "message": refusal} if refusal else None


class Events:
    def __init__(self, background: Background, call_with_model: "Call") -> None:
        self._background = background
        self._call = call_with_model

    def register(self, ctx: host.Context) -> None:
        ctx.register_hook("pre_llm_call", self._before_turn)
        for name in ("on_session_end", "on_session_finalize"):
            ctx.register_hook(name, self._passing_on(name))
        ctx.register_hook("pre_tool_call", _before_tool)
        ctx.register_hook("transform_tool_result", _after_tool)
        ctx.register_hook("pre_verify", _before_finish)

    def _before_turn(
        self, session_id: str | None = None, platform: str = "", **_: object
    ) -> dict[str, str] | None:
        # The host's own review of a session fires this too, with the session's id.
        if threading.current_thread().name == "bg-review":
            return None
        context = _tell("pre_llm_call", session_id, platform)["for_model"]
        if platform not in ("subagent", "cron") and _ONE_SHOT_FLAGS.isdisjoint(sys.argv):
            person = caller.of_turn(session_id)
            key = ("learning", host.home())
            self._background.start(key, lambda: self._learn(person), delays_exit=False)
        return {"context": context} if context else None

    def _passing_on(self, name: str) -> Callable[..., None]:
        def pass_on(session_id: str | None = None, platform: str = "", **_: object) -> None:
            _tell(name, session_id, platform)

        return pass_on

    def _learn(self, person: caller.Caller) -> None:
        wait: int | None = 0
        try:
            while wait is not None and not self._background.stop.wait(wait / 1000):
                if not host.call("hermes.is_owner", sender=person.sender):
                    return
                learned = self._call("chat.learn", host="hermes")
                if notice := learned["notice"]:
                    person.tell(notice["text"])
                wait = learned["again_in"]
        except Error:
            return  # The weekly check meets the same fault, and reports it.
