"""What the plugins use of Hermes Agent."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from .. import _bridge
from ..types import Model, Prompt, Reply

if TYPE_CHECKING:
    from .._calls import Section, Tool, ToolSpec

# The host's default of 30 seconds is too short for a reasoning model and a long prompt.
_MODEL_TIMEOUT_SECONDS = 300
_REQUEST_FIELDS = ("system", "instructions", "tools", "toolConfig")


class Context(Protocol):
    """The part of the host's ``PluginContext`` that every supported version has."""

    @property
    def llm(self) -> Any: ...

    register_cli_command: Callable[..., object]
    register_command: Callable[..., object]
    register_hook: Callable[..., object]
    register_middleware: Callable[..., object]
    register_skill: Callable[..., object]
    register_tool: Callable[..., object]


def home() -> Path:
    """The active profile's home. One gateway can serve several, so it is asked for each time."""
    from hermes_constants import get_hermes_home

    path: Path = get_hermes_home()
    return path


def surroundings(
    ctx: Context | None = None, stop: threading.Event | None = None
) -> _bridge.Surroundings:
    """What the engine may use. With ``ctx`` that includes the host's model."""
    return _bridge.Surroundings(
        variables={**os.environ, "HERMES_HOME": str(home())},
        directory=_working_directory(),
        model=_model(ctx) if ctx else None,
        model_name="Hermes Agent's model" if ctx else None,
        stop=stop,
    )


call = _bridge.calling(lambda: surroundings())
"""Makes a call that needs no model."""


def register_tool(
    ctx: Context,
    toolset: str,
    tool: "Tool | ToolSpec",
    handler: Callable[..., str],
    check_fn: Callable[[], bool] | None = None,
) -> None:
    ctx.register_tool(
        name=tool["name"],
        toolset=toolset,
        schema={
            "name": tool["name"],
            "description": tool["description"],
            "parameters": tool["parameters"],
        },
        handler=handler,
        check_fn=check_fn,
        description=tool["description"],
    )


def register_section(ctx: Context, section: "Section") -> None:
    """Adds text to the system prompt, by the best means that the host has."""
    if register := getattr(ctx, "register_system_prompt_section", None):
        register(section["id"], section["text"], position="after_memory")
        return

    def add_section(request: dict[str, Any], api_mode: str = "", **_: object) -> dict[str, Any]:
        head = {field: request[field] for field in _REQUEST_FIELDS if field in request}
        head["messages"] = request.get("messages", [])[:1]
        edit = call("hermes.add_section", api_mode=api_mode, request=head, section=section)
        if "messages" in edit:
            edit["messages"] += request["messages"][1:]
        # In place, because the host gives every middleware the same request and keeps the last.
        request.update(edit)
        return {"request": request}

    ctx.register_middleware("llm_request", add_section)


def _working_directory() -> Path:
    try:
        from agent.runtime_cwd import resolve_agent_cwd
    except ImportError:
        resolve_agent_cwd = Path.cwd
    try:
        return Path(resolve_agent_cwd()).absolute()
    except FileNotFoundError:  # The agent has deleted the folder that it was started in.
        return home()


def _model(ctx: Context) -> Model:
    def complete(prompt: Prompt) -> Reply:
        # `complete_structured` would repeat the schema in the prompt without enforcing it.
        result = ctx.llm.complete(
            messages=[
                {"role": "system", "content": prompt["system"]},
                {"role": "user", "content": prompt["user"]},
            ],
            max_tokens=prompt["max_output_tokens"],
            timeout=_MODEL_TIMEOUT_SECONDS,
            purpose="reflection",
        )
        # The host reports zero where the provider gave no figure.
        return {
            "text": result.text,
            "input_tokens": result.usage.input_tokens or None,
            "output_tokens": result.usage.output_tokens or None,
        }

    return complete
