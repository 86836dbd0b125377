"""Reads a host's database with Python's own SQLite.

A second SQLite in the process, or a plain ``open`` of the file, would drop the host's locks on it,
and the host would then lose messages without any error.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

_BUSY_TIMEOUT_SECONDS = 5


class Databases:
    """The read-only connections of one job, for use on one thread."""

    def __init__(self) -> None:
        self._connections: dict[str, sqlite3.Connection] = {}

    def query(self, database: str, sql: str, parameters: Sequence[object]) -> list[list[object]]:
        return [
            [_decode(cell) if isinstance(cell, bytes) else cell for cell in row]
            for row in self._connection(database).execute(sql, parameters)
        ]

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def _connection(self, database: str) -> sqlite3.Connection:
        if database not in self._connections:
            uri = f"{Path(database).absolute().as_uri()}?mode=ro"
            connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_TIMEOUT_SECONDS)
            # One message with invalid UTF-8 must not make its whole session unreadable.
            connection.text_factory = _decode
            self._connections[database] = connection
        return self._connections[database]


def _decode(text: bytes) -> str:
    return text.decode(errors="replace")
