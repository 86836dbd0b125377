"""What the command, the Python package and the Node package have in common."""

import json
import os
from pathlib import Path

from hermes_reflect import Engine
from support.host import PROGRAMS, REPOSITORY, Host
from support.lessons import SKILL, analyst, write_database
from support.model import ScriptedModel

COMMAND = os.environ.get("HERMES_REFLECT_BIN", REPOSITORY / "target/debug/hermes-reflect")
NODE_PACKAGE = REPOSITORY / "bindings/node/dist/index.js"


def portable(proposals: list[dict], home: Path) -> list[dict]:
    return [{**p, "path": str(Path(p["path"]).relative_to(home))} for p in proposals]


def test_the_same_transcript_and_replies_give_the_same_proposals(
    inside_host: Host, model: ScriptedModel, tmp_path: Path
):
    assert NODE_PACKAGE.exists(), "build the Node package first: bindings/node/test.sh"
    host, model.analyst = inside_host, analyst
    write_database(host.home / "state.db", host.project)
    host.hermes("sessions", "export", str(transcript := tmp_path / "sessions.jsonl"))
    homes = {name: tmp_path / name for name in ("command", "python", "node")}

    host.environment["HERMES_REFLECT_HOME"] = str(homes["command"])
    host.run(COMMAND, "reflect", transcript, *model.options)
    from_command = json.loads(host.run(COMMAND, "list", "--json").stdout)

    engine = Engine(home=homes["python"], model=lambda p: analyst(p["system"], p["user"]))
    engine.reflect(transcript)

    host.environment["HERMES_REFLECT_HOME"] = str(homes["node"])
    script = Path(__file__).parent / "support/reflect_in_node.mjs"
    from_node = json.loads(host.run("node", script, NODE_PACKAGE, transcript, model.url).stdout)

    expected = portable(from_command, homes["command"])
    assert {proposal["kind"] for proposal in expected} == {"principle", "workflow"}
    assert portable(engine.list(), homes["python"]) == expected
    assert portable(from_node, homes["node"]) == expected


def test_staged_and_installed_skills_pass_the_reference_validator(host: Host, model: ScriptedModel):
    model.analyst = analyst
    database = write_database(host.project / "old.db", host.project)
    host.run(COMMAND, "reflect", database, *model.options)
    pending = json.loads(host.run(COMMAND, "list", "--json").stdout)
    [skill] = [proposal for proposal in pending if proposal["kind"] == "workflow"]

    host.run(PROGRAMS / "agentskills", "validate", Path(skill["path"]).parent)
    approval = host.run(COMMAND, "approve", skill["id"], "--to", "hermes,claude-code", "--json")

    written = [Path(path) for path in json.loads(approval.stdout)["written"]]
    assert [path.parent.name for path in written] == [SKILL, SKILL]
    for path in written:
        host.run(PROGRAMS / "agentskills", "validate", path.parent)
