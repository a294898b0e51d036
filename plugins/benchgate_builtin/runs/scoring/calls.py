"""Calls of a subject or a grader, which may be made far from where their case is scored.

A suite scores one case at a time, and expects each answer at once. To have several under way in
one thread, each is scored in a greenlet, and asks a stand-in that pauses it until the answer comes.
"""

from collections.abc import Callable
from contextvars import copy_context
from functools import cached_property
from typing import Any, NamedTuple

from greenlet import getcurrent, greenlet

from benchgate import Case, Reply, Subject


class Question(NamedTuple):
    """It is for the subject if `grader` is None."""

    grader: str | None
    case: Case
    inputs: tuple[Any, ...]


class Response(NamedTuple):
    """What a call returned or raised. `seconds` is None for an answer that was only looked up."""

    reply: Reply | BaseException
    seconds: float | None

    def unwrapped(self) -> Reply:
        if isinstance(self.reply, BaseException):
            raise self.reply
        return self.reply


class Pausable:
    """Work that runs until a stand-in is asked something."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._greenlet = greenlet(work)
        self._greenlet.gr_context = copy_context()
        self._greenlet.timings = []

    def start(self) -> Any:
        """Its first `Question`, or else what the work returns."""
        return self._greenlet.switch()

    def resume(self, response: Response) -> Any:
        """Its next `Question`, or else what the work returns."""
        return self._greenlet.switch(response)

    def abandon(self) -> None:
        """Let it clean up, by raising `GreenletExit` where it is paused."""
        self._greenlet.throw()


def relayed_timings() -> list[float]:
    """How long each call took that a stand-in has relayed for the running work."""
    return getattr(getcurrent(), "timings", [])


class StandIn(Subject):
    """`open_real` is for a suite that asks from threads of its own, which cannot be paused."""

    def __init__(self, grader: str | None, open_real: Callable[[], Subject]) -> None:
        self._grader, self._open_real = grader, open_real

    @cached_property
    def _real(self) -> Subject:
        return self._open_real()

    def ask(self, case: Case, *inputs: Any) -> Reply:
        work = getcurrent()
        if not hasattr(work, "timings"):
            return self._real.ask(case, *inputs)
        response: Response = work.parent.switch(Question(self._grader, case, inputs))
        work.timings.append(response.seconds or 0.0)
        return response.unwrapped()
