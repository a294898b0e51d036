"""An open job: have the suite score what its subject and its graders say."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from attrs import asdict

from benchgate import (
    BadInput,
    Case,
    FatalError,
    Result,
    Status,
    SubjectError,
    Usage,
    digest_of_inputs,
    explain,
    plain,
)
from benchgate._errors import NotAResult
from benchgate._records.outcome import NOTHING
from benchgate.text import one_line, quoted
from benchgate_builtin.subjects import Function

from .asking import STOPS, Asking, GraderError
from .batches import FAILED_BATCH, Batch
from .monitor import Monitor
from .spending import Spending
from .subjects import Subjects, open_judges, open_scorers, stand_ins_for_judges
from .timers import SCORER_BROKE, ScorerTimedOut, Timer, scorer_timed_out

if TYPE_CHECKING:
    from .job import RunJob

Numbered = tuple[int, Case]
# A cosine in single precision can be this far over 1.
_ROUNDING = 1e-6


class OpenJob:
    """Scores a case when it is called, or several through `each`."""

    def __init__(self, job: "RunJob", timer: Timer, stack: ExitStack) -> None:
        self.job, self.timer = job, timer
        self._scales = {scale.name: scale for scale in job.suite.scales()}
        self._monitor = monitor = stack.enter_context(closing(Monitor(job, job.watch)))
        open_others = stand_ins_for_judges if job.is_asked_elsewhere else open_judges
        graders = open_scorers(job, stack) | open_others(job, stack)
        self.subjects = self.open_subjects(graders, stack)
        monitor.opened()

    def open_subjects(self, graders: Mapping[str, Any], stack: ExitStack) -> Subjects:
        """Open the subject, as its suite does that."""
        job, observing = self.job, self._monitor.subject_observer
        with observing:
            subject = stack.enter_context(closing(job.suite.open(job)))
        return Subjects.of(job, subject, graders, observing)

    @property
    def is_async(self) -> bool:
        """Whether one event loop can await the subject's answers to several cases at a time."""
        subject = self.subjects.subject
        return isinstance(subject, Function) and subject.is_async

    def __call__(self, case: Case) -> Result:
        [(_, result)] = self.each([(0, case)])
        return result

    def each(
        self, cases: Iterable[Numbered], subjects: Subjects | None = None, failure: str = ""
    ) -> Iterator[tuple[int, Result]]:
        """Score numbered cases in turn; or if the job has a `batch`, as one, in any order.

        `failure` is that of a larger batch, of which these were a part.
        """
        subjects = subjects or self.subjects
        if self.job.batch:
            return Batch(self.job, subjects, self.timer, failure).scored(cases, self.score)
        return ((number, self.score(number, case, subjects)) for number, case in cases)

    def score(
        self, number: int, case: Case, subjects: Subjects, batch: Batch | None = None
    ) -> Result:
        """The case's result, fit for a scorecard. An exception on either side is its `error`."""
        asking = Asking(self.job, subjects, self._monitor, self.timer, number, case)
        kept: Mapping[str, Any] = NOTHING
        try:
            given = self._by_the_suite(case, asking)
            status, detail = given.status, str(given.detail or "")
            values = plain(given.values) if given.values else {}
            scores = self._within_ranges(given.scores) if given.scores else NOTHING
            if given.usage or given.costs:
                asking.spent.overruled_by(given)
            if given.kept and self.job.keeps_answers:
                kept = plain(given.kept)
            is_answered = status is not Status.ERROR
        except STOPS:
            raise
        except NotAResult as error:
            problem = f"the scorer of {self.job.suite.name} is broken: {explain(error)}"
            raise FatalError(problem) from None
        except BaseException as error:
            # Again, since the alarm may have rung while it was being stopped.
            self.timer.scorer_stops()
            status, detail, values, scores = Status.ERROR, self._blamed(error, asking), {}, NOTHING
            is_answered = isinstance(error, GraderError)
        subjects.leave_if_forked()

        if batch and batch.failure:
            # A replay would hide that the batch failed, so these answers are not cached.
            values[FAILED_BATCH] = batch.failure
        elif is_answered:
            for key, reply in asking.to_remember:
                self._monitor.remember(key, reply)
        detail = plain(one_line(detail)) if detail else ""
        if self.job.keeps_answers and not kept:
            kept = kept_of(asking.exchanges, detail)
        spent = asking.spent
        _add_usages(values, spent, asking.graders_usage)
        observed: dict[str, Any] = {}
        result = Result(
            status,
            detail,
            values,
            spent.usage,
            scores=scores,
            costs=spent.costs,
            seconds=spent.seconds,
            kept=kept,
            observed=observed,
        )
        observed |= self._monitor.scored(case, result)
        return result

    def _by_the_suite(self, case: Case, asking: Asking) -> Result:
        try:
            asking.scorer_starts()
            result = self.job.suite.score(case, asking)
        finally:
            asking.scorer_stops()
        if not isinstance(result, Result):
            raise NotAResult(f"{self.job.suite.name} must score a case as a Result")
        return result

    def _blamed(self, error: BaseException, asking: Asking) -> str:
        """The detail of an error, which says so if it is the scorer's."""
        if isinstance(error, ScorerTimedOut):
            return scorer_timed_out(self.job.timeout)
        if asking.subject_raised or isinstance(error, SubjectError | BadInput):
            return explain(error)
        return f"{SCORER_BROKE}: {explain(error)}"

    def _within_ranges(self, scores: Mapping[str, float]) -> dict[str, float]:
        """NaN costs one case. A score that has no range, or lies outside it, stops the run."""
        checked = {}
        for name, given in scores.items():
            if (scale := self._scales.get(name)) is None:
                raise NotAResult(f"the score {quoted(name)} is not among the suite's `ranges`")
            if math.isnan(score := float(given)):
                raise ValueError(f"the score {quoted(name)} is not a number")
            low, high = sorted(scale.ends)
            checked[name] = min(max(score, low), high)
            if abs(checked[name] - score) > _ROUNDING * (high - low):
                raise NotAResult(
                    f"the score {quoted(name)} is {score:g}, outside its range {scale}"
                )
        return checked


def _add_usages(values: dict[str, Any], spent: Spending, of_graders: list[Usage]) -> None:
    """The graders' tokens are no part of the subject's, and each model has a price of its own."""
    if of_graders:
        total = Usage.total(of_graders)
        spent.costs["judge_tokens"] = total.input_tokens + total.output_tokens
        values["judge_usage"] = plain([asdict(usage) for usage in of_graders])
    if len({usage.model for usage in spent.usages}) > 1:
        values["usage_by_model"] = plain([asdict(usage) for usage in spent.usages])


def kept_of(exchanges: Sequence[tuple[tuple[Any, ...], Any]], detail: str) -> dict[str, Any]:
    """The subject's part of an `Exchange`, from the inputs and the answer of each of its calls."""
    if not exchanges:
        return {"error": detail or "the subject was not asked"}
    try:
        outputs = [plain(output) for _, output in exchanges]
    except (TypeError, ValueError, RecursionError):
        return {"output": one_line(repr(exchanges[-1][1]), 2000), "error": "its answer was no data"}
    if len(outputs) > 1:
        return {"output": outputs, "error": "it answered in several calls"}
    return {"output": outputs[0], "asked": digest_of_inputs(exchanges[0][0])}
