"""Ask a subject about several cases in one call.

A suite scores one case at a time, and expects each answer at once. So each case is scored in a
greenlet, which pauses at its question until all the others have asked theirs.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from contextvars import copy_context
from copy import deepcopy
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, Any

from greenlet import getcurrent, greenlet

from ._errors import FatalError
from ._failures import SubjectError
from ._hooks.suite import Case, Reply, Result
from ._spending import Spending
from .text import count, quoted

if TYPE_CHECKING:
    from ._scoring import OpenJob


class _Scoring:
    """One case on its way. While it is paused, `inputs` are what it has asked."""

    def __init__(self, opened: "OpenJob", number: int, case: Case) -> None:
        self.number, self.case = number, case
        self.inputs: tuple[Any, ...] = ()
        self._caller = getcurrent()
        self._greenlet = greenlet(lambda: opened.score(case, self._call))
        self._greenlet.gr_context = copy_context()

    def go_on(self, *answer_and_seconds: Any) -> Result | None:
        """To its next question, or to its result."""
        result: Result | None = self._greenlet.switch(*answer_and_seconds)
        return result

    def abandon(self) -> None:
        """It must not take the end of the run for an error of its own."""
        if self._greenlet:
            with suppress(KeyboardInterrupt):
                self._greenlet.throw(KeyboardInterrupt)

    def _call(self, spent: Spending, case: Case, inputs: tuple[Any, ...]) -> Reply:
        self.inputs = inputs
        answer, seconds = self._caller.switch(None)
        if isinstance(answer, BaseException):
            spent.took(seconds, None)
            raise answer
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        spent.took(seconds, reply)
        return reply


def scored_together(
    opened: "OpenJob", cases: Iterable[tuple[int, Case]]
) -> Iterator[tuple[int, Result]]:
    scorings = [_Scoring(opened, number, case) for number, case in cases]
    steps: Iterable[tuple[_Scoring, tuple[Any, ...]]] = [(scoring, ()) for scoring in scorings]
    try:
        while True:
            asking = []
            for scoring, answer_and_seconds in steps:
                if (result := scoring.go_on(*answer_and_seconds)) is None:
                    asking.append(scoring)
                else:
                    yield scoring.number, result
            if not asking:
                return
            steps = _answered(opened, asking)
    finally:
        for scoring in scorings:
            scoring.abandon()


def _answered(
    opened: "OpenJob", batch: Sequence[_Scoring]
) -> Iterator[tuple[_Scoring, tuple[Any, float]]]:
    """Each with its answer and its share of the time.

    A batch that goes wrong is asked again in halves, down to the case that is to blame.
    """
    started = perf_counter()
    try:
        with opened.monitor.watching():
            answers = _answers(opened, batch)
    except BaseException as error:
        opened.leave_if_forked(error)
        if isinstance(error, KeyboardInterrupt | FatalError):
            raise
        answers = [error]
    opened.leave_if_forked()
    seconds = (perf_counter() - started) / len(batch)
    if len(answers) == len(batch):
        for scoring, answer in zip(batch, answers, strict=True):
            yield scoring, (answer, seconds)
        return
    middle = len(batch) // 2
    yield from _answered(opened, batch[:middle])
    yield from _answered(opened, batch[middle:])


def _answers(opened: "OpenJob", batch: Sequence[_Scoring]) -> list[Any]:
    """Each input, and each variable, goes to the subject as a list with an item for each case."""
    # Copies, since what the subject does to them must not reach a second try.
    inputs = [list(map(_copied, each)) for each in zip(*(s.inputs for s in batch), strict=True)]
    names = {name for scoring in batch for name in scoring.case.variables}
    variables: Any = {name: [s.case.variables.get(name) for s in batch] for name in names}
    given = opened.subject.ask(Case("", None, variables=variables), *inputs)
    if given.usage or given.costs:
        raise SubjectError("with a batch, return a list that has a Reply for each case")
    answers = _listed(given.value, len(batch))
    if len(answers) != len(batch):
        found = "more answers" if answers[len(batch) :] else count(len(answers), "answer")
        raise SubjectError(f"returned {found} for a batch of {len(batch)}")
    return answers


def _copied(value: Any) -> Any:
    return deepcopy(value) if isinstance(value, list | dict) else value


def _listed(answers: Any, size: int) -> list[Any]:
    """A tuple is refused: `(label, confidence)` would pass for the answers to two cases."""
    if isinstance(answers, Iterator):
        return list(islice(answers, size + 1))
    listed = answers.tolist() if hasattr(answers, "tolist") else answers
    if not isinstance(listed, list):
        raise SubjectError(f"with a batch, expected a list of answers, not {quoted(answers)}")
    # The subject may well fill the same list again.
    return list(listed)
