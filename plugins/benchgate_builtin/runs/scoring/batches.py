"""Ask a subject about several cases in one call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import islice
from time import perf_counter
from typing import Any, NamedTuple

from attrs import evolve

from benchgate import (
    Case,
    Job,
    Outcome,
    Reply,
    Result,
    SubjectError,
    explain,
)
from benchgate.text import count, one_line, quoted

from .asking import STOPS
from .calls import Pausable, Question, Response
from .subjects import Subjects
from .timers import Timer

# Among the values of each case that was in a batch which failed: its first case, and the cause.
FAILED_BATCH = "failed_batch"


class _Paused(NamedTuple):
    number: int
    scoring: Pausable
    question: Question


class Batch:
    """Each case is scored until it asks the subject, and then all are asked at once."""

    def __init__(self, job: Job, subjects: Subjects, timer: Timer, failure: str) -> None:
        self._job, self._subjects, self._timer = job, subjects, timer
        self.failure = failure

    def scored(
        self,
        cases: Iterable[tuple[int, Case]],
        score: Callable[[int, Case, Subjects, "Batch"], Result],
    ) -> Iterator[tuple[int, Result]]:
        proxies = evolve(self._subjects.by_proxy(), graders=self._subjects.graders)
        scorings = {n: Pausable(partial(score, n, case, proxies, self)) for n, case in cases}
        steps = ((number, scoring.start()) for number, scoring in scorings.items())
        try:
            while True:
                paused = []
                for number, step in steps:
                    scoring = scorings[number]
                    # A judge that is itself a stand-in pauses the case too.
                    while isinstance(step, Question) and step.grader is not None:
                        step = scoring.resume(self._subjects.answer(step))
                    if isinstance(step, Question):
                        paused.append(_Paused(number, scoring, step))
                    else:
                        yield number, step
                if not paused:
                    return
                answered = self._answered(paused)
                steps = ((each.number, each.scoring.resume(said)) for each, said in answered)
        finally:
            for scoring in scorings.values():
                scoring.abandon()

    def _answered(self, batch: Sequence[_Paused]) -> Iterator[tuple[_Paused, Response]]:
        """Each with its answer and its share of the time.

        A batch that goes wrong is asked again in halves, down to the case that is to blame.
        """
        self._timer.call_starts(None, self._job.timeout)
        response = self._subjects.answer(_as_one([each.question for each in batch]))
        started = perf_counter()
        try:
            # An iterator does its work only now.
            with self._subjects.observing:
                answers = _answers_in(response.unwrapped(), len(batch))
        except STOPS:
            raise
        except BaseException as error:
            answers = [error]
        seconds = ((response.seconds or 0) + perf_counter() - started) / len(batch)
        if len(answers) == len(batch):
            for each, answer in zip(batch, answers, strict=True):
                is_wrapped = isinstance(answer, Reply | BaseException)
                yield each, Response(answer if is_wrapped else Reply(answer), seconds)
            return
        self.failure = self.failure or failure_of(batch[0].question.case, explain(answers[0]))
        middle = len(batch) // 2
        yield from self._answered(batch[:middle])
        yield from self._answered(batch[middle:])


def failure_of(first: Case, cause: str) -> str:
    """What tells one failed batch from another, and says why it failed."""
    return one_line(f"the batch from {Outcome(first.id, None, first.repeat).name}: {cause}")


def _as_one(questions: Sequence[Question]) -> Question:
    """Each input, and each variable, goes to the subject as a list with an item for each case."""
    by_place = zip(*(question.inputs for question in questions), strict=True)
    # Copies, since what the subject does to them must not reach a second try.
    inputs = tuple(list(map(_copied, each)) for each in by_place)
    cases = [question.case for question in questions]
    names = {name for case in cases for name in case.variables}
    variables: Any = {name: [case.variables.get(name) for case in cases] for name in names}
    return Question(None, Case("", None, variables=variables), inputs)


def _answers_in(reply: Reply, size: int) -> list[Any]:
    if reply.usage or reply.costs:
        raise SubjectError("with a batch, return a list that has a Reply for each case")
    answers = _listed(reply.value, size)
    if len(answers) != size:
        found = "more answers" if len(answers) > size else count(len(answers), "answer")
        raise SubjectError(f"returned {found} for a batch of {size}")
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
