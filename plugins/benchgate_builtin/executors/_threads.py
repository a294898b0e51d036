"""Threads, each of which has a subject or a child process to ask."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from benchgate import Result
from benchgate_builtin.models.failures import Halt
from benchgate_builtin.process import next_in, running

from ._queue import CaseQueue, Results

T = TypeVar("T")


class FirstAlone:
    """One start ends before the others begin, since it may build or fetch what they all need."""

    def __init__(self) -> None:
        self._lock, self._has_ended = threading.Lock(), False

    def start(self, work: Callable[[], T]) -> T:
        with self._lock:
            if not self._has_ended:
                started = work()
                self._has_ended = True
                return started
        return work()


def in_threads(queue: CaseQueue, jobs: Sequence[Results]) -> Results:
    """The results of all `jobs`, as they come. Each takes its cases from `queue`."""
    if len(jobs) == 1:
        yield from jobs[0]
        return
    finished: SimpleQueue[tuple[int, Result] | BaseException | None] = SimpleQueue()
    stopped = threading.Event()
    halt: Halt | None = None

    def pass_on(job: Results) -> None:
        try:
            with closing(job):
                for result in job:
                    finished.put(result)
                    if stopped.is_set():
                        break
        except BaseException as error:
            finished.put(error)
        finished.put(None)

    def stop() -> None:
        stopped.set()
        queue.close()

    with running([partial(pass_on, job) for job in jobs], stop):
        for _ in jobs:
            while (item := next_in(finished)) is not None:
                if isinstance(item, Halt):
                    halt = halt or item
                    queue.close()
                elif isinstance(item, BaseException):
                    raise item
                else:
                    yield item
    if halt:
        raise halt
