"""One event loop for all clients of a process. A loop for each costs far more switching."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from benchgate_builtin.process import EventLoop

_lock = threading.Lock()
# By process, since a fork keeps no thread.
_loops: dict[int, EventLoop] = {}
_users: Counter[int] = Counter()


@contextmanager
def one_loop() -> Iterator[EventLoop]:
    """It runs for as long as anyone uses it."""
    process = os.getpid()
    with _lock:
        if not _users[process]:
            _loops[process] = EventLoop(is_shared=True)
        _users[process] += 1
    try:
        yield _loops[process]
    finally:
        with _lock:
            _users[process] -= 1
            if not _users[process]:
                _loops.pop(process).close()
