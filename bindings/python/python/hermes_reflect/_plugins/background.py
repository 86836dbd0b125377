"""Threads for the work that must not hold up the chat."""

import atexit
import contextvars
import logging
import threading
from collections.abc import Callable, Hashable

_WIND_DOWN_SECONDS = 3

_log = logging.getLogger(__name__)


class Background:
    """Runs at most one piece of work for each key."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        """Set when the host exits."""
        self._threads: dict[Hashable, threading.Thread] = {}
        self._lock = threading.Lock()
        atexit.register(self._wind_down)

    def start(self, key: Hashable, work: Callable[[], None], *, delays_exit: bool) -> bool:
        """Starts ``work``, unless the last work under ``key`` is still running."""
        with self._lock:
            self._threads = {k: thread for k, thread in self._threads.items() if thread.is_alive()}
            if key in self._threads:
                return False
            self._threads[key] = threading.Thread(
                target=contextvars.copy_context().run,
                args=(_logging_failure, work),
                name="hermes-reflect",
                daemon=not delays_exit,
            )
            self._threads[key].start()
            return True

    def _wind_down(self) -> None:
        self.stop.set()
        for thread in list(self._threads.values()):
            thread.join(_WIND_DOWN_SECONDS)


def _logging_failure(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception:
        _log.exception("Background work failed.")
