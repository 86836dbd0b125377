import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
import typing
from contextlib import closing
from pathlib import Path

import pytest

from hermes_reflect import Engine, Error, _bridge, _native, types
from hermes_reflect._plugins import reflect
from support.context import Context
from support.host import PROGRAMS, TIMEOUT_SECONDS, Host
from support.lessons import CORRECTION, RULE, analyst, write_database
from support.model import ScriptedModel
from support.shapes import fits


def scripted(prompt: types.Prompt) -> str:
    assert fits(prompt, types.Prompt), prompt
    return analyst(prompt["system"], prompt["user"])


@pytest.fixture
def database(inside_host: Host) -> Path:
    return write_database(inside_host.home / "state.db", inside_host.project)


def test_every_method_gives_what_it_declares(database: Path, inside_host: Host):
    engine = Engine(model=scripted)
    called = set()

    def call(method: str, *arguments: object, **options: object) -> typing.Any:
        called.add(method)
        result = getattr(engine, method)(*arguments, **options)
        assert fits(result, typing.get_type_hints(getattr(Engine, method))["return"]), result
        return result

    assert call("rounds", database)[0]["user"] == CORRECTION
    assert CORRECTION in call("batch", hosts=["hermes"], dry_run=True)["prompts"][0]["user"]
    assert call("reflect", database)["model"]["name"] == "scripted"
    ids = {proposal["kind"]: proposal["id"] for proposal in call("list")}
    rule, skill = ids["principle"], ids["workflow"]
    call("rate", rule, 5)
    assert call("show", rule[:4])["rating"] == 5
    rules = inside_host.project / "AGENTS.md"
    assert call("approve", rule, hosts=["hermes"], scope="project")["written"] == [str(rules)]
    assert RULE in rules.read_text()
    assert [lesson["id"] for lesson in call("impact")["lessons"]] == [rule]
    own = call("add", "Never push to main.", hosts=["hermes"], approve=True)["id"]
    call("edit", own, "Never push to release branches.")
    assert [lesson["id"] for lesson in call("lessons", project=".", search="branches")] == [own]
    call("set_trigger", own, {"on_command": "git push"})
    assert call("show", own)["trigger"]["on_command"] == "git push"
    assert call("audit", offline=True, dry_run=True)["findings"] == []
    assert call("retire", rule, own)["ids"] == [rule, own]
    assert call("retire_all")["ids"] == call("list", held=True) == []
    call("reject", skill, reason="We have a script.")
    assert call("status")["rejected"] == 1
    assert call("undo")["action"] == "reject"
    assert {proposal["status"] for proposal in call("list", all=True)} == {"retired", "pending"}
    with pytest.raises(Error, match="two"):
        call("merge", skill)
    assert called == {name for name in vars(Engine) if not name.startswith("_")}


def test_a_failure_has_a_code_and_a_hint(inside_host: Host, tmp_path: Path):
    with pytest.raises(Error) as raised:
        Engine(home=tmp_path / "elsewhere").show("abcd")

    error = pickle.loads(pickle.dumps(raised.value))
    assert error.code == "not_found"
    assert error.hint and str(error).endswith(error.hint)
    assert (tmp_path / "elsewhere/state.db").exists()


def test_a_panic_is_an_ordinary_exception():
    with pytest.raises(Error, match="on purpose") as raised:
        _bridge.finish(_native.panicking_job(), _bridge.Surroundings({}, "."))

    assert raised.value.code == "internal"


@pytest.mark.parametrize("reply", [None, object(), {"text": 5}, "\ud83d"])
def test_a_model_that_returns_nonsense_fails_only_its_request(database: Path, reply: object):
    report = Engine(model=lambda _: reply).reflect(database)

    assert report["failures"] and report["rounds"]["deferred"] == 2


def test_a_model_that_hangs_is_given_up(database: Path, inside_host: Host):
    inside_host.configure_reflect("[model]\ntimeout_seconds = 1")
    release = threading.Event()

    report = Engine(model=lambda _: str(release.wait())).reflect(database)
    release.set()

    assert "no answer within 1s" in report["failures"][0]


def test_mistaken_arguments_are_named(inside_host: Host):
    with pytest.raises(Error, match="`hosts` is empty"):
        Engine().batch(hosts=[])
    with pytest.raises(TypeError, match="a set cannot be used"):
        Engine().batch(hosts={"codex"})


def test_odd_bytes_in_a_database_lose_no_round(inside_host: Host):
    picture = b'\0json:[{"type": "text", "text": "See the picture."}]'
    turns = [b"Caf\xe9 is broken.", picture]
    database = write_database(inside_host.project / "100% odd#.db", inside_host.project, turns)

    said = [round["user"] for round in Engine().rounds(database)]

    assert said == ["Caf\ufffd is broken.", "See the picture."]


@pytest.mark.parametrize(
    "words", [["state.db"], ["batch"], ["rounds", "."], ["doctor"], ["impact"]]
)
def test_hermes_reflect_leaves_the_hosts_locks_alone(
    database: Path, inside_host: Host, monkeypatch: pytest.MonkeyPatch, words: list[str]
):
    reflect.register(ctx := Context())
    monkeypatch.setenv("TERMINAL_CWD", str(inside_host.home))
    peek = f"import sqlite3; sqlite3.connect({str(database)!r}).execute('SELECT * FROM messages')"

    with closing(sqlite3.connect(database)) as of_the_host:
        of_the_host.execute("UPDATE sessions SET title = 'Live'").connection.commit()
        with pytest.raises(SystemExit) as exit:
            ctx.commands["hermes reflect"](type("Parsed", (), {"reflect_words": words}))
        inside_host.run(sys.executable, "-c", peek)

        assert exit.value.code in (0, 1)
        assert database.with_name("state.db-wal").exists(), "another process deleted the WAL"


def test_other_threads_run_while_the_engine_waits(
    database: Path, inside_host: Host, model: ScriptedModel
):
    # The model's server is a thread of this process, so it answers only while the GIL is free.
    model.analyst = analyst
    inside_host.configure_reflect(
        f'[model]\nprovider = "openai"\nname = "own"\nbase_url = "{model.url}"'
    )

    assert len(Engine().reflect(database)["staged"]) == 2


def test_ctrl_c_stops_a_run_and_the_next_one_finishes_it(
    database: Path, inside_host: Host, model: ScriptedModel
):
    asked, release = threading.Event(), threading.Event()
    model.analyst = lambda *_: asked.set() or (release.wait(TIMEOUT_SECONDS) and "")
    command = [PROGRAMS / "hermes-reflect", "reflect", database, *model.options]

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(TIMEOUT_SECONDS)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=TIMEOUT_SECONDS / 2)
    release.set()

    assert process.returncode == 130 and "Traceback" not in errors
    assert len(Engine(model=scripted).reflect(database)["staged"]) == 2


def test_ctrl_c_does_not_wait_for_a_lent_model(database: Path):
    release = threading.Event()

    def stuck(_: types.Prompt) -> str:
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(TIMEOUT_SECONDS)
        return ""

    with pytest.raises(KeyboardInterrupt):
        Engine(model=stuck).reflect(database)

    assert len(Engine(model=scripted).reflect(database)["staged"]) == 2
    release.set()
