"""The reflect plugin in the real Hermes Agent."""

import json
import sqlite3
import sys
import threading
import time
from contextlib import closing

from support.host import PROGRAMS, TIMEOUT_SECONDS, Host
from support.lessons import CORRECTION, PROCEDURE, RULE, SKILL, analyst, write_database
from support.model import ScriptedModel, system_prompt, tool_call, tool_results

PEEK = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('SELECT * FROM messages').close()"


def proposals(host: Host) -> dict[str, dict]:
    listed = host.run(PROGRAMS / "hermes-reflect", "list", "--all", "--json").stdout
    return {proposal["kind"]: proposal for proposal in json.loads(listed)}


def stored_messages(host: Host) -> list[str]:
    with closing(sqlite3.connect(host.home / "state.db")) as database:
        return [text for (text,) in database.execute("SELECT content FROM messages ORDER BY id")]


def test_a_correction_reaches_the_next_session_and_no_message_is_lost(
    host: Host, model: ScriptedModel
):
    host.configure("reflect")
    chatted_on = threading.Event()
    model.analyst = lambda *prompt: chatted_on.wait(TIMEOUT_SECONDS) and analyst(*prompt)
    said: list[str] = []

    with host.terminal() as terminal:

        def say(text: str) -> None:
            said.extend([text, f"Answer{len(said)}."])
            model.will_say(said[-1])
            terminal.type(text)
            terminal.wait_for(said[-1])

        say(CORRECTION)
        say(PROCEDURE)
        terminal.type("/reflect")
        terminal.wait_for("in the background")
        say("The analyst is still waiting; are you there?")
        chatted_on.set()
        terminal.wait_for("Staged 2 proposals")
        # Had the host lost its locks, another process closing the database would delete the WAL.
        host.run(sys.executable, "-c", PEEK, host.home / "state.db")
        assert (host.home / "state.db-wal").exists()
        say("One more question.")
        terminal.type("/skill-refresh")
        terminal.wait_for("Use pnpm")
        assert not (host.project / "AGENTS.md").exists()
        terminal.type("/skill-refresh keep 1 2")
        terminal.wait_for("Approved")
        say("And a last one.")
        terminal.type("/skill-refresh")
        terminal.wait_for("No proposals are pending")
        host.run(sys.executable, "-c", PEEK, host.home / "state.db")
        assert stored_messages(host) == said

    assert stored_messages(host) == said
    assert all("Hermes Agent" not in system_prompt(request) for request in model.analyses)
    host.chat("What now?")
    assert RULE in system_prompt(model.chats[-1])
    assert SKILL in system_prompt(model.chats[-1])


def test_the_model_can_reflect_and_read_but_not_install(host: Host, model: ScriptedModel):
    host.configure("reflect")
    # Slow enough for the second request to be made while the host is exiting.
    model.analyst = lambda *prompt: time.sleep(2) or analyst(*prompt)
    host.chat(CORRECTION)
    model.will_say(tool_call("hermes_nudge_now"))

    one_shot = host.chat("Please reflect on this session.", "-c")

    assert "Staged 1 proposal" in one_shot.stderr, "the exit did not wait for the reflection"
    assert "Staged" not in one_shot.stdout
    model.will_say(
        tool_call("hermes_proposals", id="1"), tool_call("hermes_proposals", id="keep 1"), "Shown."
    )
    with host.terminal("-c") as terminal:
        terminal.type("/reflect")
        terminal.wait_for("from 1 new turn in 1 session")
        terminal.type("Install what you found.")
        terminal.wait_for("1 proposal for you to review")
    shown, refused = tool_results(model.chats[-1])[-2:]
    assert CORRECTION in shown["text"]
    assert "type yourself" in refused["text"]
    assert proposals(host)["principle"]["status"] == "pending"


def test_hermes_reflect_is_the_command_with_the_hosts_model(host: Host, model: ScriptedModel):
    host.configure("reflect")
    model.analyst = analyst
    database = write_database(host.project / "old state?.db", host.project)

    report = json.loads(host.hermes("reflect", "--json", str(database)).stdout)

    assert len(report["staged"]) == 2
    assert report["model"]["name"] == "Hermes Agent's model"
    assert report["model"]["input_tokens"] == 100 * len(model.analyses)
    assert "approve" in host.hermes("reflect", "--help").stdout
    assert host.hermes("reflect", "show", "nothing", check=False).returncode == 1
    assert host.hermes("reflect", "list", "--nothing", check=False).returncode == 2


def test_the_weekly_batch_runs_in_a_chat_once_it_is_due(host: Host, model: ScriptedModel):
    host.configure("reflect")
    model.analyst = analyst
    write_database(host.home / "state.db", host.project)
    host.environment["HERMES_REFLECT_NOW"] = "2026-01-01"
    host.chat("Hello.")
    assert not model.analyses, "it ran on the day of installation"

    host.environment["HERMES_REFLECT_NOW"] = "2026-01-09"
    with host.terminal() as terminal:
        terminal.type("Hello again.")
        terminal.wait_for("Weekly batch: Staged 2 proposals")

    assert {proposal["status"] for proposal in proposals(host).values()} == {"pending"}


def test_a_rule_for_the_user_keeps_the_persona_when_there_is_no_soul_file(
    host: Host, model: ScriptedModel
):
    model.analyst = analyst
    command = PROGRAMS / "hermes-reflect"
    database = write_database(host.project / "old.db", host.project, [CORRECTION])
    host.run(command, "reflect", database, *model.options)
    assert not (host.home / "SOUL.md").exists()

    approve = (command, "approve", proposals(host)["principle"]["id"], "--scope", "user")
    host.run(*approve)
    host.run(command, "undo")
    assert not (host.home / "SOUL.md").exists()
    host.run(*approve)
    host.chat("Hello.")

    assert RULE in system_prompt(model.chats[0])
    assert "You are Hermes Agent" in system_prompt(model.chats[0])


def test_after_setup_a_correction_waits_at_the_next_start(host: Host, model: ScriptedModel):
    command = PROGRAMS / "hermes-reflect"
    host.run(command, "setup", "--yes", "--provider", "own")
    model.analyst = analyst
    host.chat(PROCEDURE)
    with host.terminal() as terminal:
        model.will_say("Understood.")
        terminal.type(CORRECTION)
        terminal.wait_for("Understood.")

    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not proposals(host):  # The process that reads it offline has outlived the host.
        assert time.monotonic() < deadline
        time.sleep(0.2)

    with host.terminal() as terminal:
        terminal.type("Good morning.")
        terminal.wait_for("1 proposal for you to review")
        terminal.type("/skill-refresh keep 1")
        terminal.wait_for("Approved")
        model.will_say("Added.")
        terminal.type("Add a library.")
        terminal.wait_for("Added.")

    assert "which holds from now on: We use pnpm" in model.chats[-1]["messages"][-1]["content"]
    assert CORRECTION in json.dumps(model.analyses)
    assert PROCEDURE not in json.dumps(model.analyses), "a one-shot session is unattended"
    assert "its hook last ran" in host.run(command, "doctor").stdout
