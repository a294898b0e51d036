"""Ctrl-C reaches only the main thread, which passes it on to the others through this."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from typing import TypeVar

T = TypeVar("T")
# Long enough to kill a child. A Python function cannot be stopped, and is left behind.
_TIME_TO_STOP = 2


class Cancellation:
    """`stops` end what its threads have under way, such as a child or a call."""

    def __init__(self) -> None:
        self.is_set = False
        self.stops: set[Callable[[], object]] = set()

    def set(self) -> None:
        """At once, since a host that holds more cases would start the next."""
        self.is_set = True
        for stop in list(self.stops):
            stop()


CANCELLED: ContextVar[Cancellation | None] = ContextVar("cancelled", default=None)


def next_in(queue: SimpleQueue[T]) -> T:
    """Wait for its next item. On Windows, Ctrl-C does not end a wait that has no timeout."""
    cancellation = CANCELLED.get()
    while not (cancellation and cancellation.is_set):
        try:
            return queue.get(timeout=0.5)
        except Empty:
            continue
    raise KeyboardInterrupt


@contextmanager
def running(tasks: Sequence[Callable[[], None]], stop: Callable[[], None]) -> Iterator[None]:
    """A thread for each task. When the block ends, their children are killed and `stop` called."""
    cancelled = Cancellation()

    def work(task: Callable[[], None]) -> None:
        CANCELLED.set(cancelled)
        task()

    # This thread may itself be one of several, which are stopped together.
    outer = CANCELLED.get() or Cancellation()
    outer.stops.add(cancelled.set)
    threads = [threading.Thread(target=work, args=[task], daemon=True) for task in tasks]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        outer.stops.discard(cancelled.set)
        cancelled.set()
        stop()
        deadline = time.monotonic() + _TIME_TO_STOP
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(deadline - time.monotonic(), 0))
