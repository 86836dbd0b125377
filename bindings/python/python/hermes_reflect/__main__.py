"""The ``hermes-reflect`` command."""

import os
import signal
import sys
from pathlib import Path

from . import _bridge


def main() -> int:
    # Like Ctrl-C, so that a run keeps what it has finished and the terminal is restored.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # No host lives in this process, so the engine may use its own, faster SQLite.
    surroundings = _bridge.Surroundings(dict(os.environ), Path.cwd(), host_sqlite=False)
    return _bridge.command(sys.argv[1:], surroundings)


if __name__ == "__main__":
    sys.exit(main())
