"""Triggers, in the real agents."""

from typing import NamedTuple

import pytest

from scripted import Call


class Agent(NamedTuple):
    host: str
    command: tuple[str, ...]
    shell: object
    write: object


AGENTS = [
    Agent(
        "claude-code",
        ("claude", "-p"),
        lambda command: Call("Bash", {"command": command}),
        lambda path: Call("Write", {"file_path": str(path), "content": "one"}),
    ),
    Agent(
        "codex",
        ("codex", "exec", "--dangerously-bypass-hook-trust"),
        lambda command: Call("exec_command", {"cmd": command}),
        lambda path: Call(
            "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+one\n*** End Patch\n"
        ),
    ),
]


@pytest.fixture(params=AGENTS, ids=lambda agent: agent.host)
def agent(request, account):
    account.reflect("setup", "--yes", "--to", request.param.host)
    return request.param


def test_a_guard_stops_a_call_and_a_reminder_does_not(account, model, agent):
    account.reflect(
        "add", "Never create empty files.", "--approve", "--on-command", "touch", "--block"
    )
    account.reflect("add", "Leave dist alone.", "--approve", "--on-edit", "dist/", "--block")
    account.reflect("add", "Name folders in the singular.", "--approve", "--on-command", "mkdir")
    model.steps += [
        agent.shell("cd . && touch empty"),
        agent.write(account.project / "dist/app.js"),
        agent.shell("mkdir carts"),
    ]

    account.run(*agent.command, "Go on.")

    assert [name for name in ("empty", "dist", "carts") if (account.project / name).exists()] == [
        "carts"
    ]
    for told in (
        "does not allow `touch empty`",
        "does not allow `dist/app.js`",
        "applies to `mkdir carts`",
    ):
        assert told in model.last_heard()


@pytest.mark.parametrize(
    ("check", "refusals"), [(None, 1), ("cksum missing", 1), ("cksum cart.txt", 0)]
)
def test_a_finish_is_refused_once_while_something_is_owed(account, model, agent, check, refusals):
    account.reflect("add", "Check the sum after a change.", "--approve", "--before-finish", "cksum")
    model.steps += [
        agent.write(account.project / "cart.txt"),
        *([agent.shell(check)] if check else []),
    ]
    steps = len(model.steps)

    account.run(*agent.command, "Go on.")

    assert len(model.chats) == steps + 1 + refusals
    assert ("before you finish" in model.last_heard()) == bool(refusals)
