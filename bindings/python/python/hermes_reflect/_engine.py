"""The typed engine API."""

import builtins
import os
from collections.abc import Sequence
from pathlib import Path

from . import _bridge
from .types import (
    Added,
    Audit,
    Decision,
    Host,
    Impact,
    Lesson,
    Model,
    Overview,
    Proposal,
    Report,
    Round,
    Scope,
    Trigger,
)

_Path = str | os.PathLike[str]


class Engine:
    """Reads history, keeps the review queue, and installs what a person approves.

    Every method blocks without holding the GIL, stops on Ctrl-C, raises :class:`Error` on failure,
    and is safe beside other threads and processes. Hosts' databases are read with ``sqlite3``, so
    it is safe inside a host too. The first four characters of an id will do. What was found
    damaged and mended is reported through :mod:`warnings`.
    """

    def __init__(
        self,
        *,
        home: _Path | None = None,
        directory: _Path | None = None,
        model: Model | None = None,
    ) -> None:
        """Notes the environment and touches no file.

        ``home`` holds the queue; it defaults to the one that the command and the plugins share.
        ``directory`` is the working directory. ``model`` is used unless ``config.toml`` names one;
        with neither, analysis is offline.
        """
        variables = dict(os.environ)
        if home is not None:
            variables["HERMES_REFLECT_HOME"] = str(Path(home).expanduser().absolute())
        surroundings = _bridge.Surroundings(
            variables,
            Path(directory or ".").expanduser().resolve(),
            model,
            model_name=None if model is None else getattr(model, "__name__", type(model).__name__),
        )
        self._call = _bridge.calling(lambda: surroundings, warns=True)

    def reflect(
        self, *paths: _Path, offline: bool = False, budget: int | None = None, dry_run: bool = False
    ) -> Report:
        """Analyses transcripts, folders or databases; with none, this project's recent sessions.

        ``budget`` is in tokens. A dry run sends and stores nothing, and reports its ``prompts``.
        """
        return self._call(
            "reflect", paths=_texts(paths) or None, offline=offline, budget=budget, dry_run=dry_run
        )

    def batch(
        self,
        *,
        hosts: Sequence[Host] | None = None,
        project: _Path | None = None,
        since: str | None = None,
        idle_hours: int | None = None,
        offline: bool = False,
        budget: int | None = None,
        dry_run: bool = False,
    ) -> Report:
        """Analyses the idle sessions of ``hosts``, by default of all that are found.

        ``since`` is a date such as ``2026-03-01`` or a span such as ``30d``.
        """
        return self._call(
            "batch",
            hosts=hosts,
            project=_text(project),
            since=since,
            idle_hours=idle_hours,
            offline=offline,
            budget=budget,
            dry_run=dry_run,
        )

    def rounds(self, *paths: _Path) -> builtins.list[Round]:
        """What the parsers see in transcripts, folders or databases. Nothing is stored."""
        return self._call("rounds", paths=_texts(paths))

    def list(self, *, all: bool = False, held: bool = False) -> builtins.list[Proposal]:
        """The pending proposals, strongest first; with ``all``, every one, oldest first.

        With ``held``, those that are held back as not sure enough.
        """
        return self._call("list", all=all, held=held)

    def lessons(
        self, *, project: _Path | None = None, search: str | None = None
    ) -> builtins.list[Lesson]:
        """The installed lessons, as the agents' files have them now, teammates' included.

        ``project`` keeps those that hold in that folder, and ``search`` those with all its words.
        """
        return self._call("lessons", project=_text(project), search=search)

    def add(
        self,
        text: str,
        *,
        hosts: Sequence[Host] | None = None,
        all_hosts: bool = False,
        scope: Scope | None = None,
        directory: _Path | None = None,
        approve: bool = False,
        trigger: Trigger | None = None,
    ) -> Added:
        """Stages a rule, or a whole ``SKILL.md``, in the person's own words.

        By default it is for the working directory's project and every agent on this machine.
        ``approve`` installs it at once; set that only on a person's word.
        """
        return self._call(
            "add",
            text=text,
            hosts=hosts,
            all_hosts=all_hosts,
            scope=scope,
            directory=_text(directory),
            approve=approve,
            trigger=trigger,
        )

    def edit(self, id: str, text: str) -> Decision:
        """Gives a proposal or an installed lesson a new text. Call it only on a person's word."""
        return self._call("edit", id=id, text=text)

    def set_trigger(self, id: str, trigger: Trigger | None) -> Decision:
        """Gives a proposal or a lesson a trigger, or none. Call it only on a person's word."""
        return self._call("set_trigger", id=id, trigger=trigger)

    def show(self, id: str) -> Proposal:
        """One proposal, with its diff and evidence."""
        return self._call("show", id=id)

    def approve(
        self,
        *ids: str,
        hosts: Sequence[Host] | None = None,
        scope: Scope | None = None,
        directory: _Path | None = None,
        force: bool = False,
        keep_both: bool = False,
        all_hosts: bool = False,
        replace: bool = False,
    ) -> Decision:
        """Installs proposals. Call it only on a person's word; never offer it to a model as a tool.

        ``hosts``, ``scope`` and the project's ``directory`` default to what was proposed. ``force``
        applies a stale proposal to its target as that is now. ``keep_both`` keeps the lesson that
        a proposal contradicts, and ``replace`` also removes hand-written lines that it contradicts.
        ``all_hosts`` adds every agent on this machine. An installed lesson gains the agents given.
        """
        return self._call(
            "approve",
            ids=ids,
            hosts=hosts,
            scope=scope,
            directory=_text(directory),
            force=force,
            keep_both=keep_both,
            all_hosts=all_hosts,
            replace=replace,
        )

    def reject(self, *ids: str, reason: str | None = None) -> Decision:
        """Turns proposals down for good. The model is shown the reason for similar findings."""
        return self._call("reject", ids=ids, reason=reason)

    def rate(self, id: str, rating: int) -> Decision:
        """Rates a proposal from 1 to 5."""
        return self._call("rate", id=id, rating=rating)

    def merge(self, *ids: str) -> Decision:
        """Joins the text and evidence of the other proposals into the first."""
        return self._call("merge", ids=ids)

    def retire(self, id: str, *more: str) -> Decision:
        """Removes installed lessons, named by their ids or their skills' names."""
        return self._call("retire", ids=[id, *more])

    def retire_all(self) -> Decision:
        """Removes every lesson that was approved here. Those of teammates stay."""
        return self._call("retire_all")

    def undo(self, id: str | None = None) -> Decision:
        """Takes back the last decision, or the last one about a proposal."""
        return self._call("undo", id=id)

    def status(self) -> Overview:
        """The queue, the recent runs, and when the next weekly batch is due."""
        return self._call("status")

    def impact(self, *paths: _Path, project: _Path | None = None) -> Impact:
        """Whether the installed lessons work, and what they cost.

        The counts are first brought up to date from ``paths``, by default from all history.
        """
        return self._call("impact", paths=_texts(paths) or None, project=_text(project))

    def audit(
        self, *, project: _Path | None = None, offline: bool = False, dry_run: bool = False
    ) -> Audit:
        """Finds faults in the instruction files and, unless it is a dry run, stages remedies."""
        return self._call("audit", project=_text(project), offline=offline, dry_run=dry_run)


def _text(path: _Path | None) -> str | None:
    return None if path is None else os.fsdecode(path)


def _texts(paths: Sequence[_Path]) -> list[str]:
    return [os.fsdecode(path) for path in paths]
