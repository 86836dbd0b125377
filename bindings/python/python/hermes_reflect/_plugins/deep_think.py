"""The ``deep-think`` plugin: a recorded scratchpad, and guidance on when to use it."""

from .. import _bridge, _native
from . import host


def register(ctx: host.Context) -> None:
    if plugin := host.call("hermes.deep_think_plugin"):
        host.register_tool(ctx, "deep_think", plugin["tool"], _think)
        host.register_section(ctx, plugin["section"])


def _think(arguments: object, session_id: str | None = None, **_: object) -> str:
    return _native.think(_bridge.to_json(arguments), host.home(), session_id or None)
