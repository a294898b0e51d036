"""Share cases among threads, each of which has a subject or a child process of its own."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from queue import SimpleQueue

from benchgate import Executor, Result

from ._child import CANCELLED

Results = Generator[tuple[int, Result], None, None]
# Long enough to kill a child. A Python function cannot be stopped, and is left behind.
_TIME_TO_STOP = 2


def in_threads(
    executor: Executor, cases: int, serve: Callable[[Iterator[int]], Results]
) -> Results:
    """Each call of `serve` takes case numbers from one shared iterator."""
    jobs, paced = executor.jobs, executor.paced
    numbers = iter(range(cases))
    if min(jobs, cases) <= 1:
        yield from serve(numbers)
        return
    finished: SimpleQueue[tuple[int, Result] | BaseException | None] = SimpleQueue()
    cancelled = threading.Event()
    # A thread waits until its result has been taken, so that a run which stops wastes no call.
    taken = threading.Semaphore(0)

    def work() -> None:
        CANCELLED.set(cancelled)
        try:
            with closing(serve(numbers)) as results:
                for result in results:
                    finished.put(result)
                    if paced:
                        taken.acquire()
                    if cancelled.is_set():
                        break
        except BaseException as error:
            finished.put(error)
        finished.put(None)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(jobs, cases))]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            while (item := finished.get()) is not None:
                if isinstance(item, BaseException):
                    raise item
                yield item
                taken.release()
    finally:
        cancelled.set()
        taken.release(len(threads))
        deadline = time.monotonic() + _TIME_TO_STOP
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(deadline - time.monotonic(), 0))
