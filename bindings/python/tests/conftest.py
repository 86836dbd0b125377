import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.host import Host
from support.model import ScriptedModel

# A shell starts background jobs with Ctrl-C ignored, which every child would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture
def host(tmp_path: Path, model: ScriptedModel) -> Host:
    return Host(tmp_path, model.url)


@pytest.fixture
def inside_host(host: Host, monkeypatch: pytest.MonkeyPatch) -> Host:
    """Gives this very process the host's environment and folder, and nothing of the real ones."""
    for name in [name for name in os.environ if not name.startswith("PYTEST_")]:
        monkeypatch.delenv(name)
    for name, value in host.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(host.project)
    return host


@pytest.fixture(scope="session")
def openspec_bin() -> str:
    program = os.environ.get("OPENSPEC_BIN") or shutil.which("openspec")
    assert program, "set OPENSPEC_BIN, or run the tests with bindings/python/test.sh"
    return program
