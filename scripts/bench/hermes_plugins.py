"""Measures a deep_think call and the loading of each plugin in Hermes Agent.

Run it with a Python that has Hermes Agent, pexpect and a release build of the wheel installed.
"""

import fcntl
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "bindings/python/tests"))

from support.context import Context
from support.host import Host
from support.model import ScriptedModel

RUNS = 7
CALLS = 2000
THOUGHT = (
    "The migration failed on a duplicate email in db/users.sql. I assumed that emails were unique "
    "but never checked, and the user said to keep all customer data. Next: count the duplicates. "
)

# This includes the host's own search of the entry points, which it repeats for each plugin.
# It leaves out the host's `commands` module, which a slash command needs but any chat imports.
TIME_LOADING = """
import json, time
from hermes_cli import commands, plugins
load, seconds = plugins.PluginManager._load_plugin, {}
def timed(manager, manifest):
    started = time.perf_counter()
    load(manager, manifest)
    seconds[manifest.name] = time.perf_counter() - started
plugins.PluginManager._load_plugin = timed
plugins.discover_plugins()
print(json.dumps(seconds))
"""


def seconds(work: Callable[[], object], times: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - started) / times


def plain_append(trace: Path, arguments: dict[str, str]) -> None:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    record = {"ts": stamp, "session": "s", "chars": len(arguments["thought"]), **arguments}
    with trace.open("a", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if os.fstat(file.fileno()).st_size > 1024 * 1024:
            trace.replace(trace.with_suffix(".1"))
        file.write(json.dumps(record, ensure_ascii=False) + "\n")


def measure_thinking(host: Host, characters: int) -> None:
    from hermes_reflect._plugins import deep_think

    deep_think.register(ctx := Context())
    think, trace = ctx.tools["deep_think"], host.home / "plain.jsonl"
    arguments = {"thought": (THOUGHT * 30)[:characters], "phase": "plan"}
    runs = [
        (
            seconds(lambda: think(arguments, session_id="s"), CALLS),
            seconds(lambda: plain_append(trace, arguments), CALLS),
        )
        for _ in range(RUNS)
    ]
    ours, plain = map(statistics.median, zip(*runs, strict=True))
    print(
        f"deep_think, {characters} characters: {ours * 1e6:.0f} µs; "
        f"plain append: {plain * 1e6:.0f} µs; ratio {ours / plain:.2f}"
    )


def time_to_prompt(host: Host) -> float:
    started = time.perf_counter()
    with host.terminal():
        return time.perf_counter() - started


def measure_loading(host: Host) -> None:
    start_up = statistics.median(time_to_prompt(host) for _ in range(RUNS))
    print(f"hermes chat, to its prompt, without these plugins: {start_up * 1e3:.0f} ms")
    for plugin in ("deep-think", "reflect", "openspec"):
        host.configure(plugin)
        runs = [host.run(host.python, "-c", TIME_LOADING).stdout for _ in range(RUNS)]
        loading = statistics.median(json.loads(run)[plugin] for run in runs)
        print(f"loading {plugin} alone: {loading * 1e3:.1f} ms, {loading / start_up:.1%}")


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        host = Host(Path(root), ScriptedModel().url)
        os.environ.clear()
        os.environ.update(host.environment)
        for characters in (500, 4000):
            measure_thinking(host, characters)
        measure_loading(host)


if __name__ == "__main__":
    main()
