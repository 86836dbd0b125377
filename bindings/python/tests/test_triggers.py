"""Triggers, in the real Hermes Agent."""

import json

from support.model import tool_call


def add(host, text, *trigger):
    host.run(
        host.python, "-m", "hermes_reflect", "add", text, "--to", "hermes", "--approve", *trigger
    )


def test_a_guard_stops_a_command_and_a_reminder_does_not(host, model):
    host.configure("reflect")
    add(host, "Never create empty files.", "--on-command", "touch", "--block")
    add(host, "Name folders in the singular.", "--on-command", "mkdir")
    model.will_say(
        tool_call("terminal", command="touch empty"), tool_call("terminal", command="mkdir carts")
    )

    host.chat("Go on.")

    stopped, reminded = (
        own["content"] for own in model.chats[-1]["messages"] if own["role"] == "tool"
    )
    assert "Never create empty files." in stopped and not (host.project / "empty").exists()
    assert "in the singular" in reminded and (host.project / "carts").exists()


def test_a_finish_is_refused_once(host, model):
    host.configure("reflect")
    add(host, "Check the sum after a change.", "--before-finish", "cksum")
    model.will_say(tool_call("write_file", path=str(host.project / "cart.py"), content="one = 1"))

    host.chat("Go on.")

    assert json.dumps(model.chats[-1]["messages"]).count("See to that before you finish") == 1
