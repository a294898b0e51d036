"""A host: the child process in which a job is open. Pickles come in, and lines of JSON go out."""

import gc
import io
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any

import msgspec

from benchgate import BadInput, FatalError, explain, redactor
from benchgate.text import printable
from benchgate_builtin.git import Imports
from benchgate_builtin.runs.scoring.calls import Pausable, Question, Response
from benchgate_builtin.runs.scoring.job import RunJob
from benchgate_builtin.runs.scoring.open_job import OpenJob
from benchgate_builtin.runs.scoring.spending import Spending
from benchgate_builtin.runs.scoring.timers import Timer, alarm

from . import _messages as said
from ._queue import Chunk
from ._shipping import Unpickler, case_from

# Scoring is what the run waits for once it has taken this share of the time, and so many seconds.
_CROWDED_SHARE, _CROWDED_SECONDS = 0.5, 1


class Link(Timer):
    """The pipes to the runner. It tells the runner of each turn, since that can kill us."""

    def __init__(self) -> None:
        # Move them out of reach, so that the subject can neither read cases nor print results.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._encode = msgspec.json.Encoder().encode

    def say(self, message: said.Message) -> None:
        # At once, so that a crash is blamed on the right case.
        self._replies.write(self._encode(message) + b"\n")
        self._replies.flush()

    def requests(self) -> Iterator[Any]:
        while self._requests.peek(1):
            yield Unpickler(self._requests).load()

    def chunks(self) -> Iterator[Chunk]:
        for numbers, cases, failure in self.requests():
            yield Chunk(numbers, list(map(case_from, cases)), failure)

    def scorer_starts(self, number: int, seconds: float, spent: Spending) -> None:
        self.say(said.ScorersTurn(number, seconds, spent.usage, spent.costs, spent.seconds))

    def call_starts(self, grader: str | None, seconds: float) -> None:
        self.say(said.Calling(grader, seconds))


def main() -> None:
    link = Link()
    sys.path[:], suite_imports, pickled, threads = next(link.requests())
    if suite_imports:
        # For as long as this process lasts, since cases may hold the suite's objects too.
        Imports(suite_imports).__enter__()
    try:
        job, _ = Unpickler(io.BytesIO(pickled)).load()
    except Exception as error:
        link.say(said.Unloadable(printable(explain(error))))
        return
    with ExitStack() as stack:
        try:
            if job.is_scored_elsewhere:
                _only_answer(job, link, stack)
                return
            with _seldom_collecting():
                opened = stack.enter_context(job.open())
            if job.is_asked_elsewhere:
                _only_score(opened, link)
            elif threads > 1 and opened.is_async:
                _score_at_once(opened, link, threads)
            else:
                _score_in_turn(opened, link)
        except BadInput as error:
            link.say(said.Stopped(printable(explain(error))))


def _score_in_turn(opened: OpenJob, link: Link) -> None:
    opened.timer = link
    link.say(said.Ready(is_shared=False))
    for chunk in link.chunks():
        for number, result in opened.each(chunk.numbered(), failure=chunk.failure):
            link.say(said.Scored(number, result))


def _score_at_once(opened: OpenJob, link: Link, threads: int) -> None:
    from ._interleaved import Interleaver
    from ._watched_loop import WatchedLoop

    worker = Interleaver(opened)

    def read() -> None:
        try:
            for chunk in link.chunks():
                worker.send(chunk)
        finally:
            worker.send(EOFError())

    with alarm() as timer, closing(WatchedLoop()) as loop, suppress(EOFError):
        opened.timer, started = timer, time.monotonic()
        with worker.calling(threads, loop):
            threading.Thread(target=read, daemon=True).start()
            link.say(said.Ready(is_shared=True))
            while True:
                link.say(said.Scored(*worker.result()))
                now = time.monotonic()
                if now - timer.clock() > max(_CROWDED_SHARE * (now - started), _CROWDED_SECONDS):
                    link.say(said.Crowded())


def _only_score(opened: OpenJob, link: Link) -> None:
    """Each request is a case to start on, or the response to a case's last question."""
    paused: dict[int, Pausable] = {}
    link.say(said.Ready(is_shared=True))
    for number, given, secrets in link.requests():
        if secrets:
            os.environ.update(secrets)
            redactor(*secrets)
        if isinstance(given, Response):
            step = paused[number].resume(given)
        else:
            work = partial(opened.score, number, case_from(given), opened.subjects)
            paused[number] = Pausable(work)
            step = paused[number].start()
        if isinstance(step, Question):
            link.say(said.Asked(_pickled(step)))
        else:
            del paused[number]
            link.say(said.Scored(number, step))


def _only_answer(job: RunJob, link: Link, stack: ExitStack) -> None:
    """Each request is a case and its inputs."""
    from ._answering import Answering

    with _seldom_collecting():
        answering = stack.enter_context(closing(Answering(job)))
    link.say(said.Ready(is_shared=False))
    for case, inputs in link.requests():
        link.say(answering.answer(Question(None, case_from(case), inputs)))


def _pickled(question: Question) -> bytes:
    """The runner has the case, but for the variables that a suite may have added."""
    try:
        variables = dict(question.case.variables)
        return pickle.dumps((question.grader, variables, question.inputs, question.turn))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise FatalError(
            f"the subject takes only data, and not this suite's inputs: {error}"
        ) from None


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Imports make many objects and little garbage, and Python would search them many times."""
    usual, raised = gc.get_threshold(), (100_000, *gc.get_threshold()[1:])
    gc.set_threshold(*raised)
    yield
    # Unless the subject has chosen its own.
    if gc.get_threshold() == raised:
        gc.set_threshold(*usual)


if __name__ == "__main__":
    main()
