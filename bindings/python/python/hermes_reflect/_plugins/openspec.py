"""The ``openspec`` plugin: upstream's skills, the CLI passthrough and the compact tools."""

import logging
from collections.abc import Callable
from pathlib import Path

from .. import _bridge
from . import host
from .caller import tell_terminal

_log = logging.getLogger(__name__)


def register(ctx: host.Context) -> None:
    plugin = host.call("openspec.plugin")
    if not plugin:
        return
    for tool in plugin["tools"]:
        check = _has_cli if tool["needs_cli"] else None
        host.register_tool(ctx, "openspec", tool, _handler(tool["name"]), check)
    for skill in plugin["skills"]:
        try:
            ctx.register_skill(skill["name"], Path(skill["path"]), description=skill["description"])
        except (ValueError, OSError) as error:  # One odd folder must not cost the other skills.
            _log.warning("Skipped the skill at %s: %s", skill["path"], error)
    host.register_section(ctx, plugin["section"])
    if notice := plugin["notice"]:
        _announce_once(ctx, notice)


def _handler(name: str) -> Callable[..., str]:
    def handle(arguments: object, **_: object) -> str:
        return _bridge.to_json(host.call("openspec.call", name=name, arguments=arguments))

    return handle


def _has_cli() -> bool:
    return host.call("openspec.has_cli")


def _announce_once(ctx: host.Context, notice: str) -> None:
    """Waits for a chat, since plugins also load for commands whose output scripts read."""
    unsaid = [notice]

    def announce(**_: object) -> None:
        if unsaid:
            tell_terminal(unsaid.pop())

    ctx.register_hook("pre_llm_call", announce)
