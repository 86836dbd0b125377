"""A conversation that teaches one rule and one skill, and an analyst that finds them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

CORRECTION = "No, we use pnpm in this repository, never npm."
PROCEDURE = "To cut a release, bump the version, update the changelog and then push a signed tag."
RULE = "Install packages with pnpm, never npm, because the lockfile is pnpm's."
SKILL = "cut-a-release"

LESSONS = {
    CORRECTION: {
        "kind": "principle",
        "scope": "project",
        "name": "use-pnpm",
        "title": "Use pnpm",
        "description": "When installing packages",
        "body": RULE,
    },
    PROCEDURE: {
        "kind": "workflow",
        "scope": "user",
        "name": SKILL,
        "title": "Cut a release",
        "description": 'Use when: cutting a release, or asked to "ship" a version',
        "body": "1. Bump the version.\n2. Update the changelog.\n3. Push a signed tag.",
    },
}


def analyst(system: str, user: str) -> str:
    rounds = re.findall(r"^\[(R\d+)\]\n(.*?)(?=^\[R\d+\]$|\Z)", user, re.MULTILINE | re.DOTALL)
    found = [(label, said) for label, text in rounds for said in LESSONS if said in text]
    if '{"nominations"' in system:
        nominations = [
            {
                "rounds": [label],
                "signal": "statement",
                "topic": LESSONS[said]["title"],
                "gist": LESSONS[said]["body"],
                "repeats": None,
            }
            for label, said in found
        ]
        return json.dumps({"nominations": nominations})
    fixed = {"agent_specific": False, "hold": None, "trigger": None, "relation": None}
    lessons = [
        {**LESSONS[said], **fixed, "evidence": [{"round": label, "quote": said}]}
        for label, said in found
    ]
    return json.dumps({"lessons": lessons})


def write_database(
    path: Path, project: Path, turns: Iterable[str | bytes] = (CORRECTION, PROCEDURE)
) -> Path:
    """A state.db of the real host with one old session, ``s1``."""
    from hermes_state import SessionDB

    database = SessionDB(path)
    database.create_session("s1", "cli", cwd=str(project))
    for index, turn in enumerate(turns):
        for role, content in (("user", turn), ("assistant", "Understood.")):
            database._conn.execute(
                "INSERT INTO messages (session_id, role, content, timestamp, finish_reason)"
                " VALUES ('s1', ?, CAST(? AS TEXT), ?, ?)",
                (role, content, 1_750_000_000 + index, "stop" if role == "assistant" else None),
            )
    database._conn.commit()
    database.close()
    return path
