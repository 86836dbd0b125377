"""Finds skills and rules in conversations with coding agents, for a person to approve.

>>> engine = Engine()
>>> report = engine.reflect("session.jsonl")
>>> for id in report["staged"]:
...     print(engine.show(id)["text"])

What this module and ``hermes_reflect.types`` export is stable; everything else is private.
"""

from . import types
from ._engine import Engine
from ._error import Error
from ._native import VERSION as _VERSION

__all__ = ["Engine", "Error", "types"]
__version__: str = _VERSION
