"""Hand a plan's cases to an executor, and gather the scorecard."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from functools import cached_property
from typing import Any

from attrs import evolve

from ._errors import BadInput, FatalError
from ._files import StrPath
from ._hooks.job import Executor, Job
from ._hooks.registry import plugins
from ._hooks.suite import Result, Suite
from ._judging.metrics import with_metrics
from ._ledger import Ledger
from ._plain import plain
from ._plan import Plan
from ._provenance import provenance
from ._records.answers import Answers, Exchange, Key
from ._records.change import Change
from ._records.outcome import ANSWERED, Status
from ._records.scorecard import Definition, Scorecard
from ._scoring import SCORER_BROKE
from ._secrets import redactor
from .text import encodable

# A subject that has given nothing but errors, for this many cases and seconds, is given up on.
# So is a scorer that has broken on that many, however quickly.
_TRIES, _PATIENCE = 5, 240
_MOST_JOBS = 256
Progress = Callable[[int, int], None]


def run(
    suite: str | type[Suite],
    subject: str | Callable[..., Any],
    cases: StrPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    repeats: int = 1,
    jobs: int = 1,
    executor: str | None = None,
    keep_answers: bool | None = None,
    batch: int | None = None,
) -> Scorecard:
    """Score `subject`, a callable or a spec, on a suite's cases.

    With a `batch`, it takes a list of up to so many inputs, and returns a list of answers.
    Raises `BadInput` for a mistake in the arguments or the cases, and if the subject cannot start.
    """
    plan = Plan.of(suite, cases, settings, repeats=repeats)
    keeps = plan.suite.keeps_answers if keep_answers is None else keep_answers
    job = evolve(plan.job(subject, timeout), keeps_answers=keeps, batch=batch)
    return Run(plan, job, jobs=jobs, executor=executor).finish()


class Run:
    """One subject on one plan. A slot is the number of one repeat of one case.

    Before it starts, a caller may rename the `subject`, add to the `provenance`, and narrow the
    `slots` that are to run.
    """

    def __init__(self, plan: Plan, job: Job, *, jobs: int = 1, executor: str | None = None) -> None:
        if not 1 <= jobs <= _MOST_JOBS:
            raise BadInput(f"jobs must be from 1 to {_MOST_JOBS}, not {jobs}")
        redactor()
        self._kind_of_executor = plugins().executors.named(executor or job.usual_executor)
        self._executor: Executor | None = None
        self.jobs = jobs
        self._started = time.monotonic()
        self._card: Scorecard | None = None
        self.plan, self.job = plan, job
        self.slots = range(len(plan.cases) * plan.repeats)
        self.ledger = Ledger(plan)
        # By slot, the subject's part of each `Exchange`.
        self.kept: dict[int, Mapping[str, Any]] = {}
        self.subject = plain(job.name)
        self.change: Change | None = None
        self.provenance = provenance(plan.root)
        if job.batch:
            self.provenance["batch"] = job.batch

    @cached_property
    def definition(self) -> Definition:
        """What decides the scoring of this run."""
        suite = self.plan.suite
        timed = {"timeout": float(self.job.timeout)} if suite.keeps_time else {}
        settings = plain(suite.definition()) | timed
        return Definition(suite.version, settings, self.plan.conditions, self.plan.measures.ranges)

    def finish(self, progress: Progress | None = None) -> Scorecard:
        """Run all that is missing. `progress` is told how many slots are done, of how many."""
        already = len(self.slots) - len(self.due(self.slots))
        with stdout_to_stderr(), closing(self.steps()) as steps:
            for done, _ in enumerate(steps, already + 1):
                if progress:
                    progress(done, len(self.slots))
        return self.card()

    def steps(self, slots: Iterable[int] | None = None) -> Generator[int, None, None]:
        """Run what is missing, and yield each slot when it is done.

        Given `slots`, it takes them in that order and runs no further ahead than it must.
        """
        due = self.due(self.slots if slots is None else list(slots))
        if not due:
            return
        cases = self.plan.cases.repeated(self.plan.repeats, due)
        self._executor = executor = self._kind_of_executor(self.jobs, paced=slots is not None)
        has_scored = any(outcome.status in ANSWERED for _, outcome in self.ledger.finished())
        # The details of the latest errors, for as long as nothing has been scored.
        errors: deque[str] = deque(maxlen=_TRIES + 1)
        with closing(executor.run(self.start(), cases)) as results:
            for number, result in results:
                self.record(slot := due[number], result)
                yield slot
                has_scored = has_scored or result.status in ANSWERED
                if has_scored or result.status is Status.SKIPPED:
                    continue
                errors.append(result.detail)
                if len(errors) >= _TRIES:
                    self._require_a_scorer(errors)
                    if time.monotonic() - self._started > _PATIENCE:
                        return
        if not has_scored:
            self._require_a_scorer(errors)

    def wind_down(self) -> None:
        """Have `steps(slots)` start no further case, and yield those that are under way."""
        if self._executor:
            self._executor.is_winding_down = True

    def start(self) -> Job:
        """The job, as the executor is to get it."""
        for recorder in plugins().recorders.values():
            recorder().before(self)
        return self.job

    def record(self, slot: int, result: Result) -> None:
        """Keep a result, as soon as it comes."""
        self.ledger.add(slot, result)
        if result.kept:
            self.kept[slot] = result.kept
        self._card = None

    def is_done(self, slot: int) -> bool:
        return bool(self.ledger.done[slot])

    def due(self, slots: Sequence[int]) -> Sequence[int]:
        """Those that are not done."""
        done = self.ledger.done
        return [slot for slot in slots if not done[slot]] if any(done) else slots

    def so_far(self) -> Scorecard:
        """The scorecard without its metrics. What has not run is `pending`."""
        suite = self.plan.suite
        seconds = round(time.monotonic() - self._started, 3)
        return Scorecard(
            suite.name,
            self.subject,
            self.ledger.outcomes(),
            self.definition,
            tuple(suite.rules),
            tuple(suite.guards),
            provenance=self.provenance | {"seconds": seconds},
            change=self.change,
            answers=Answers(self._exchanges) if self.kept else {},
        )

    def _exchanges(self) -> dict[Key, Exchange]:
        exchanges = {}
        slots = sorted(self.kept)
        cases = self.plan.cases.repeated(self.plan.repeats, slots)
        for case, kept in zip(cases, map(self.kept.__getitem__, slots), strict=True):
            question, expected = map(_as_data, self.plan.suite.shown(case))
            exchanges[encodable(case.id), case.repeat] = Exchange(question, expected, **kept)
        return exchanges

    def card(self) -> Scorecard:
        """The scorecard, with the suite's metrics."""
        self._card = self._card or with_metrics(self.so_far(), self.plan.suite)
        return self._card

    def _require_a_scorer(self, errors: Sequence[str]) -> None:
        if errors and all(detail.startswith(SCORER_BROKE) for detail in errors):
            cause = errors[0].removeprefix(SCORER_BROKE)
            raise FatalError(f"the scorer of {self.plan.suite.name} broke on every answer{cause}")


def _as_data(value: Any) -> Any:
    try:
        return plain(value)
    except (TypeError, ValueError, RecursionError):
        return None


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """While subjects run. At the level of the descriptor too, for C libraries and children."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
