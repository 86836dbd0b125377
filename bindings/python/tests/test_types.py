"""The declared Python and TypeScript types against what the engine really returns."""

import json
from pathlib import Path
from typing import Any

import pytest

from hermes_reflect import Engine, types
from support.host import REPOSITORY, Host
from support.shapes import fits

EXAMPLES = REPOSITORY / "examples"
NODE = REPOSITORY / "bindings/node"


@pytest.fixture
def results(inside_host: Host, monkeypatch: pytest.MonkeyPatch) -> list[tuple[str, Any]]:
    monkeypatch.setenv("HERMES_REFLECT_NOW", "2026-03-25")
    engine, history = Engine(), EXAMPLES / "history"
    reports = [engine.reflect(history, dry_run=True), engine.reflect(history)]
    proposals = engine.list()
    ids = [proposal["id"] for proposal in proposals]
    return [
        *(("Report", report) for report in reports),
        *(("Proposal", proposal) for proposal in proposals),
        *(("Round", round) for round in engine.rounds(history)),
        ("Decision", engine.approve(*ids, hosts=["claude-code"], directory=inside_host.project)),
        ("Impact", engine.impact(EXAMPLES / "later")),
        ("Overview", engine.status()),
    ]


def test_python_declares_every_field_and_no_other(results):
    assert [name for name, value in results if not fits(value, getattr(types, name))] == []
    assert not fits({**results[0][1], "more": 1}, types.Report)


def test_typescript_does_too(results, inside_host: Host, tmp_path: Path):
    lines = [f"import type * as api from {json.dumps(str(NODE / 'dist/types.js'))};"]
    lines += [f"({json.dumps(value)}) satisfies api.{name};" for name, value in results]
    (program := tmp_path / "results.mts").write_text("\n".join(lines))
    options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"]
    checked = inside_host.run("node", NODE / "node_modules/typescript/bin/tsc", *options, program)
    assert checked.stdout == ""


def test_a_mended_file_is_a_warning(inside_host: Host):
    engine = Engine()
    engine.reflect(EXAMPLES / "history")
    Path(engine.list()[0]["path"]).with_name("proposal.json").write_text("{")
    with pytest.warns(UserWarning, match="was damaged"):
        assert len(engine.list()) == 5
