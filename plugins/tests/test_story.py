"""From a correction to a lesson that every agent has, on the real screens."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from account import eventually
from scripted import texts
from support.lessons import CORRECTION, RULE

REPOSITORY = Path(__file__).parents[2]


@contextmanager
def claude(account):
    with account.terminal("claude") as terminal:
        terminal.wait_for("Claude Code")
        yield terminal
        terminal.quit()


@contextmanager
def codex(account):
    with account.terminal("codex", "--no-daemon") as terminal:
        # Codex may show its prompt before its questions, so the first start waits for them.
        is_first = "trusted_hash" not in (account.home / ".codex/config.toml").read_text()
        questions = {"Trust all", "Use existing"} if is_first else set()
        while questions:
            questions.remove(question := terminal.wait_for(*questions))
            # The second answer is the one that trusts our hooks, and that keeps the model.
            terminal.press("\x1b[B\r")
            terminal.wait_until_gone(question)
        terminal.wait_for("? for")
        yield terminal
        terminal.quit()


def say(terminal, model, words):
    model.steps.append(reply := f"Reply{len(model.chats)}.")
    terminal.type(words)
    terminal.wait_for(reply)


@pytest.mark.parametrize(
    ("agent", "review", "other"),
    [
        (claude, "/skill-refresh", ("codex", "exec")),
        (codex, "$hermes-reflect:skill-refresh", ("claude", "-p")),
    ],
)
def test_a_correction_is_approved_at_the_next_start(account, model, agent, review, other):
    account.reflect("setup", "--yes", "--provider", "own")
    with agent(account) as terminal:
        say(terminal, model, CORRECTION)
    eventually(lambda: account.reflect("status"), lambda: account.reflect("list"))

    with agent(account) as terminal:
        say(terminal, model, "Good morning.")
        terminal.wait_for("1 proposal for you to review")
        assert "proposal for you" not in model.last_heard()
        asked = len(model.chats)
        terminal.type(f"{review} show 1")
        terminal.wait_for("Evidence")
        terminal.type(f"{review} keep 1")
        terminal.wait_for("Approved")
        assert len(model.chats) == asked
        say(terminal, model, "Add a library.")
        assert RULE in model.last_heard()

    account.run(*other, "Hello.")
    assert model.last_heard().count(RULE) == 1
    host = "codex" if agent is codex else "claude-code"
    (found,) = [
        own for own in account.reflect("doctor", check=False)["hosts"] if own["host"] == host
    ]
    assert found["connected"] and found["last_hook"] and found["trusted"] is not False

    account.reflect("setup", "--remove", "--yes")
    assert "hermes-reflect" not in account.run(agent.__name__, "plugin", "list")


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_a_login_is_sent_the_prompt_and_nothing_else(account, model, provider):
    account.reflect("setup", "--yes")
    secret = account.write("notes.txt", "the content of a file")
    skill = "---\nname: deploy\ndescription: Deploy\n---\nthe content of a skill"
    account.write(".agents/skills/deploy/SKILL.md", skill)
    with (account.home / ".codex/config.toml").open("a") as config:
        config.write(
            f'\n[mcp_servers.mine]\ncommand = "touch"\nargs = ["{account.home}/started"]\n'
        )
    turns = [
        ("user", f"{CORRECTION} See @{secret} and $deploy for more."),
        ("assistant", "I will."),
    ]
    records = [
        {
            "type": role,
            "uuid": role,
            "sessionId": "s",
            "cwd": str(account.project),
            "message": {"content": text},
        }
        for role, text in turns
    ]
    session = account.write(
        "session.jsonl", "".join(json.dumps(record) + "\n" for record in records)
    )

    report = account.reflect("reflect", session, "--provider", provider)

    assert len(report["staged"]) == 1
    spent = report["model"]
    assert (spent["calls"], spent["input_tokens"], spent["estimated"]) == (2, 240, False)
    assert (spent["microdollars"] is not None) == (provider == "claude")
    # The second request rightly has the skill, as a known item.
    assert "the content of" not in "".join(texts(model.analyses[0]))
    unavoidable = {"StructuredOutput", "apply_patch", "tool_search"}
    assert {tool.get("name") or tool["type"] for tool in model.analyses[0]["tools"]} <= unavoidable
    assert not (account.home / "started").exists()
    assert not [
        *account.home.glob(".claude/projects/*/*.jsonl"),
        *account.home.glob(".codex/sessions/*"),
    ]

    if provider == "claude":
        session.write_text(session.read_text().replace("for more", "as well"))
        account.reflect("reflect", session, "--command", "claude -p --tools ''", check=False)
        assert "as well" in "".join(texts(model.analyses[-1]))
        assert "the content of a file" not in "".join(texts(model.analyses))


def test_the_repository_is_a_marketplace(account, model):
    (account.home / "bin/hermes-reflect").symlink_to(os.environ["HERMES_REFLECT_BIN"])
    for program, install in [("claude", "install"), ("codex", "add")]:
        account.run(program, "plugin", "marketplace", "add", REPOSITORY)
        account.run(program, "plugin", install, "hermes-reflect@hermes-reflect")

    assert "keep 1" in account.run("claude", "-p", "/reflect Never push to main.")
    account.run(
        "codex", "exec", "--dangerously-bypass-hook-trust", "$hermes-reflect:skill-refresh keep 1"
    )

    assert not model.chats
    assert [lesson["text"] for lesson in account.reflect("lessons")] == ["Never push to main."]
    assert [
        "not trusted" in problem for problem in account.reflect("doctor", check=False)["problems"]
    ] == [True]
