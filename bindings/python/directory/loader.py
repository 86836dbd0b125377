"""Loads the plugin that this folder is named after from ``hermes-reflect-lib`` beside it."""

import importlib
import importlib.util
import sys
from pathlib import Path

_PACKAGE = "hermes_reflect"


def register(ctx: object) -> None:
    folder = Path(__file__).resolve().parent
    # A second copy of the package would be a second SQLite on the same state.db.
    if _PACKAGE not in sys.modules:
        _load(folder.parent / "hermes-reflect-lib" / _PACKAGE / "__init__.py")
    importlib.import_module(f"{_PACKAGE}._plugins.{folder.name.replace('-', '_')}").register(ctx)


def _load(source: Path) -> None:
    spec = importlib.util.spec_from_file_location(_PACKAGE, source)
    if spec is None or spec.loader is None or not source.is_file():
        raise ImportError(f"{source} is missing. Copy hermes-reflect-lib beside this plugin.")
    sys.modules[_PACKAGE] = package = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(package)
    except BaseException:
        del sys.modules[_PACKAGE]
        raise
