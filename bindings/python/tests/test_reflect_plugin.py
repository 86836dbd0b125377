"""The reflect plugin against the host's documented signatures."""

import contextvars
import json
import queue
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from hermes_reflect import Engine
from hermes_reflect._plugins import caller, deep_think, openspec, reflect
from support.context import NewerContext
from support.host import TIMEOUT_SECONDS, Host
from support.lessons import analyst, write_database
from support.model import ScriptedModel

PROFILE = contextvars.ContextVar("profile", default="default")


@pytest.fixture
def told(monkeypatch: pytest.MonkeyPatch) -> queue.Queue[str]:
    texts: queue.Queue[str] = queue.Queue()
    monkeypatch.setattr(caller, "tell_terminal", texts.put)
    return texts


@pytest.fixture
def ctx(inside_host: Host) -> NewerContext:
    write_database(inside_host.home / "state.db", inside_host.project)
    reflect.register(ctx := NewerContext())
    return ctx


def test_a_session_is_reflected_on_once_at_a_time_in_the_callers_context(
    ctx: NewerContext, told: queue.Queue[str]
):
    release, profiles = threading.Event(), set()

    def complete(messages, *, max_tokens=None, timeout=None, purpose=None):
        assert timeout > 30 and release.wait(TIMEOUT_SECONDS)
        profiles.add(PROFILE.get())
        usage = SimpleNamespace(input_tokens=0, output_tokens=0)
        return SimpleNamespace(text=analyst(*(m["content"] for m in messages)), usage=usage)

    ctx.llm.complete = complete
    context = contextvars.copy_context()
    context.run(PROFILE.set, "work")

    assert "in the background" in context.run(ctx.commands["reflect"], "", session_id="s1")
    assert "already" in ctx.tools["hermes_nudge_now"]({}, session_id="s1")
    release.set()

    assert "Staged 2 proposals" in told.get(timeout=TIMEOUT_SECONDS)
    assert profiles == {"work"}


def test_reflect_with_a_text_stages_that_lesson(ctx: NewerContext):
    answer = ctx.commands["reflect"]("Never push to main.", session_id="s1")

    assert "/skill-refresh keep 1" in answer
    assert [proposal["text"] for proposal in Engine().list()] == ["Never push to main.\n"]


def test_a_failing_model_is_reported(ctx: NewerContext, told: queue.Queue[str]):
    def complete(**_):
        error = RuntimeError("who are you?")
        error.status_code = 401
        raise error

    ctx.llm.complete = complete

    ctx.commands["reflect"]("", session_id="s1")

    text = told.get(timeout=TIMEOUT_SECONDS)
    assert "who are you?" in text and "sign in" in text


def test_a_model_named_in_the_config_wins(
    ctx: NewerContext, told: queue.Queue[str], inside_host: Host, model: ScriptedModel
):
    model.analyst = analyst
    inside_host.configure_reflect(
        f'[model]\nprovider = "openai"\nname = "own"\nbase_url = "{model.url}"'
    )

    ctx.commands["reflect"]("", session_id="s1")

    assert "Staged 2 proposals" in told.get(timeout=TIMEOUT_SECONDS)
    assert {request["model"] for request in model.analyses} == {"own"}


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for notify-send")
def test_an_app_without_a_terminal_gets_a_desktop_notice_unless_that_is_off(
    inside_host: Host, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
):
    (tmp_path / "bin/notify-send").write_text('#!/bin/sh\necho "$3" >> "$HOME/notices"\n')
    (tmp_path / "bin/notify-send").chmod(0o755)
    monkeypatch.setenv("HERMES_GATEWAY_SESSION", "1")

    caller.of_turn("s1").tell("While off")
    (inside_host.reflect_home / "config.toml").unlink()
    caller.of_turn("s1").tell("While on")

    assert (tmp_path / "notices").read_text() == "While on\n"


@pytest.mark.parametrize(("source", "is_owner"), [("cli", True), ("", True), ("bot_room", False)])
def test_a_terminal_that_runs_through_the_gateway_is_the_owners(
    ctx: NewerContext, monkeypatch: pytest.MonkeyPatch, source: str, is_owner: bool
):
    desktop: queue.Queue[str] = queue.Queue()
    monkeypatch.setattr(caller, "tell_desktop", desktop.put)
    monkeypatch.setenv("_HERMES_GATEWAY", "1")
    session = {"PLATFORM": "local", "SOURCE": source, "USER_ID": "1000", "ID": "s1"}
    for name, value in session.items():
        monkeypatch.setenv(f"HERMES_SESSION_{name}", value)
    ctx.llm.complete = lambda *_, **__: SimpleNamespace(text='{"nominations": []}', usage=None)

    answer = ctx.commands["reflect"]("")

    assert ("in the background" if is_owner else "only the owner") in answer
    assert not is_owner or "in 1 session" in desktop.get(timeout=TIMEOUT_SECONDS)


def test_a_gateway_that_names_no_sender_gets_nothing(
    ctx: NewerContext, monkeypatch: pytest.MonkeyPatch
):
    Engine(model=lambda prompt: analyst(prompt["system"], prompt["user"])).batch()
    monkeypatch.setenv("_HERMES_GATEWAY", "1")

    assert "did not say who you are" in ctx.commands["skill-refresh"]("keep 1 2")
    assert "error" in json.loads(ctx.tools["hermes_proposals"]({}))
    assert len(Engine().list()) == 2


def test_without_a_session_it_says_what_to_do(ctx: NewerContext):
    assert "Talk to the agent first" in ctx.commands["reflect"]("")


def test_a_broken_config_is_named_and_stops_no_plugin_from_loading(inside_host: Host):
    inside_host.configure_reflect("budgit = 1")
    ctx = NewerContext()

    for plugin in (deep_think, openspec, reflect):
        plugin.register(ctx)

    assert {"deep_think", "openspec_status", "hermes_nudge_now"} <= set(ctx.tools)
    assert "config.toml: line 1" in ctx.commands["reflect"]("", session_id="s1")
    assert "config.toml: line 1" in ctx.commands["skill-refresh"]("")


def test_registering_writes_nothing_and_starts_nothing(inside_host: Host):
    threads = set(threading.enumerate())

    for plugin in (deep_think, openspec, reflect):
        plugin.register(NewerContext())

    assert [path.name for path in inside_host.reflect_home.iterdir()] == ["config.toml"]
    assert set(threading.enumerate()) <= threads


def test_a_host_that_runs_as_our_model_gets_no_plugin(
    inside_host: Host, monkeypatch: pytest.MonkeyPatch
):
    monkeypatch.setenv("HERMES_REFLECT_ANALYSIS", "1")
    ctx = NewerContext()

    for plugin in (deep_think, openspec, reflect):
        plugin.register(ctx)

    assert vars(ctx) == vars(NewerContext())
