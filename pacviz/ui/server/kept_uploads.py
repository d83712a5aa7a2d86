"""Uploads that outlast a reload. They are kept in memory only, for the browser that sent them."""

import threading
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

from pacviz.ui.server.visitor import browser_secret

KEPT_MINUTES = 60
MOST_BYTES = 500 * 10**6  # For all browsers together.
_LEAST_BYTES = 10**6  # Each entry counts as at least this size, since it may hold a result too.


@dataclass(frozen=True)
class _Entry:
    value: Any
    size: int
    expires: float


class KeptUploads:
    """A cache whose entries expire. When it is full, the entry that was stored first is dropped."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], _Entry] = {}
        self._lock = threading.Lock()

    def get(self, key: tuple[str, str]) -> Any:
        self.drop_expired()
        entry = self._entries.get(key)
        return entry and entry.value

    def put(self, key: tuple[str, str], value: Any, size: int) -> bool:
        """Store a value of `size` bytes, and return whether it was small enough to be kept."""
        with self._lock:
            self._entries.pop(key, None)
            if size > MOST_BYTES:
                return False
            self._entries[key] = _Entry(value, max(size, _LEAST_BYTES), time.monotonic() + 60 * KEPT_MINUTES)
            while sum(entry.size for entry in self._entries.values()) > MOST_BYTES:
                del self._entries[next(iter(self._entries))]
            return True

    def drop(self, key: tuple[str, str]) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def drop_expired(self) -> None:
        with self._lock:
            now = time.monotonic()
            self._entries = {key: entry for key, entry in self._entries.items() if entry.expires > now}


@cache
def _server_cache() -> KeptUploads:
    """Return the server's one cache, and start the thread that drops its expired entries."""
    kept = KeptUploads()

    def tidy() -> None:
        while True:
            time.sleep(60)
            kept.drop_expired()

    threading.Thread(target=tidy, daemon=True).start()
    return kept


def kept_uploads(page: str) -> Any:
    """Return the value that this browser last kept on a page, or None.

    The browser's other tabs get the same object, so copy it before you change it.
    """
    return _server_cache().get((browser_secret(), page))


def keep_uploads(page: str, value: Any, size: int) -> bool:
    """Keep a value of `size` bytes for this browser. Return False if it is too large."""
    return _server_cache().put((browser_secret(), page), value, size)


def drop_uploads(page: str) -> None:
    """Forget the value that this browser kept on a page."""
    _server_cache().drop((browser_secret(), page))
