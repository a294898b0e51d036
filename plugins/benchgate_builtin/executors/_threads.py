"""Threads, each of which has a subject or a child process to ask."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from queue import SimpleQueue

from benchgate import Result
from benchgate_builtin.process import CANCELLED, Cancellation, next_in

from ._queue import CaseQueue, Results

# Long enough to kill a child. A Python function cannot be stopped, and is left behind.
_TIME_TO_STOP = 2


@contextmanager
def running(tasks: Sequence[Callable[[], None]], stop: Callable[[], None]) -> Iterator[None]:
    """A thread for each task. When the block ends, their children are killed and `stop` called."""
    cancelled = Cancellation()

    def work(task: Callable[[], None]) -> None:
        CANCELLED.set(cancelled)
        task()

    threads = [threading.Thread(target=work, args=[task], daemon=True) for task in tasks]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        cancelled.set()
        stop()
        deadline = time.monotonic() + _TIME_TO_STOP
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(deadline - time.monotonic(), 0))


def in_threads(queue: CaseQueue, jobs: Sequence[Results]) -> Results:
    """The results of all `jobs`, as they come. Each takes its cases from `queue`."""
    if len(jobs) == 1:
        yield from jobs[0]
        return
    finished: SimpleQueue[tuple[int, Result] | BaseException | None] = SimpleQueue()
    stopped = threading.Event()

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
                if isinstance(item, BaseException):
                    raise item
                yield item
