"""Stand-ins for the host's ``PluginContext``, with the signatures that it documents."""

import re
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any


class Context:
    """Hermes Agent 0.19."""

    def __init__(self) -> None:
        self.llm = SimpleNamespace()
        self.tools: dict[str, Callable[..., str]] = {}
        self.commands: dict[str, Callable[..., Any]] = {}
        self.hooks: dict[str, Callable[..., Any]] = {}
        self.middleware: list[Callable[..., Any]] = []
        self.skills: dict[str, SimpleNamespace] = {}

    def register_tool(self, name, toolset, schema, handler, check_fn=None, description=""):
        if check_fn is None or check_fn():
            self.tools[name] = handler

    def register_command(self, name, handler, description="", args_hint=""):
        self.commands[name] = handler

    def register_cli_command(self, name, help, setup_fn, handler_fn=None, description=""):
        self.commands[f"hermes {name}"] = handler_fn

    def register_hook(self, hook_name, callback):
        self.hooks[hook_name] = callback

    def register_middleware(self, kind, callback):
        assert kind == "llm_request"
        self.middleware.append(callback)

    def register_skill(self, name, path: Path, description=""):
        self.skills[name] = SimpleNamespace(text=path.read_text(), description=description)


class NewerContext(Context):
    """Hermes Agent 0.20 and later, which PyPI does not have."""

    def __init__(self) -> None:
        super().__init__()
        self.sections: dict[str, str] = {}

    def register_system_prompt_section(
        self, id, content, *, position="after_memory", max_chars=4000
    ):
        assert re.fullmatch(r"[a-z0-9._-]{1,128}", id) and id not in self.sections
        assert position == "after_memory"
        assert len(content) <= max_chars <= 4000
        self.sections[id] = content
        assert sum(map(len, self.sections.values())) <= 8000
