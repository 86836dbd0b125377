"""What was released keeps working. ``release-1.json`` describes the first release, for good."""

import inspect
import json
from pathlib import Path
from typing import get_args, is_typeddict

import hermes_reflect
from hermes_reflect import Engine, Error, types
from hermes_reflect._plugins import deep_think, openspec, reflect
from support.context import Context
from support.host import Host

RELEASE = json.loads(Path(__file__).with_name("release-1.json").read_text())


def written(parameter: inspect.Parameter) -> str:
    star = "*" * (parameter.kind is parameter.VAR_POSITIONAL)
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return f"{star}{parameter.name}{default}"


def test_methods_keep_their_parameters_and_add_only_optional_ones():
    for method, released in RELEASE["methods"].items():
        _, *parameters = inspect.signature(getattr(Engine, method)).parameters.values()
        now = [written(parameter) for parameter in parameters]
        assert now[: len(released)] == released, method
        assert all("=" in added or added[0] == "*" for added in now[len(released) :]), method


def test_types_keep_their_keys_and_values():
    for name, released in RELEASE["types"].items():
        declared = getattr(types, name)
        members = declared.__annotations__ if is_typeddict(declared) else get_args(declared)
        assert name in types.__all__
        assert [member for member in released if member not in members] == [], name


def test_the_package_keeps_its_names():
    error = Error("usage", "Wrong.", "Mend it.")
    assert (error.code, error.message, error.hint) == ("usage", "Wrong.", "Mend it.")
    assert {"Engine", "Error", "types"} <= set(hermes_reflect.__all__)
    assert hermes_reflect.__version__


class RecordingContext(Context):
    def register_tool(self, name, schema, **_):
        self.tools[name] = schema["parameters"]["properties"]


def test_tools_and_commands_keep_their_names_and_parameters(inside_host: Host):
    ctx = RecordingContext()
    for plugin in (deep_think, openspec, reflect):
        plugin.register(ctx)

    for tool, released in RELEASE["tools"].items():
        assert set(released) <= set(ctx.tools[tool]), tool
    assert {"reflect", "skill-refresh", "hermes reflect"} <= set(ctx.commands)
