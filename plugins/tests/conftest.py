import tempfile
from pathlib import Path

import pytest

from account import Account
from scripted import Model


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def account(model):
    # Codex objects to a home in the usual temporary folder.
    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as home:
        yield Account(Path(home).resolve(), model.url)
