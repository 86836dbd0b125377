"""The real Hermes Agent in a temporary home, with everything that reaches outward turned off."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import pexpect

PROGRAMS = Path(sys.executable).parent
REPOSITORY = Path(__file__).parents[4]
TIMEOUT_SECONDS = 120


class Host:
    def __init__(self, root: Path, model_url: str) -> None:
        self.home = root / ".hermes"
        self.project = root / "project"
        self.reflect_home = root / "reflect"
        self.python = Path(sys.executable)
        # Node gets a folder to itself, so that an OpenSpec CLI installed beside it is not found.
        for folder in (self.home / "cache", self.project / ".git", self.reflect_home, root / "bin"):
            folder.mkdir(parents=True)
        if node := shutil.which("node"):
            (root / "bin/node").symlink_to(node)
        self.environment = {
            "HOME": str(root),
            "HERMES_HOME": str(self.home),
            "HERMES_REFLECT_HOME": str(self.reflect_home),
            "PATH": os.pathsep.join([str(root / "bin"), "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "PROMPT_TOOLKIT_NO_CPR": "1",
        }
        self._model_url = model_url
        self._fill_caches()
        self.configure()
        self.configure_reflect()

    def configure(self, *plugins: str, **settings: object) -> None:
        model = {"provider": "custom", "default": "scripted", "base_url": self._model_url}
        config = {
            "model": {**model, "api_key": "unused", "context_length": 128_000},
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "lsp": {"enabled": False},
            "curator": {"enabled": False},
            "approvals": {"mode": "manual"},
            "auxiliary": {"title_generation": {"enabled": False}},
            "skills": {"creation_nudge_interval": 0},
            "memory": {"nudge_interval": 0},
            "display": {"busy_input_mode": "queue", "tool_progress": "off"},
            "plugins": {"enabled": list(plugins)},
            **settings,
        }
        (self.home / "config.yaml").write_text(json.dumps(config))

    def configure_reflect(self, toml: str = "") -> None:
        (self.reflect_home / "config.toml").write_text(f"{toml}\n[batch]\nnotify = false\n")

    def run(self, *command: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def hermes(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        return self.run(self.python, PROGRAMS / "hermes", *arguments, check=check)

    def chat(self, text: str, *options: str) -> subprocess.CompletedProcess[str]:
        return self.hermes("chat", "-Q", "-q", text, *options)

    @contextmanager
    def terminal(self, *options: str) -> Iterator["Terminal"]:
        """An interactive chat, the only place where slash commands run."""
        child = pexpect.spawn(
            str(self.python),
            [str(PROGRAMS / "hermes"), "chat", *options],
            cwd=self.project,
            env=self.environment,
            encoding="utf-8",
            codec_errors="replace",
            dimensions=(50, 200),
            timeout=TIMEOUT_SECONDS,
        )
        try:
            child.expect_exact(
                "\x1b[?2004h"
            )  # The prompt turns on bracketed paste when it is ready.
            yield Terminal(child)
            Terminal(child).type("/exit")
            child.expect(pexpect.EOF)
        finally:
            child.close(force=True)

    def _fill_caches(self) -> None:
        """The host has no switch for three downloads, but skips them while these are fresh."""
        caches = {
            ".update_check": {
                "ts": time.time(),
                "behind": 0,
                "rev": None,
                "ver": version("hermes-agent"),
            },
            "models_dev_cache.json": {"none": {"models": {}}},
            "cache/openrouter_model_metadata.json": {"none/none": {"context_length": 128_000}},
        }
        for name, content in caches.items():
            (self.home / name).write_text(json.dumps(content))


class Terminal:
    def __init__(self, child: pexpect.spawn) -> None:
        self._child = child

    def type(self, line: str) -> None:
        self._child.send(line)
        time.sleep(0.2)  # The host takes a line and its end that arrive together for a paste.
        self._child.send("\r")

    def wait_for(self, pattern: str) -> None:
        self._child.expect(pattern)
