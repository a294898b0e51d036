"""Several jobs in one process. Threads make the calls, and the main thread alone scores.

A scorer may then use signals, and what its module opened on import.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Protocol

from attrs import evolve

from benchgate import Result
from benchgate_builtin.process import EventLoop, next_in, running
from benchgate_builtin.runs.scoring.calls import Pausable, Question, Response
from benchgate_builtin.runs.scoring.open_job import OpenJob
from benchgate_builtin.runs.scoring.subjects import Subjects, open_judges
from benchgate_builtin.subjects import Function

from ._queue import CaseQueue, Chunk, Results


class SharedWorker(Protocol):
    """It works on several chunks at a time."""

    # Whether it is to be given no more.
    is_crowded: bool

    def send(self, chunk: Chunk) -> None: ...

    def result(self) -> tuple[int, Result]: ...


def several_at_once(worker: SharedWorker, queue: CaseQueue) -> Results:
    """Keep a chunk under way for each job. If the worker raises, those go back to the queue."""
    under_way: list[set[int]] = []
    try:
        while True:
            while len(under_way) < queue.jobs and not worker.is_crowded:
                if (chunk := queue.take(wait=False)) is None:
                    break
                worker.send(chunk)
                under_way.append(set(chunk.numbers))
            if not under_way:
                return
            number, result = worker.result()
            unanswered = next(each for each in under_way if number in each)
            unanswered.remove(number)
            if not unanswered:
                under_way.remove(unanswered)
            yield number, result
    finally:
        queue.give_back(*map(sorted, under_way))


class Interleaver:
    """A `SharedWorker`. Any thread may `send`, and cases are scored by the one that waits."""

    is_crowded = False

    def __init__(self, opened: OpenJob) -> None:
        self._opened, self._proxies = opened, opened.subjects.by_proxy()
        self._events: SimpleQueue[Chunk | tuple[Pausable, Response] | BaseException] = SimpleQueue()
        self._questions: SimpleQueue[tuple[Pausable, Question] | None] = SimpleQueue()
        self._results: deque[tuple[int, Result]] = deque()
        self._paused: set[Pausable] = set()

    def send(self, event: Chunk | BaseException) -> None:
        """An exception is raised by `result`."""
        self._events.put(event)

    def result(self) -> tuple[int, Result]:
        while not self._results:
            event = next_in(self._events)
            if isinstance(event, BaseException):
                raise event
            if isinstance(event, Chunk):
                self._paused.add(work := Pausable(partial(self._score, event)))
                step = work.start()
            else:
                work, response = event
                step = work.resume(response)
            if isinstance(step, Question):
                self._questions.put((work, step))
            else:
                self._paused.remove(work)
        return self._results.popleft()

    def _score(self, chunk: Chunk) -> None:
        for result in self._opened.each(chunk.numbered(), self._proxies, chunk.failure):
            self._results.append(result)

    @contextmanager
    def calling(self, threads: int, loop: EventLoop) -> Iterator[None]:
        """Have so many threads make the calls, and await any async answers on `loop`."""
        loop.clock = self._opened.timer.clock
        self._opened.subjects.share(loop)

        def stop() -> None:
            for _ in range(threads):
                self._questions.put(None)

        try:
            with running([self._make_calls] * threads, stop):
                yield
        finally:
            for work in self._paused:
                work.abandon()

    def _make_calls(self) -> None:
        try:
            with ExitStack() as stack:
                subjects = self._own_subjects(stack)
                for work, question in iter(self._questions.get, None):
                    self._events.put((work, subjects.answer(question)))
        except BaseException as error:
            self.send(error)

    def _own_subjects(self, stack: ExitStack) -> Subjects:
        """Threads share a callable, as its clients and locks expect, and open anything else."""
        opened = self._opened
        judges = open_judges(opened.job, stack)
        if issubclass(opened.job.kind, Function):
            return evolve(opened.subjects, graders=judges)
        return opened.open_subjects(judges, stack)
