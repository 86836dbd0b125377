"""Copilot CLI, Pi, Gemini CLI and Qwen Code themselves, for `plugins/test.sh more`."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from account import KEY, eventually
from scripted import Call

PROGRAMS = Path(__file__).parent / "node_modules/.bin"
RULE = "Keep money in cents."
SKILL = "---\nname: ship\ndescription: Cut a release of the shop\n---\nTag it.\n"


class Agent(NamedTuple):
    host: str
    command: tuple[str, ...]
    shell_tool: str
    write_tool: tuple[str, str, str]

    def shell(self, command):
        return Call(self.shell_tool, {"command": command, "description": "Run"})

    def write(self, path):
        name, path_key, text_key = self.write_tool
        return Call(name, {path_key: str(path), text_key: "one"})


AGENTS = [
    Agent("copilot-cli", ("copilot", "--allow-all", "-p"), "bash", ("create", "path", "file_text")),
    Agent(
        "pi",
        ("pi", "--approve", "--model", "scripted/m", "-p"),
        "bash",
        ("write", "path", "content"),
    ),
    Agent(
        "gemini-cli",
        ("gemini", "--yolo", "--model", "gemini-2.5-pro", "-p"),
        "run_shell_command",
        ("write_file", "file_path", "content"),
    ),
    Agent(
        "qwen-code",
        ("qwen", "--yolo", "-p"),
        "run_shell_command",
        ("write_file", "file_path", "content"),
    ),
]


@pytest.fixture(params=AGENTS, ids=lambda agent: agent.host)
def agent(request, account, model):
    account.environment |= {
        "PATH": f"{PROGRAMS}:{account.environment['PATH']}",
        "COPILOT_OFFLINE": "true",
        "COPILOT_ALLOW_ALL": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_MODEL": "m",
        "PI_OFFLINE": "1",
        "GEMINI_API_KEY": KEY,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "METADATA_SERVER_DETECTION": "none",
        "OPENAI_API_KEY": KEY,
        "OPENAI_BASE_URL": f"{model.url}/v1",
        "OPENAI_MODEL": "m",
    }
    provider = {
        "baseUrl": f"{model.url}/v1",
        "api": "openai-completions",
        "apiKey": KEY,
        "models": [{"id": "m"}],
    }
    account.write(".pi/agent/models.json", json.dumps({"providers": {"scripted": provider}}))
    for folder, kind in [(".gemini", "gemini-api-key"), (".qwen", "openai")]:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "memory": {"enableManagedAutoMemory": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": kind}},
            "tools": {"useRipgrep": False},
        }
        account.write(f"{folder}/settings.json", json.dumps(settings))
    account.reflect(
        "setup", "--yes", "--to", ",".join(["claude-code", *(own.host for own in AGENTS)])
    )
    return request.param


def test_each_lesson_is_loaded_once(account, model, agent):
    account.reflect("add", RULE, "--approve")
    account.reflect("add", "Answer in short sentences.", "--approve", "--scope", "user")
    account.run(os.environ["HERMES_REFLECT_BIN"], "add", "--approve", "--", SKILL)

    account.run(*agent.command, "Hello.")

    for text in (RULE, "Answer in short sentences.", "Cut a release of the shop"):
        assert model.last_heard().count(text) == 1, text


def test_a_guard_stops_a_call_and_the_session_is_read_as_it_went(account, model, agent):
    account.reflect(
        "add", "Never create empty files.", "--approve", "--on-command", "touch", "--block"
    )
    account.reflect("add", "Leave dist alone.", "--approve", "--on-edit", "dist/", "--block")
    account.reflect("add", "Name folders in the singular.", "--approve", "--on-command", "mkdir")
    model.steps += [
        agent.shell("touch empty"),
        agent.write(account.project / "dist/app.js"),
        agent.shell("mkdir carts"),
        agent.shell("cksum missing"),
    ]

    account.run(*agent.command, "Always pin versions.")

    assert [name for name in ("empty", "dist", "carts") if (account.project / name).exists()] == [
        "carts"
    ]
    for told in ("allow `touch empty`", "allow `dist/app.js`", "applies to `mkdir carts`"):
        assert told in model.last_heard()
    assert len(account.reflect("triggers")["firings"]) == 3
    if agent.host in ("pi", "qwen-code"):  # With -p, neither starts a run at its end.
        account.reflect("reflect")
    (proposal,) = eventually(lambda: account.reflect("status"), lambda: account.reflect("list"))
    assert (proposal["text"].strip(), proposal["project"]) == (
        "Always pin versions.",
        str(account.project),
    )
    assert not account.reflect("doctor", check=False)["problems"]


@pytest.mark.parametrize(("check", "refusals"), [("cksum missing", 1), ("cksum cart.txt", 0)])
def test_a_finish_is_refused_once_while_something_is_owed(account, model, agent, check, refusals):
    account.reflect("add", "Check the sum after a change.", "--approve", "--before-finish", "cksum")
    model.steps += [agent.write(account.project / "cart.txt"), agent.shell(check)]

    account.run(*agent.command, "Go on.")

    assert model.last_heard().count("See to that before you finish") == refusals
    assert len(model.chats) == 3 + refusals
