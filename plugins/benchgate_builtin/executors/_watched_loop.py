"""A host's shared event loop, on which one case that blocks would hold up all the others.

The host then ends, and the runner gives each job a process of its own.
"""

import asyncio
import os
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn

from benchgate import SubjectError
from benchgate_builtin.process import EventLoop

_LOOK_EVERY = 0.02
# A look that comes this late was held up by code that kept the interpreter's lock.
_LATE = 0.25
# The loop may be blocked for this share of the time, and for so many seconds more, as by imports.
_SHARE_BLOCKED, _SECONDS_BLOCKED = 0.2, 3
# A case that lost this share of its timeout may have run out of time through no fault of its own.
_SHARE_LOST = 0.05


class WatchedLoop(EventLoop):
    def __init__(self) -> None:
        super().__init__(is_shared=True)
        self._blocked = 0.0
        self._closed = threading.Event()
        loop = self.wait(_running_loop(), None)
        threading.Thread(target=self._watch, args=[loop], daemon=True).start()

    def wait(
        self,
        answer: Awaitable[Any],
        timeout: float | None,
        clock: Callable[[], float] | None = None,
    ) -> Any:
        started, blocked = time.monotonic(), self._blocked
        try:
            return super().wait(answer, timeout, clock)
        except SubjectError:
            is_late = timeout is not None and time.monotonic() - started >= timeout
            if timeout and is_late and self._blocked - blocked > _SHARE_LOST * timeout:
                _give_up()
            raise

    def close(self) -> None:
        self._closed.set()
        super().close()

    def _watch(self, loop: asyncio.AbstractEventLoop) -> None:
        """A task that runs at two looks in a row blocks. A loop that is just busy moves on."""
        earlier, then, excess = None, time.monotonic(), 0.0
        while not self._closed.wait(_LOOK_EVERY):
            task, now = asyncio.current_task(loop), time.monotonic()
            passed = now - then
            if task is not None and (task is earlier or passed > _LATE):
                self._blocked += passed
                excess += passed
            excess = max(excess - _SHARE_BLOCKED * passed, 0)
            if excess > _SECONDS_BLOCKED:
                _give_up()
            earlier, then = task, now


async def _running_loop() -> asyncio.AbstractEventLoop:
    return asyncio.get_running_loop()


def _give_up() -> NoReturn:
    os._exit(1)
