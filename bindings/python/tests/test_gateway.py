"""The reflect plugin in the real gateway, where other people write too."""

import json
from pathlib import Path

from support.host import Host
from support.lessons import CORRECTION, PROCEDURE, RULE, analyst
from support.model import ScriptedModel, tool_call, tool_results

OWNER, STRANGER = "12345", "67890"


def test_only_the_owner_in_a_direct_chat_teaches_reads_and_approves(
    host: Host, model: ScriptedModel
):
    host.configure("reflect", terminal={"cwd": str(host.project)})
    host.configure_reflect(f'[hermes]\nowners = ["telegram:{OWNER}"]')
    host.environment |= {"GATEWAY_ALLOW_ALL_USERS": "true", "TELEGRAM_HOME_CHANNEL": OWNER}
    model.analyst = analyst
    model.will_say("Noted.", "Noted.", *[tool_call("hermes_proposals"), "Asked."] * 3)
    messages = {
        "stranger teaches": [STRANGER, "dm", PROCEDURE, 1],
        "owner teaches": [OWNER, "dm", CORRECTION, 1],
        "stranger reflects": [STRANGER, "dm", "/reflect", 1],
        "owner reflects": [OWNER, "dm", "/reflect", 2],
        "stranger lists": [STRANGER, "dm", "/skill-refresh", 1],
        "stranger keeps": [STRANGER, "dm", "/skill_refresh keep 1", 1],
        "owner lists in a group": [OWNER, "group", "/skill-refresh", 1],
        "stranger asks the model": [STRANGER, "dm", "What is proposed?", 1],
        "owner asks the model in a group": [OWNER, "group", "What is proposed?", 1],
        "owner asks the model": [OWNER, "dm", "What is proposed?", 1],
        "owner keeps": [OWNER, "dm", "/skill-refresh keep 1", 1],
    }

    driver = Path(__file__).parent / "support/run_gateway.py"
    host.run(host.python, driver, json.dumps(list(messages.values())))

    answers = json.loads((host.project / "answers.json").read_text())
    answer = {name: "\n".join(texts) for name, texts in zip(messages, answers, strict=True)}
    for name in ("stranger reflects", "stranger lists", "stranger keeps"):
        assert "only the owner" in answer[name] and f"telegram:{STRANGER}" in answer[name]
    assert "Staged 1 proposal" in answer["owner reflects"]
    assert "direct chat" in answer["owner lists in a group"]
    assert "Approved" in answer["owner keeps"]
    assert RULE in (host.project / "AGENTS.md").read_text()
    to_stranger, to_group, to_owner = (r[-1] for c in model.chats if (r := tool_results(c)))
    assert "only the owner" in to_stranger["error"]
    assert "direct chat" in to_group["error"]
    assert "Use pnpm" in to_owner["text"]

    host.hermes("reflect", "batch", "--idle-hours", "0")
    assert PROCEDURE not in json.dumps(model.analyses)
