"""A child process that cannot hang us, flood us, or outlive us with children of its own."""

import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from io import RawIOBase
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, cast

from benchgate import SubjectError

from . import _guardian
from ._cancellation import CANCELLED, Cancellation
from ._pipes import Outbox, read_in_background
from ._relay import relay
from ._trees import kill_tree


class TimedOut(SubjectError):
    """A child did not answer in time."""

    def __init__(self, timeout: float) -> None:
        super().__init__(
            f"timed out after {timeout:g} s; does it need longer, or not flush its output?"
        )


# What this thread's timeouts are counted on.
CLOCK: ContextVar[Callable[[], float]] = ContextVar("clock", default=time.monotonic)
OUTPUT_LIMIT = 2**26
_STDERR_KEPT = 2000
# How often to look whether a silent child has exited, while something else holds its pipe.
_PATIENCE = 0.1
# How long its last words may take to arrive, if that something cannot be killed.
_LAST_WORDS = 0.5
# A child that is so many chunks ahead of its reader has to wait.
_CHUNKS_AHEAD = 64
_SMALL_CHUNK, _GATHERING = 2048, 0.002


class Child:
    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        *,
        keep_stderr: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._cancellation = CANCELLED.get() or Cancellation()
        self._stop_if_cancelled()
        self._process: subprocess.Popen[Any] = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if keep_stderr else relay().descriptor,
            **_guardian.APART,
        )
        self.pid = self._process.pid
        _guardian.guard("tree", self.pid)
        self._input = Outbox(cast(RawIOBase, self._process.stdin))
        # The most bytes of output that may be unread.
        self.limit: float = OUTPUT_LIMIT
        self._ended = self._closed = False
        self._is_heard = True
        # Set it while many lines are due. To be woken for each costs more than to write it.
        self.gathers = False
        self._output = bytearray()
        self._lines: deque[bytes] = deque()
        self._searched = 0
        self.stderr = b""
        self._chunks: SimpleQueue[tuple[object, bytes]] = SimpleQueue()
        self._room = threading.Semaphore(_CHUNKS_AHEAD)
        self._open_pipes: set[Any] = {self._process.stdout, self._process.stderr}
        self._open_pipes.discard(None)
        for pipe in self._open_pipes:
            read_in_background(pipe, partial(self._deliver, pipe))
        self._cancellation.stops.add(self.kill)

    def adopt(self) -> None:
        """Have it stop when the calling thread is cancelled, though another thread started it."""
        self._cancellation.stops.discard(self.kill)
        self._cancellation = CANCELLED.get() or Cancellation()
        self._cancellation.stops.add(self.kill)

    @property
    def output(self) -> bytes:
        """What it has written, and no line has taken."""
        return b"\n".join([*self._lines, self._output])

    def send(self, data: bytes, *, last: bool = False) -> None:
        """Queue input. It is written in the background, so neither side blocks the other."""
        self._input.send(data)
        if last:
            self._input.close()

    @property
    def has_unread_input(self) -> bool:
        """Only Linux tells the writer of a pipe that."""
        return self._input.is_unread

    def read_line(self, timeout: float) -> bytes:
        """The next line. Raises `SubjectError` if the child ends or runs out of time first."""
        if not self._lines:
            self._wait_until(self._has_line, CLOCK.get()() + timeout, timeout)
            if not self._has_line():
                ending = _how_it_ended(self.close(1))
                raise SubjectError(f"the process {ending} before it answered")
            *lines, rest = bytes(self._output).split(b"\n")
            self._lines.extend(lines)
            self._output, self._searched = bytearray(rest), 0
        return self._lines.popleft()

    def read_all(
        self, timeout: float, watch: Callable[[], None] = lambda: None
    ) -> tuple[bytes, int]:
        """All of its output, and its exit code. `watch` is called meanwhile, and may raise."""
        clock = CLOCK.get()
        deadline = clock() + timeout
        self._wait_until(watch, deadline, timeout)
        try:
            code = self._process.wait(max(deadline - clock(), 0))
        except subprocess.TimeoutExpired:
            raise TimedOut(timeout) from None
        self._stop_if_cancelled()
        self._receive_the_rest()
        if code < 0:
            raise SubjectError(f"the process {_how_it_ended(code)}")
        return self.output, code

    def close(self, grace: float = 0) -> int:
        """End its input, give it `grace` seconds to leave, and kill all that remains of it."""
        if self._closed:
            return self._process.wait()
        self._closed = True
        self._input.close()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
        finally:
            self._cancellation.stops.discard(self.kill)
            self.kill()
            self._is_heard = False
            self._room.release(_CHUNKS_AHEAD)
            _guardian.release("tree", self.pid)
            self._process.wait()
            if self._process.stderr is None:
                relay().flush()
        return self._process.wait()

    def kill(self) -> None:
        kill_tree(self.pid)

    def _stop_if_cancelled(self) -> None:
        if self._cancellation.is_set:
            raise KeyboardInterrupt

    def _has_line(self) -> bool:
        end = self._output.find(b"\n", self._searched)
        self._searched = len(self._output) if end < 0 else end
        return end >= 0

    def _wait_until(
        self, enough: Callable[[], bool | None], deadline: float, timeout: float
    ) -> None:
        clock = CLOCK.get()
        while not enough() and not self._ended:
            self._stop_if_cancelled()
            if (left := deadline - clock()) <= 0:
                raise TimedOut(timeout)
            if not self._receive(min(left, _PATIENCE)) and self._process.poll() is not None:
                self._receive_the_rest()
        # A child that we killed has made no error of its own.
        self._stop_if_cancelled()

    def _deliver(self, pipe: object, data: bytes) -> bool:
        """In the thread that reads this pipe."""
        self._room.acquire()
        self._chunks.put((pipe, data))
        if self.gathers and 0 < len(data) < _SMALL_CHUNK:
            time.sleep(_GATHERING)
        return self._is_heard

    def _receive(self, wait: float) -> bool:
        try:
            pipe, data = self._chunks.get(timeout=wait)
        except Empty:
            return False
        self._room.release()
        if not data:
            self._open_pipes.remove(pipe)
            self._ended = self._ended or pipe is self._process.stdout
        elif pipe is self._process.stderr:
            self.stderr = (self.stderr + data)[-_STDERR_KEPT:]
        else:
            self._output += data
            if len(self._output) > self.limit:
                raise SubjectError("the answer is over the limit of 64 MiB")
        return True

    def _receive_the_rest(self) -> None:
        """Once it has exited. Its pipes end when all that it left behind is gone."""
        if self._open_pipes:
            self.kill()
        deadline = time.monotonic() + _LAST_WORDS
        while self._open_pipes and (left := deadline - time.monotonic()) > 0:
            self._receive(left)
        self._ended = True


def _how_it_ended(code: int) -> str:
    return f"exited with code {code}" if code >= 0 else f"was ended by signal {-code}"
