import hashlib
import json
from pathlib import Path

import pytest

import hermes_reflect
from hermes_reflect._plugins import host as plugin_host
from hermes_reflect._plugins import openspec
from support.context import Context, NewerContext
from support.host import PROGRAMS, REPOSITORY, Host
from support.model import ScriptedModel, system_prompt, tool_call, tool_names, tool_results

BUNDLED = Path(hermes_reflect.__file__).with_name("skills")
SYNC = "hermes-reflect openspec sync"


def test_a_model_finds_and_loads_a_skill_and_calls_the_cli(
    host: Host, model: ScriptedModel, openspec_bin: str
):
    host.configure("openspec", "deep-think")
    host.environment["OPENSPEC_BIN"] = openspec_bin
    model.will_say(
        tool_call("skill_view", name="openspec:openspec-propose"),
        tool_call("openspec_change_create", change="add-export", title="Export", summary="CSV."),
        tool_call("openspec_cli", command="status --change add-export", workdir=str(host.project)),
        tool_call("openspec_cli", command=["config", "edit"]),
    )

    output = host.chat("Propose an export with OpenSpec.")

    prompt = system_prompt(model.chats[0])
    for skill in BUNDLED.glob("*/SKILL.md"):
        assert f"- {skill.parent.name}: " in prompt
    assert 'skill_view(name="openspec:' in prompt
    assert "## Thinking with deep_think" in prompt, "one plugin's middleware undid the other's"
    assert len([name for name in tool_names(model.chats[0]) if name.startswith("openspec_")]) == 20
    skill, created, status, refused = tool_results(model.chats[-1])
    assert (BUNDLED / "openspec-propose/SKILL.md").read_text().strip() in skill["content"]
    assert created["status"] == "draft"
    assert status["stdout"]["changeName"] == "add-export"
    assert refused["error"]
    assert SYNC not in output.stderr


def test_without_the_cli_only_the_file_backed_tools_are_offered(host: Host, model: ScriptedModel):
    host.configure("openspec")
    host.environment["OPENSPEC_BIN"] = str(host.project / "missing")

    host.chat("Hello.")

    offered = tool_names(model.chats[0])
    assert {"openspec_status", "openspec_task_list", "openspec_change_create"} <= offered
    assert not {"openspec_cli", "openspec_validate", "openspec_change_archive"} & offered


def test_the_wheel_bundles_the_skills_as_generated():
    recorded = (REPOSITORY / "scripts/openspec/skills.sha256").read_text().splitlines()

    assert {
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(BUNDLED)}"
        for file in BUNDLED.rglob("*")
        if file.is_file()
    } == set(recorded)


def test_missing_skills_are_named_once_and_sync_supplies_them(
    openspec_bin: str,
    inside_host: Host,
    monkeypatch: pytest.MonkeyPatch,
    capsys: pytest.CaptureFixture[str],
):
    unbundled = plugin_host.surroundings()._replace(bundled_skills=inside_host.project / "none")
    monkeypatch.setattr(plugin_host, "surroundings", lambda: unbundled)
    openspec.register(before := NewerContext())
    for _ in range(2):
        before.hooks["pre_llm_call"](session_id="s1")
    assert capsys.readouterr().err.count(SYNC) == 1
    assert SYNC in before.sections["openspec.skills"]

    inside_host.environment["OPENSPEC_BIN"] = openspec_bin
    inside_host.run(PROGRAMS / "hermes-reflect", "openspec", "sync")
    openspec.register(after := NewerContext())

    assert set(after.skills) == {skill.parent.name for skill in BUNDLED.glob("*/SKILL.md")}
    assert all(skill.description for skill in after.skills.values())
    assert not after.hooks


def test_bad_arguments_come_back_as_an_error_result(inside_host: Host):
    openspec.register(ctx := Context())

    result = json.loads(ctx.tools["openspec_task_list"]({"change": "../x"}, session_id="s1"))

    assert result["ok"] is False and result["error"]
