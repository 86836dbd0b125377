"""What ten times the size costs, on made-up histories, and what the hook costs."""

import argparse
import itertools
import json
import random
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

REPEATS = 5
DICE = random.Random(1)
WORDS = ["".join(DICE.choices("bdfgklmnprtvz", k=7)) for _ in range(20_000)]
# As in a language, a few words are in most sentences.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count: int) -> str:
    return " ".join(DICE.choices(WORDS, cum_weights=WEIGHTS, k=count))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Home:
    def __init__(self, binary: str, root: Path) -> None:
        self.binary, self.root, self.count = binary, root, 0
        self.variables = {"HOME": str(root), "HERMES_REFLECT_NOW": "2026-06-01"}
        self.project(0)

    def project(self, number: int) -> Path:
        folder = self.root / f"project{number}"
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        return folder

    def session(self, *turns: str, project: int = 0) -> Path:
        self.count += 1
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=10 * self.count)
        common = {"sessionId": f"s{self.count}", "cwd": str(self.project(project))}
        records = [
            {
                **common,
                "type": role,
                "timestamp": (start + timedelta(seconds=index)).isoformat(),
                "message": {"content": text},
            }
            for index, turn in enumerate(turns)
            for role, text in [("user", turn), ("assistant", "Done.")]
        ]
        path = self.root / f".claude/projects/{project}/s{self.count}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    def start(self, command: list[str], given: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            env=self.variables,
            cwd=self.project(0),
            input=given,
            capture_output=True,
            text=True,
            check=True,
        )

    def run(self, *arguments: str) -> Any:
        return json.loads(self.start([self.binary, "--json", *arguments]).stdout)

    def cost(self, *arguments: str, before: Callable[[], object] = lambda: None) -> Cost:
        """The median CPU time and the peak memory, which GNU time keeps apart from ours."""
        costs = []
        for _ in range(REPEATS):
            before()
            start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            done = self.start(
                ["/usr/bin/time", "--format", "%M", self.binary, "--json", *arguments]
            )
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
            costs.append(Cost(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6))
        return Cost(
            statistics.median(own.seconds for own in costs), max(own.megabytes for own in costs)
        )

    def first_batch(self, *flags: str) -> Cost:
        state = self.root / ".local"
        return self.cost("batch", *flags, before=lambda: shutil.rmtree(state, ignore_errors=True))

    def approve_all(self) -> None:
        self.run("batch", "--offline")
        self.run("approve", *(proposal["id"] for proposal in self.run("list", "--all")))


class Model(BaseHTTPRequestHandler):
    """Makes a subject of every turn, and holds each back."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        system, user = (message["content"] for message in request["messages"])
        turns = re.findall(r"^\[(R\d+)\][^\[]*?^user: (.*)", user, re.M)
        answer: dict[str, Any] = {
            "lessons": [
                {
                    "evidence": [{"round": label, "quote": text}],
                    "kind": "principle",
                    "hold": "seen once",
                    "scope": "project",
                    "name": text[:20],
                    "title": text[:40],
                    "description": text,
                    "body": text,
                }
                for label, text in turns
            ]
        }
        if '"lessons"' not in system:
            answer = {
                "nominations": [
                    {"rounds": [label], "signal": "remark", "topic": text[:31], "gist": text}
                    for label, text in turns
                ]
            }
        choice = {"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}
        reply = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the output to the figures."""


def subjects(home: Home, count: int) -> Cost:
    """an idle batch with a model, by held subjects"""
    for number in range(count // 10):
        home.session(*(words(12) for _ in range(10)), project=number % 10)
    config = home.root / ".config/hermes-reflect/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("[model]\ncontext_tokens = 1000000\nreply_tokens = 200000\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = ["--model", "m", "--base-url", f"http://127.0.0.1:{server.server_port}"]
        assert home.run("batch", *flags, "--budget", "1000000000")["held"] > 0.9 * count
        cost = home.cost("batch", *flags)
        server.shutdown()
    return cost


def proposals(home: Home, count: int) -> Cost:
    """a first batch, by proposals"""
    for _ in range(count):
        home.session(f"Always keep {words(12)}.")
    return home.first_batch("--offline")


def lessons(home: Home, count: int) -> Cost:
    """impact, by installed rules and as many skills"""
    for number in range(count):
        home.session(f"Always keep {words(12)}.")
        skill = home.project(0) / f".claude/skills/skill{number}/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: skill{number}\ndescription: {words(8)}\n---\n{words(60)}\n")
    home.approve_all()
    return home.cost("impact")


def projects(home: Home, count: int) -> Cost:
    """impact, by projects with ten sessions and a rule each"""
    for number in range(count):
        home.session(f"Always keep {words(12)}.", project=number)
        for _ in range(9):
            home.session(words(12), project=number)
    home.approve_all()
    return home.cost("impact")


def sessions(home: Home, count: int) -> Cost:
    """a first batch, by sessions"""
    for number in range(count):
        home.session(words(12), words(12), project=number % 20)
    cost, idle = home.first_batch("--offline"), home.cost("batch", "--offline")
    latest = home.root / "latest.jsonl"
    one = home.cost(
        "reflect",
        "--offline",
        str(latest),
        before=lambda: home.session(words(12), words(12)).rename(latest),
    )
    print(
        f"  beside {count} sessions: idle batch {idle.seconds:.3f} s, {idle.megabytes:.0f} MB; "
        f"one new session {one.seconds:.3f} s, "
        f"{one.seconds / idle.seconds:.2f} of that"
    )
    return cost


def hook(home: Home) -> None:
    for number in range(100):
        trigger = (
            ["--on-command", f"tool{number} run"]
            if number % 2
            else ["--on-edit", f"gen{number}/**"]
        )
        home.run("add", f"Keep {words(8)}.", "--to", "claude-code", "--approve", *trigger)

    def milliseconds(arguments: list[str], given: str) -> float:
        start = time.perf_counter()
        home.start([home.binary, *arguments], given)
        return (time.perf_counter() - start) * 1000

    for tool, call in [
        ("Bash", {"command": "cd web && npm test | tail"}),
        ("Write", {"file_path": "src/a.ts"}),
    ]:
        event = json.dumps(
            {
                "hook_event_name": "PreToolUse",
                "session_id": "s",
                "tool_name": tool,
                "tool_input": call,
            }
        )
        pairs = [
            (milliseconds(["hook", "claude-code"], event), milliseconds(["--version"], ""))
            for _ in range(300)
        ]
        ours, least = (statistics.median(times) for times in zip(*pairs, strict=True))
        print(f"hook at {tool}, 100 triggers: {ours:.2f} ms, {ours / least:.2f} times --version")


SIZES = {subjects: 10_000, proposals: 2_000, lessons: 500, projects: 200, sessions: 20_000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("only", nargs="*", help="names of measurements, such as `hook`")
    parser.add_argument("--keep", type=Path, help="a folder for the homes, to profile in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:

        def home(name: str) -> Home:
            return Home(str(arguments.binary.resolve()), (arguments.keep or Path(scratch)) / name)

        for work, size in SIZES.items():
            if work.__name__ in (arguments.only or [work.__name__]):
                small, large = (
                    work(home(f"{work.__name__}{count}"), count) for count in (size // 10, size)
                )
                print(
                    f"{work.__doc__}, {size // 10} to {size}: "
                    f"{small.seconds:.3f} s to {large.seconds:.3f} s, "
                    f"{large.seconds / small.seconds:.1f} times; {large.megabytes:.0f} MB",
                    flush=True,
                )
        if "hook" in (arguments.only or ["hook"]):
            hook(home("hook"))


if __name__ == "__main__":
    main()
