"""Measures the command's speed, memory and request sizes, beside ccusage. Run it through run.sh."""

import argparse
import itertools
import json
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

GIGABYTE = 1_000_000_000
REPEATS = 11


@dataclass
class Cost:
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(command: list[str], home: Path, history: Path | None = None) -> Cost:
    """Runs a command in a home of its own. GNU time keeps this script's memory out of the count."""
    home.mkdir(exist_ok=True)
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(history or home),
    }
    timed = ["/usr/bin/time", "--format", "%e %M", *command]
    done = subprocess.run(timed, env=variables, capture_output=True, text=True, check=True)
    seconds, kilobytes = done.stderr.split()[-2:]
    return Cost(float(seconds), int(kilobytes) * 1024 / 1e6, done.stdout)


def median(costs: list[Cost]) -> Cost:
    seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(seconds, max(cost.megabytes for cost in costs), costs[0].output)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*.json*")) / 1e6


class Bench:
    def __init__(self, binary: str, scratch: Path) -> None:
        self.binary = binary
        self.scratch = scratch
        self.homes = (scratch / f"home{number}" for number in itertools.count())

    def batch(self, history: Path, home: Path) -> Cost:
        return measure(
            [self.binary, "batch", "--offline", "--json", "--idle-hours", "0"], home, history
        )

    def speed(self, history: Path, ccusage: str) -> None:
        peer, first, second = [], [], []
        for home in itertools.islice(self.homes, REPEATS):
            peer.append(measure([ccusage, "claude", "daily", "--offline", "--json"], home, history))
            first.append(self.batch(history, home))
            second.append(self.batch(history, home))
        theirs, ours, again = median(peer), median(first), median(second)
        rounds = json.loads(ours.output)["rounds"]["new"]
        print(
            f"first batch, {megabytes(history):.0f} MB, {rounds} rounds: {ours}; ccusage: {theirs}"
        )
        print(f"  {ours.seconds / theirs.seconds:.2f} of ccusage's time")
        print(f"second batch: {again}, {again.seconds / ours.seconds:.1%} of the first")

    def growth(self, history: Path) -> None:
        projects = sorted((history / "projects").iterdir())
        tenth = self.scratch / "tenth"
        for project in projects[: max(1, len(projects) // 10)]:
            shutil.copytree(project, tenth / "projects" / project.name)
        small, large = (
            median([self.batch(folder, next(self.homes)) for _ in range(3)])
            for folder in (tenth, history)
        )
        print(f"{megabytes(tenth):.0f} MB: {small}; {megabytes(history):.0f} MB: {large}")
        time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        print(f"  {time:.1f} times the time, {memory:.1f} times the memory")

    def giant(self, name: str, write: Callable[[Path], None]) -> None:
        path = self.scratch / name
        write(path)
        cost = measure([self.binary, "reflect", "--offline", "--json", str(path)], next(self.homes))
        rounds = json.loads(cost.output)["rounds"]["new"]
        print(f"{name}, {path.stat().st_size / 1e6:.0f} MB, {rounds} rounds: {cost}")
        path.unlink()

    def requests(self, corpus: list[str]) -> None:
        with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            flags = [
                "--json",
                "--model",
                "scripted",
                "--base-url",
                f"http://127.0.0.1:{server.server_port}",
            ]
            report = json.loads(
                measure([self.binary, "reflect", *flags, *corpus], next(self.homes)).output
            )
            server.shutdown()
        rounds, scan, extract = report["rounds"], sum(Model.scans), sum(Model.extractions)
        print(
            f"model run, {rounds['new']} rounds, {rounds['deferred']} left: {scan + extract} bytes"
        )
        print(
            f"  scan: {len(Model.scans)} requests, {scan} bytes, {scan / rounds['new']:.0f} a round"
        )
        print(f"  extraction: {len(Model.extractions)} requests, {extract} bytes")


class Model(BaseHTTPRequestHandler):
    """Nominates one round in five, each under a topic of its own, which is the dearest case."""

    scans: list[int] = []  # noqa: RUF012
    extractions: list[int] = []  # noqa: RUF012
    seen = itertools.count()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        system, user = (message["content"] for message in json.loads(body)["messages"])
        answer: dict[str, Any] = {"lessons": []}
        if '"nominations"' in system:
            self.scans.append(len(body))
            numbered = [
                (label, next(self.seen)) for label in re.findall(r"^\[(R\d+)\]$", user, re.M)
            ]
            chosen = [(label, f"topic{number}") for label, number in numbered if number % 5 == 0]
            answer = {
                "nominations": [
                    {"rounds": [label], "signal": "correction", "topic": topic, "gist": topic}
                    for label, topic in chosen
                ]
            }
        else:
            self.extractions.append(len(body))
        reply = json.dumps(
            {"choices": [{"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}]}
        )
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the output to the figures."""


def join_sessions(history: Path, target: Path) -> None:
    """One session file of a gigabyte, or of all the history if that is less."""
    with target.open("wb") as joined:
        for path in sorted(history.rglob("*.jsonl")):
            if joined.tell() < GIGABYTE:
                # With their links, each session's start would read as a rewind of all before it.
                unlinked = path.read_bytes().replace(b'"parentUuid"', b'"formerLink"')
                joined.write(unlinked + b"\n")


def fill_opencode(target: Path) -> None:
    """An OpenCode database of a gigabyte: one session with half of it, and many small ones."""
    db = sqlite3.connect(target)
    db.executescript("""
        CREATE TABLE session (id TEXT PRIMARY KEY, directory TEXT, time_updated INTEGER);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, data);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);
        CREATE INDEX by_session ON message (session_id, time_created, id);
        CREATE INDEX by_message ON part (message_id, id);
    """)
    output = "test cart::adds_an_item ... ok\n" * 300
    state = {
        "status": "completed",
        "input": {"command": "make test"},
        "output": output,
        "metadata": {"exit": 0},
    }
    call: dict[str, Any] = {"type": "tool", "tool": "bash", "state": state}
    turns = GIGABYTE // (5 * len(json.dumps(call))) + 1
    for turn in range(turns):
        session, time = f"ses_{max(0, turn - turns // 2) // 20}", 1_750_000_000_000 + turn * 60_000
        db.execute("REPLACE INTO session VALUES (?, '/srv/shop', ?)", (session, time))
        text: dict[str, Any] = {"type": "text", "text": f"Work on ticket {turn}."}
        for offset, (role, parts) in enumerate(
            [("user", [text]), ("assistant", [call] * 5 + [text])]
        ):
            message = f"msg_{turn}_{offset}"
            data = json.dumps({"role": role, "time": {"created": time + offset}, "finish": "stop"})
            db.execute(
                "INSERT INTO message VALUES (?, ?, ?, ?)", (message, session, time + offset, data)
            )
            rows = [
                (f"{message}_{index}", message, json.dumps(part))
                for index, part in enumerate(parts)
            ]
            db.executemany("INSERT INTO part VALUES (?, ?, ?)", rows)
    db.commit()
    db.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "history", type=Path, help="a Claude Code folder, which has projects/ in it"
    )
    parser.add_argument("--large", type=Path, help="a larger one, for growth and the giant session")
    parser.add_argument("--corpus", nargs="+", help="transcripts for the size of a model run")
    parser.add_argument("--binary", required=True)
    parser.add_argument("--ccusage", required=True)
    arguments = parser.parse_args()
    history = arguments.history.resolve()
    large = (arguments.large or history).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.binary, Path(scratch))
        bench.speed(history, arguments.ccusage)
        bench.growth(large)
        bench.giant("session.jsonl", lambda path: join_sessions(large, path))
        bench.giant("opencode.db", fill_opencode)
        if arguments.corpus:
            bench.requests(arguments.corpus)


if __name__ == "__main__":
    main()
