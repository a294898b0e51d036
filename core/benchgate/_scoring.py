"""An open job: ask its subject and its graders, and have the suite score what they say."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any, Self, TypeVar

from attrs import asdict, evolve

from ._errors import BadInput, FatalError, NotAResult, blamed_on
from ._failures import GraderError, SubjectError, explain
from ._hooks.subject import Function, Subject
from ._hooks.suite import Case, Reply, Result
from ._loop import EventLoop
from ._plain import plain
from ._records.answers import kept_of
from ._records.outcome import Status, Usage
from ._secrets import redactor
from ._spending import Spending
from .text import one_line, quoted

if TYPE_CHECKING:
    from ._hooks.job import Job

T = TypeVar("T")
# Gets the subject's reply to a case's inputs, and counts what that takes.
Call = Callable[[Spending, Case, tuple[Any, ...]], Reply]
# How the detail of an error starts when the subject is not to blame.
SCORER_BROKE = "the scorer broke"
# A cosine in single precision can be this far over 1.
_ROUNDING = 1e-6


class OpenJob:
    """Scores a case when it is called, or several through `each`."""

    def __init__(self, job: "Job", stack: ExitStack) -> None:
        self.job, self.suite, self._process = job, job.suite, os.getpid()
        self._scales = {scale.name: scale for scale in job.suite.scales()}
        self.monitor = stack.enter_context(closing(job.monitor(job)))
        self.graders = self._open_graders(stack)
        with self.monitor.watching():
            self.subject = stack.enter_context(closing(job.suite.open(job)))
        self.leave_if_forked()
        self.monitor.opened()
        for function in self._functions():
            function.timeout = job.timeout
        self._variables = len(os.environ)
        redactor()

    def _open_graders(self, stack: ExitStack) -> dict[str, Subject]:
        graders = {}
        for name, grader in self.suite.graders().items():
            with blamed_on(f"the grader of {name}"):
                graders[name] = stack.enter_context(closing(grader.kind(grader.spec)))
        return graders

    def _functions(self) -> list[Function]:
        opened = (self.subject, *self.graders.values())
        return [each for each in opened if isinstance(each, Function)]

    @property
    def is_async(self) -> bool:
        """Whether one event loop can await the subject's answers to several cases at a time."""
        return isinstance(self.subject, Function) and self.subject.is_async

    @contextmanager
    def for_threads(self, threads: int, loop: EventLoop) -> Iterator[list[Self]]:
        """One for each thread. They ask the same callable, on `loop`, and each its own graders."""
        with ExitStack() as stack:
            twins = [self, *(copy(self) for _ in range(threads - 1))]
            for twin in twins[1:]:
                twin.graders = self._open_graders(stack)
            for function in (each for twin in twins for each in twin._functions()):
                function.timeout, function.shared_loop = self.job.timeout, loop
            yield twins

    def __call__(self, case: Case) -> Result:
        [(_, result)] = self.each([(0, case)])
        return result

    def each(self, cases: Iterable[tuple[int, Case]]) -> Iterator[tuple[int, Result]]:
        """Score numbered cases in turn; or if the job has a `batch`, as one, in any order."""
        if self.job.batch:
            from ._batch import scored_together

            return scored_together(self, cases)
        score, call = self.score, self._call
        return ((number, score(case, call)) for number, case in cases)

    def _call(self, spent: Spending, case: Case, inputs: tuple[Any, ...]) -> Reply:
        with self.monitor.watching():
            return spent.on(self.subject, case, inputs)

    def score(self, case: Case, call: Call) -> Result:
        """The case's result, fit for a scorecard. An exception on either side is its `error`."""
        asking = _Asking(self, case, call)
        spent = asking.spent
        kept: Mapping[str, Any] = {}
        try:
            result = self.suite.score(case, asking)
            if not isinstance(result, Result):
                raise NotAResult(f"{self.suite.name} must score a case as a Result")
            status = result.status
            detail = str(result.detail or "")
            values = plain(result.values) if result.values else {}
            scores = self._within_ranges(result.scores) if result.scores else {}
            if result.usage or result.costs:
                spent.overruled_by(result)
            kept = plain(result.kept) if result.kept and self.job.keeps_answers else {}
            is_answered = status is not Status.ERROR
        except (KeyboardInterrupt, FatalError):
            raise
        except NotAResult as error:
            raise FatalError(
                f"the scorer of {self.suite.name} is broken: {explain(error)}"
            ) from None
        except BaseException as error:
            if isinstance(error, SubjectError) and error.usage:
                spent.usages.append(error.usage)
            status, detail, values, scores = Status.ERROR, explain(error), {}, {}
            is_answered = isinstance(error, GraderError)
            if not asking.has_raised and not isinstance(error, SubjectError | BadInput):
                detail = f"{SCORER_BROKE}: {detail}"
        self.leave_if_forked()
        detail = plain(one_line(detail)) if detail else ""
        for key, reply in asking.to_remember if is_answered else ():
            self.monitor.remember(key, reply)
        if asking.graders_usage:
            asking.report_graders(values)
        if self.job.keeps_answers and not kept:
            kept = kept_of(asking.exchanges, detail)
        if spent.usages[1:] and len({usage.model for usage in spent.usages}) > 1:
            values["usage_by_model"] = plain([asdict(usage) for usage in spent.usages])
        monitored: dict[str, Any] = {}
        result = Result(
            status,
            detail,
            values,
            spent.usage,
            scores=scores,
            costs=spent.costs,
            seconds=spent.seconds,
            kept=kept,
            monitored=monitored,
        )
        monitored |= self.monitor.scored(case, result)
        return result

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

    def learn_secrets(self) -> None:
        """A subject may put its keys in the environment, as from a .env file."""
        if len(os.environ) != self._variables:
            self._variables = len(os.environ)
            redactor()

    def leave_if_forked(self, ending: BaseException | None = None) -> None:
        """A subject's child that comes back to us would answer its case a second time."""
        if os.getpid() != self._process:
            code = ending.code if isinstance(ending, SystemExit) else ending
            os._exit(code if isinstance(code, int) else int(code is not None))


class _Asking:
    """The `Ask` that a suite is given for one case."""

    def __init__(self, opened: OpenJob, case: Case, call: Call) -> None:
        self._opened, self._case, self._call = opened, case, call
        self.spent = Spending()
        self.has_raised = False
        self.graders_usage: list[Usage] = []
        # The subject's inputs, each with its answer; and its new replies, each with its key.
        self.exchanges: list[tuple[tuple[Any, ...], Any]] = []
        self.to_remember: list[tuple[str, Reply]] = []

    def __call__(self, *inputs: Any) -> Reply:
        opened = self._opened
        key = opened.monitor.key_of(self._case, inputs, None)
        if key and (reply := opened.monitor.recall(key)):
            self.spent.count(reply)
        else:
            reply = self._fresh(inputs, key)
        if reply.exit_code and not opened.suite.accepts_exit(reply):
            raise SubjectError(f"exit code {reply.exit_code}: {reply.stderr}".rstrip(": "))
        self.exchanges.append((inputs, reply.value))
        return reply

    def _fresh(self, inputs: tuple[Any, ...], key: str | None) -> Reply:
        opened = self._opened
        try:
            reply = self._call(self.spent, self._case, inputs)
        except BaseException as error:
            opened.leave_if_forked(error)
            self.has_raised = True
            raise
        finally:
            opened.learn_secrets()
        if key:
            self.to_remember.append((key, self.spent.with_its_time(reply)))
        return reply

    def consult(self, grader: str, read: Callable[[Any], T], *inputs: Any, **more: Any) -> T:
        monitor, case = self._opened.monitor, self._case
        if more:
            case = evolve(case, variables={**case.variables, **more})
        key = monitor.key_of(case, inputs, grader)
        recalled = monitor.recall(key) if key else None
        try:
            reply = recalled or self._opened.graders[grader].ask(case, *inputs)
            self.graders_usage += filter(None, [reply.usage])
            if reply.exit_code:
                raise SubjectError(f"exit code {reply.exit_code}: {reply.stderr}".rstrip(": "))
            grade = read(reply.value)
        except (KeyboardInterrupt, FatalError, NotAResult):
            raise
        except BaseException as error:
            if isinstance(error, SubjectError) and error.usage:
                self.graders_usage.append(error.usage)
            raise GraderError(f"no grade for {grader}: {explain(error)}") from None
        if key and not recalled:
            monitor.remember(key, reply)
        return grade

    def report_graders(self, values: dict[str, Any]) -> None:
        """Their tokens are no part of the subject's."""
        total = Usage.total(self.graders_usage)
        self.spent.costs["judge_tokens"] = total.input_tokens + total.output_tokens
        values["judge_usage"] = plain([asdict(usage) for usage in self.graders_usage])
