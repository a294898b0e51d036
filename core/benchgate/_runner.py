"""Hand a plan's cases to an executor, and gather the scorecard."""

import os
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, redirect_stdout
from functools import cached_property
from pathlib import Path
from typing import Any

from ._change import Change
from ._errors import BadInput
from ._files import StrPath
from ._job import Job, plain
from ._journal import Journal, journal_for
from ._metrics import with_metrics
from ._plan import Plan
from ._provenance import provenance, redactor, uncommitted
from ._registry import plugins
from ._scorecard import Definition, Outcome, Scorecard, Status, digest
from ._store import save
from ._suite import Result, Suite
from .text import one_line

# A subject that has given nothing but errors, for this many cases and seconds, is given up on.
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
) -> Scorecard:
    """Score `subject`, a callable or a spec, on a suite's cases."""
    plan = Plan.of(suite, cases, settings, repeats=repeats)
    return Run(plan, plan.job(subject, timeout), jobs=jobs, executor=executor).finish()


class Run:
    """One subject on one plan. A slot is the number of one repeat of one case."""

    def __init__(
        self,
        plan: Plan,
        job: Job,
        *,
        jobs: int = 1,
        executor: str | None = None,
        shard: tuple[int, int] | None = None,
    ) -> None:
        if not 1 <= jobs <= _MOST_JOBS:
            raise BadInput(f"jobs must be from 1 to {_MOST_JOBS}, not {jobs}")
        self._executor = plugins().executors.named(executor or job.usual_executor)
        self._plan, self._job, self._jobs, self._shard = plan, job, jobs, shard
        self._redact, self._started = redactor(), time.monotonic()
        self._outcomes: list[Outcome | None] = [None] * (len(plan.cases) * plan.repeats)
        self._journal: Journal | None = None
        self._card: Scorecard | None = None
        self._out: Path | None = None
        # A caller may rename the subject, and add to the provenance, before the run starts.
        self.subject = plain(self._redact(job.name))
        self.change: Change | None = None
        self.provenance = provenance(plan.root) | ({"shard": list(shard)} if shard else {})

    @cached_property
    def _definition(self) -> Definition:
        suite = self._plan.suite
        timed = {"timeout": float(self._job.timeout)} if suite.keeps_time else {}
        return Definition(
            suite.version, plain(suite.definition()) | timed, plain(suite.conditions())
        )

    @cached_property
    def _fingerprint(self) -> dict[str, str]:
        """What must be the same for two parts to be of one run."""
        plan = self._plan
        cases = zip(plan.cases, plan.digests, strict=True)
        listed = "\n".join(f"{c.id!r} {content} {c.group!r} {c.must_pass}" for c, content in cases)
        parts = {
            "cases": digest(listed),
            "settings": digest(plan.suite.name, self._definition.digest, plan.repeats),
            "subject": digest(self.subject, *self._job.sources()),
        }
        # It stands for whatever the subject imports.
        if commit := self.provenance["commit"]:
            edits = uncommitted(plan.root, self._out) if self.provenance["dirty"] else []
            parts["repository's code"] = digest(commit, *edits)
        return parts

    @contextmanager
    def kept_in(
        self, out: Path, *, resume: bool = False, retry_errors: bool = False
    ) -> Iterator[None]:
        """Journal each outcome beside `out`, and save the card there if the block ends well."""
        self._out = out.resolve()
        terms = self._fingerprint | {"shard": str(self._shard)}
        with journal_for(out, terms, resume=resume or retry_errors) as journal:
            slots = (
                {plain(case.id): n * self._plan.repeats for n, case in enumerate(self._plan.cases)}
                if journal.kept
                else {}
            )
            for outcome in journal.kept:
                again = retry_errors and outcome.status is Status.ERROR
                self._outcomes[slots[outcome.id] + outcome.repeat] = None if again else outcome
            if reused := sum(map(bool, self._outcomes)):
                self.provenance["reused"] = reused
            self._journal = journal
            yield
            save(self.card(), out)

    def steps(self, slots: Iterable[int] | None = None) -> Generator[int, None, None]:
        """Run what is missing, and yield each slot when it is done.

        Given `slots`, it takes them in that order and runs no further ahead than it must.
        """
        plan, (index, shards) = self._plan, self._shard or (1, 1)
        own = range(index - 1, len(self._outcomes), shards)
        due = [slot for slot in (own if slots is None else slots) if self._outcomes[slot] is None]
        cases = [plan.cases[slot // plan.repeats] for slot in due]
        # Before the subject runs, since its files may be edited meanwhile.
        self.provenance["fingerprint"] = self._fingerprint
        executor, works = self._executor(self._jobs, paced=slots is not None), any(self._outcomes)
        if not due:
            return
        with _stdout_to_stderr(), closing(executor.run(self._job, cases)) as results:
            for done, (number, result) in enumerate(results, 1):
                self._outcomes[due[number]] = outcome = self._outcome(due[number], result)
                if self._journal:
                    self._journal.add(outcome)
                self._card = None
                yield due[number]
                works = works or result.status is not Status.ERROR
                if not works and done >= _TRIES and time.monotonic() - self._started > _PATIENCE:
                    return

    def mirror(self, other: "Run") -> None:
        """Take the outcomes of another run of the same plan for our own, as they come."""
        self._outcomes = other._outcomes

    def is_done(self, slot: int) -> bool:
        return self._outcomes[slot] is not None

    def finish(self, progress: Progress | None = None) -> Scorecard:
        index, shards = self._shard or (1, 1)
        own = self._outcomes[index - 1 :: shards]
        with closing(self.steps()) as steps:
            for done, _ in enumerate(steps, sum(map(bool, own)) + 1):
                if progress:
                    progress(done, len(own))
        return self.card()

    def so_far(self) -> Scorecard:
        """The scorecard without its metrics. What has not run is `pending`."""
        suite, pending = self._plan.suite, Result(Status.PENDING)
        outcomes = (done or self._outcome(n, pending) for n, done in enumerate(self._outcomes))
        origin = {"seconds": round(time.monotonic() - self._started, 3)}
        rules, guards = tuple(suite.rules), tuple(suite.guards)
        return Scorecard(
            suite.name,
            self.subject,
            outcomes,
            self._definition,
            rules,
            guards,
            {},
            self.provenance | origin,
            self.change,
        )

    def card(self) -> Scorecard:
        self._card = self._card or with_metrics(self.so_far(), self._plan.suite)
        return self._card

    def _outcome(self, slot: int, result: Result) -> Outcome:
        index, repeat = divmod(slot, self._plan.repeats)
        case = self._plan.cases[index]
        return Outcome(
            plain(case.id),
            result.status,
            repeat,
            case.group,
            self._plan.digests[index],
            result.detail and one_line(self._redact(result.detail)),
            plain(case.values) | result.values if case.values else result.values,
            bool(case.must_pass),
            result.usage,
        )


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
