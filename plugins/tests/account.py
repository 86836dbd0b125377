"""A temporary account with the real agents, which reach nothing but a scripted model."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect
import pyte

PROGRAMS = Path(__file__).parent / "hosts/node_modules/.bin"
KEY = "made-up-for-the-scripted-model"
PATIENCE_SECONDS = 60


def eventually(what, look):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, what()
        time.sleep(0.1)
    return found


class Account:
    def __init__(self, home: Path, model_url: str):
        self.home, self.project = home, home / "shop"
        subprocess.run(["git", "init", "--quiet", self.project], check=True)
        for folder in ("bin", "tmp"):
            (home / folder).mkdir(mode=0o700)
        (home / "bin/node").symlink_to(shutil.which("node"))
        # Whatever does not go to the model goes to a proxy that refuses it: the model's own server.
        self.environment = {
            "HOME": str(home),
            "PATH": f"{PROGRAMS}:{home / 'bin'}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "HTTPS_PROXY": model_url,
            "HTTP_PROXY": model_url,
            "NO_PROXY": "127.0.0.1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
            "DISABLE_AUTOUPDATER": "1",
            "XDG_RUNTIME_DIR": str(home / "tmp"),
        }
        claude = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", json.dumps(claude))
        self.write(
            ".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash", "Write"]}})
        )
        self.write(
            ".codex/config.toml",
            f"""model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{model_url}/v1"

[projects."{self.project}"]
trust_level = "trusted"
""",
        )

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *command, check=True):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_SECONDS,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def reflect(self, *arguments, check=True):
        return json.loads(
            self.run(os.environ["HERMES_REFLECT_BIN"], *arguments, "--json", check=check)
        )

    @contextmanager
    def terminal(self, program, *arguments):
        child = pexpect.spawn(
            str(PROGRAMS / program),
            list(arguments),
            cwd=self.project,
            env=self.environment,
            dimensions=(Terminal.ROWS, Terminal.COLUMNS),
        )
        try:
            yield Terminal(child)
        finally:
            child.close(force=True)


class Terminal:
    ROWS, COLUMNS = 90, 160

    def __init__(self, child):
        self._child = child
        self._screen = pyte.Screen(self.COLUMNS, self.ROWS)
        self._screen.write_process_input = child.send
        self._screen.report_device_status = lambda mode, **_: mode == 6 and child.send("\x1b[1;1R")
        self._stream = pyte.ByteStream(self._screen)

    def screen(self):
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            for _ in range(20):
                self._stream.feed(self._child.read_nonblocking(1 << 16, 0.1))
        return "\n".join(line.rstrip() for line in self._screen.display if line.strip())

    def wait_for(self, *texts):
        return eventually(
            self.screen, lambda: next((text for text in texts if text in self.screen()), None)
        )

    def wait_until_gone(self, text):
        eventually(self.screen, lambda: text not in self.screen())

    def press(self, keys):
        self.screen()
        self._child.send(keys)

    def type(self, line):
        self.press(line)
        self.wait_for(line.strip())
        time.sleep(0.5)  # A line and its end that arrive together are taken for a paste.
        self.press("\r")

    def quit(self):
        self.type("/exit")
        eventually(self.screen, lambda: self.screen() is not None and not self._child.isalive())
