"""A job's subject and graders, once they are open."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from functools import partial
from time import perf_counter
from typing import Self

from attrs import evolve, field, frozen

from benchgate import Job, Reply, Subject, blamed_on
from benchgate_builtin.process import EventLoop
from benchgate_builtin.subjects import Function, StoredAnswers

from .calls import Question, Response, StandIn, relayed_timings


@frozen
class Subjects:
    """`observing` is the block within which the subject's own code runs."""

    subject: Subject
    graders: Mapping[str, Subject]
    is_timed: bool
    observing: AbstractContextManager[None] = field(factory=nullcontext)
    _process: int = field(factory=os.getpid)

    @classmethod
    def of(
        cls,
        job: Job,
        subject: Subject,
        graders: Mapping[str, Subject],
        observing: AbstractContextManager[None] | None = None,
    ) -> Self:
        is_timed = not issubclass(job.kind, StoredAnswers)
        subjects = cls(subject, graders, is_timed, observing or nullcontext())
        for function in subjects._functions():
            function.timeout = job.timeout
        return subjects

    def _functions(self) -> list[Function]:
        opened = (self.subject, *self.graders.values())
        return [each for each in opened if isinstance(each, Function)]

    def share(self, loop: EventLoop) -> None:
        """Await all answers on this loop, as a callable's clients and locks expect."""
        for function in self._functions():
            function.shared_loop = loop

    def is_a_scorer(self, grader: str) -> bool:
        """A Python grader is scoring code, and runs wherever its suite does."""
        return isinstance(self.graders[grader], Function)

    def by_proxy(self) -> "Subjects":
        """Stand-ins for the subject and the judges."""
        graders = {
            name: grader if self.is_a_scorer(name) else StandIn(name, partial(_itself, grader))
            for name, grader in self.graders.items()
        }
        subject = StandIn(None, partial(_itself, self.subject))
        return evolve(self, subject=subject, graders=graders, observing=nullcontext())

    def answer(self, question: Question) -> Response:
        """Make the call, and time it. What it raises is part of the response."""
        grader, case, inputs = question
        relayed = relayed_timings()
        earlier, started = len(relayed), perf_counter()
        reply: Reply | BaseException
        try:
            if grader is None:
                with self.observing:
                    reply = self.subject.ask(case, *inputs)
            else:
                reply = self.graders[grader].ask(case, *inputs)
        except BaseException as error:
            reply = error
        # A paused case also waits for others, which is not the subject's time.
        seconds = sum(relayed[earlier:]) if relayed[earlier:] else perf_counter() - started
        self.leave_if_forked(reply)
        return Response(reply, seconds if self.is_timed else None)

    def leave_if_forked(self, ending: object = None) -> None:
        """A subject's child that comes back to us would answer its case a second time."""
        if os.getpid() == self._process:
            return
        if isinstance(ending, SystemExit) and isinstance(ending.code, int | None):
            os._exit(ending.code or 0)
        os._exit(int(isinstance(ending, BaseException)))


def _itself(subject: Subject) -> Subject:
    return subject


def open_scorers(job: Job, stack: ExitStack) -> dict[str, Subject]:
    """The graders that are Python functions."""
    graders = job.suite.graders().items()
    names = [name for name, grader in graders if issubclass(grader.kind, Function)]
    return {name: _open_grader(job, name, stack) for name in names}


def open_judges(job: Job, stack: ExitStack) -> dict[str, Subject]:
    """The graders that are models or programs."""
    return {name: _open_grader(job, name, stack) for name in _judges_of(job)}


def stand_ins_for_judges(job: Job, stack: ExitStack) -> dict[str, Subject]:
    return {
        name: StandIn(name, partial(_open_grader, job, name, stack)) for name in _judges_of(job)
    }


def _judges_of(job: Job) -> list[str]:
    graders = job.suite.graders().items()
    return [name for name, grader in graders if not issubclass(grader.kind, Function)]


def _open_grader(job: Job, name: str, stack: ExitStack) -> Subject:
    grader = job.suite.graders()[name]
    with blamed_on(f"the grader of {name}"):
        return stack.enter_context(closing(grader.kind(grader.spec)))
