"""Runs a job in Rust and serves its requests for a model and for database rows."""

import contextvars
import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ._database import Databases
from ._error import Error
from ._native import Job, Request
from .types import Model

if TYPE_CHECKING:
    from ._calls import Call

_WIND_DOWN_SECONDS = 3


class Surroundings(NamedTuple):
    """What a job may use. The native module reads these attributes by name."""

    variables: dict[str, str]
    directory: str | os.PathLike[str]
    model: Model | None = None
    model_name: str | None = None
    host_sqlite: bool = True
    bundled_skills: Path = Path(__file__).with_name("skills")
    stop: threading.Event | None = None
    program: Sequence[str] = ()
    is_beside_hermes: bool = False


def calling(surroundings: Callable[[], Surroundings], *, warns: bool = False) -> "Call":
    """A function that makes calls into Rust. With ``warns``, what was mended becomes a warning."""

    def call(verb: str, /, **arguments: object) -> Any:
        current = surroundings()
        answer = finish(Job.call(verb, to_json(arguments), current), current)
        for notice in answer["notices"] if warns else ():
            warnings.warn(notice, stacklevel=3)
        return answer["value"]

    return cast("Call", call)


def command(
    arguments: Sequence[str], surroundings: Surroundings, *, reflects_by_default: bool = False
) -> int:
    """Runs the ``hermes-reflect`` command and returns its exit code."""
    # The form that is copied into Hermes Agent's plugin folder cannot be started by itself.
    is_installed = PathFinder.find_spec("hermes_reflect") is not None
    surroundings = surroundings._replace(
        program=[sys.executable, "-P", "-m", "hermes_reflect"] if is_installed else [],
        is_beside_hermes=find_spec("hermes_cli") is not None,
    )
    try:
        job = Job.command(arguments, surroundings, reflects_by_default)
        return int(finish(job, surroundings)["value"])
    except KeyboardInterrupt:
        return 130


def to_json(value: object) -> str:
    # Unescaped, half a surrogate pair can be replaced; escaped, it would fail the whole value.
    return json.dumps(value, ensure_ascii=False, default=_path_as_text)


def _path_as_text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"a {type(value).__name__} cannot be used here; see the type annotations")


def finish(job: Job, surroundings: Surroundings) -> Any:
    """Serves a job until it ends, and returns its answer."""
    with closing(Databases()) as databases:
        try:
            outcome = json.loads(_serve(job, surroundings, databases))
        except RuntimeError as panic:
            job.cancel()
            raise Error("internal", str(panic), "Please report it, with what you ran.") from None
        except BaseException:
            _wind_down(job)
            raise
    if failure := outcome.get("failure"):
        raise Error(**failure)
    return outcome


def _serve(job: Job, surroundings: Surroundings, databases: Databases) -> str:
    while not isinstance(event := job.poll(), str):
        if surroundings.stop and surroundings.stop.is_set():
            job.cancel()
        if event is None:
            continue
        if event.kind == "query":
            _answer(event, lambda query: databases.query(**query))
        elif model := surroundings.model:
            _ask_in_parallel(event, model)
    return event


def _ask_in_parallel(request: Request, model: Model) -> None:
    def ask(prompt: Any) -> object:
        reply = model(prompt)
        return {"text": reply} if isinstance(reply, str) else reply

    # Hermes Agent keeps the profile and its login in context variables. As a daemon, a request
    # that nobody waits for any more does not hold up the exit.
    run = contextvars.copy_context().run
    threading.Thread(target=run, args=(_answer, request, ask), daemon=True).start()


def _answer(request: Request, handler: Callable[[Any], object]) -> None:
    try:
        request.answer(to_json(handler(json.loads(request.payload))))
    except Exception as error:
        request.fail(f"{type(error).__name__}: {error}", getattr(error, "status_code", None))
    except BaseException:
        request.fail("The request was interrupted.")
        raise


def _wind_down(job: Job) -> None:
    """Gives a cancelled job a moment to save what it has and release its locks."""
    job.cancel()
    deadline = time.monotonic() + _WIND_DOWN_SECONDS
    while time.monotonic() < deadline and not isinstance(event := job.poll(), str):
        if event is not None:
            event.fail("The request was interrupted.")
