"""Plan a run, hand it to an executor, and gather the scorecard."""

import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from attrs import evolve, frozen

from ._convert import configure
from ._errors import BadInput, blamed_on, explain
from ._files import StrPath
from ._job import Job, plain
from ._provenance import provenance, redactor
from ._registry import plugins
from ._scorecard import Definition, Outcome, Scorecard, Status, digest
from ._subject import Function, Spec
from ._suite import Case, Result, Suite
from .text import one_line, quoted, unknown

# A subject that has given nothing but errors, for this many cases and seconds, is given up on.
_TRIES, _PATIENCE = 5, 240
_MOST_JOBS = 256
Progress = Callable[[int, int], None]
_PYTHON_SPEC = re.compile(r"(.+\.py|\w+(\.\w+)*):\w+(\.\w+)*")


def run(
    suite: str | type[Suite],
    subject: str | Callable[..., Any],
    cases: StrPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    executor: str | None = None,
) -> Scorecard:
    """Score `subject`, a callable or a spec, on a suite's cases."""
    plan = Plan.of(suite, cases, settings)
    return plan.run(plan.job(subject, timeout), jobs=jobs, executor=executor)


@frozen
class Plan:
    """A suite with its settings and cases, ready for any number of subjects."""

    suite: Suite
    cases: Sequence[Case]
    digests: Sequence[str]
    root: Path

    @classmethod
    def of(
        cls,
        suite: str | type[Suite],
        cases: StrPath | None = None,
        settings: Mapping[str, Any] | None = None,
        root: Path = Path(),
    ) -> Self:
        """Every path, in settings and subjects too, is relative to `root`."""
        # A child process works in `root`, so a path is relative only if we do too.
        root = Path() if root.resolve() == Path.cwd() else root.absolute()
        kind = plugins().suites.named(suite) if isinstance(suite, str) else suite
        with blamed_on(f"settings of {kind.name}"):
            configured = configure(kind, settings or {}, root)
        if cases is not None and not (root / cases).exists():
            raise BadInput(f"{root / cases}: cannot be read: there is no such file or folder")
        listed = configured.cases(None if cases is None else root / cases)
        return cls(configured, *_checked(list(listed), cases or kind.name), root.absolute())

    def job(self, subject: str | Callable[..., Any], timeout: float | None = None) -> Job:
        timeout = self.suite.timeout if timeout is None else timeout
        if not 0 < timeout <= 1e6:
            raise BadInput(f"a timeout is above 0 and at most a million seconds, not {timeout}")
        if not isinstance(subject, str):
            if not callable(subject):
                raise BadInput(f"a subject is a callable or a spec, not {quoted(subject)}")
            name = getattr(subject, "__qualname__", type(subject).__qualname__)
            return Job(self.suite, name, Function, subject, timeout)
        kinds = plugins().subjects
        prefix, colon, target = subject.partition(":")
        if colon and prefix in kinds:
            spec = Spec(target, self.root, timeout)
            return Job(self.suite, subject, kinds[prefix], spec, timeout)
        if _PYTHON_SPEC.fullmatch(subject):
            return Job(self.suite, subject, Function, Spec(subject, self.root, timeout), timeout)
        if subject in self.suite.baselines:
            return Job(self.suite, subject, Function, self.suite.baselines[subject], timeout)
        forms = ", ".join(["package.module:name", "file.py:name", *(f"{k}:..." for k in kinds)])
        problem = unknown("subject", subject, self.suite.baselines)
        raise BadInput(f"{problem} Other subjects are written {forms}{plugins().trouble}")

    def run(
        self,
        job: Job,
        *,
        jobs: int = 1,
        executor: str | None = None,
        progress: Progress | None = None,
    ) -> Scorecard:
        if not 1 <= jobs <= _MOST_JOBS:
            raise BadInput(f"jobs must be from 1 to {_MOST_JOBS}, not {jobs}")
        # Code that we import could hang, or end our process with exit code 0: keep it apart.
        apart = job.is_imported and not self.suite.keeps_time
        chosen = plugins().executors.named(executor or ("process" if apart else "inline"))
        timed = {"timeout": float(job.timeout)} if self.suite.keeps_time else {}
        definition = Definition(self.suite.version, plain(self.suite.definition()) | timed)
        origin, redact, started = provenance(self.root), redactor(), time.monotonic()
        outcomes: list[Outcome | None] = [None] * len(self.cases)
        works = False
        with _stdout_to_stderr(), closing(chosen(jobs).run(job, self.cases)) as results:
            for done, (index, result) in enumerate(results, 1):
                outcomes[index] = self._outcome(index, result, redact)
                if progress:
                    progress(done, len(self.cases))
                works = works or result.status is not Status.ERROR
                if not works and done >= _TRIES and time.monotonic() - started > _PATIENCE:
                    break
        card = Scorecard(
            self.suite.name,
            plain(redact(job.name)),
            (
                outcome or self._outcome(index, Result(Status.PENDING), redact)
                for index, outcome in enumerate(outcomes)
            ),
            definition,
            tuple(self.suite.rules),
            tuple(self.suite.guards),
            provenance={**origin, "seconds": round(time.monotonic() - started, 3)},
        )
        try:
            return evolve(card, metrics=_numbers(plain(self.suite.metrics(card))))
        except Exception as error:
            # No verdict rests on metrics, so a mistake in them must not cost the run.
            warnings.warn(f"{card.suite} gave no metrics: {explain(error)}", stacklevel=3)
            return card

    def _outcome(self, index: int, result: Result, redact: Callable[[str], str]) -> Outcome:
        case = self.cases[index]
        return Outcome(
            plain(case.id),
            result.status,
            0,
            case.group,
            self.digests[index],
            result.detail and one_line(redact(result.detail)),
            plain(case.values) | result.values if case.values else result.values,
            bool(case.must_pass),
            result.usage,
        )


def _numbers(metrics: dict[str, Any]) -> dict[str, float]:
    if strays := [key for key, value in metrics.items() if type(value) not in (int, float)]:
        raise TypeError(f"{strays[0]} is not a number")
    return metrics


def _checked(cases: list[Case], source: StrPath) -> tuple[list[Case], list[str]]:
    """In order of id and digested, before any subject can change one."""
    with blamed_on(source):
        if not cases:
            raise BadInput("there are no cases")
        for case in cases:
            if not (isinstance(case.id, str) and case.id and isinstance(case.group or "", str)):
                raise BadInput(f"case {quoted(case.id)}: an id or a group must be text")
        cases.sort(key=attrgetter("id"))
        for one, other in pairwise(cases):
            if one.id == other.id:
                raise BadInput(f"the id {quoted(one.id)} is repeated; give each case its own")
        return cases, [case.digest or _digest(case) for case in cases]


def _digest(case: Case) -> str:
    try:
        return digest(case.input, case.expected)
    except (TypeError, ValueError) as error:
        raise BadInput(f"case {quoted(case.id)} needs a digest of its own: {error}") from None


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """At the level of the descriptor too, for C libraries and child processes."""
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
