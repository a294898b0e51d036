"""Hand a plan's cases to an executor, and gather the scorecard."""

import os
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, redirect_stdout
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import evolve

from ._change import Change
from ._errors import BadInput, Hopeless
from ._files import StrPath
from ._fingerprint import Fingerprint
from ._identity import Identity
from ._job import SCORER_BROKE, Job
from ._journal import Entry, Journal, journal_for
from ._metrics import with_metrics
from ._plain import encodable, plain
from ._plan import Plan
from ._provenance import provenance
from ._registry import plugins
from ._resuming import earlier_part
from ._scorecard import SCORED, Definition, Outcome, Scorecard, Status
from ._secrets import redactor
from ._store import save, would_lose
from ._suite import Case, Result, Suite
from .text import one_line, some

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
        redactor()
        self._executor = plugins().executors.named(executor or job.usual_executor)
        self._plan, self._job, self._jobs = plan, job, jobs
        self._started = time.monotonic()
        self._outcomes: list[Outcome | None] = [None] * (len(plan.cases) * plan.repeats)
        index, shards = shard or (1, 1)
        self._own = range(index - 1, len(self._outcomes), shards)
        self._journal: Journal | None = None
        self._card: Scorecard | None = None
        self._out: Path | None = None
        self._was_finished = self._journal_was_lost = False
        # A caller may rename the subject, and add to the provenance, before the run starts.
        self.subject = plain(job.name)
        self.change: Change | None = None
        self.provenance = provenance(plan.root) | ({"shard": list(shard)} if shard else {})
        if shard:
            self.provenance["settings"] = plain(plan.settings)

    @cached_property
    def _definition(self) -> Definition:
        suite = self._plan.suite
        timed = {"timeout": float(self._job.timeout)} if suite.keeps_time else {}
        return Definition(suite.version, plain(suite.definition()) | timed, self._plan.conditions)

    @cached_property
    def _fingerprint(self) -> Fingerprint:
        return Fingerprint(self._plan, self._job, self.subject, self._definition, self.provenance)

    @cached_property
    def identity(self) -> Identity:
        """What must be the same for two parts to be of one run."""
        return self._fingerprint.identity(self._out)

    @contextmanager
    def kept_in(
        self, out: Path, *, resume: bool = False, retry_errors: bool = False, spare: bool = False
    ) -> Iterator[None]:
        """Journal each outcome beside `out`, and save the card there if the block ends well.

        With `spare`, a run that scored nothing stays in the journal, and a good card in its place.
        """
        self._out = out.resolve()
        with journal_for(out) as journal:
            self._journal = journal
            if resume or retry_errors:
                self._resume(journal, out, retry_errors)
            yield
            if not (spare and would_lose(out, self.card())):
                save(self.card(), out)
                journal.path.unlink(missing_ok=True)

    def _resume(self, journal: Journal, out: Path, retry_errors: bool) -> None:
        plan, shard = self._plan, self.provenance.get("shard")
        if not (earlier := earlier_part(journal, out, self._fingerprint, shard)):
            return
        first = {encodable(case.id): n * plan.repeats for n, case in enumerate(plan.cases)}
        for name, repeat, result in earlier.entries:
            if name not in first or not 0 <= repeat < plan.repeats:
                raise BadInput(f"{out}: its journal has a case that this run lacks; run afresh")
            slot, again = first[name] + repeat, retry_errors and result.status is Status.ERROR
            self._outcomes[slot] = None if again else self._outcome(slot, result)
        self.identity.note(earlier.identity.touched)
        self.provenance |= earlier.ids
        if earlier.lacks_conditions:
            self.provenance["lacks_conditions"] = True
        self.provenance["reused"] = sum(map(bool, self._outcomes))
        self._was_finished = earlier.is_from_card and all(map(self.is_done, self._own))

    @property
    def was_finished(self) -> bool:
        """Whether resuming found a scorecard in which nothing is left to run."""
        return self._was_finished

    def start_over(self) -> None:
        """Forget what was resumed. No result may rest wholly on a subject that was not asked."""
        self._outcomes[:] = [None] * len(self._outcomes)
        for key in ("reused", "lacks_conditions"):
            self.provenance.pop(key, None)
        self.provenance["run"] = provenance(self._plan.root)["run"]
        self.identity.touched.clear()

    def steps(self, slots: Iterable[int] | None = None) -> Generator[int, None, None]:
        """Run what is missing, and yield each slot when it is done.

        Given `slots`, it takes them in that order and runs no further ahead than it must.
        """
        due = [slot for slot in (self._own if slots is None else slots) if not self.is_done(slot)]
        # Before the subject runs, since its files may be edited meanwhile.
        identity = self.identity
        if not due:
            return
        cases = list(map(self._case, due))
        executor = self._executor(self._jobs, paced=slots is not None)
        errors: list[str] | None = None if self._has_scored() else []
        with closing(executor.run(self._job_to_run(), cases)) as results:
            for number, result in results:
                self._record(due[number], result)
                yield due[number]
                if errors is not None and result.status is not Status.SKIPPED:
                    errors = None if result.status in SCORED else [*errors[-_TRIES:], result.detail]
                if errors and len(errors) >= _TRIES:
                    self._require_a_scorer(errors)
                    if time.monotonic() - self._started > _PATIENCE:
                        return
        self._require_a_scorer(errors or [])
        if torn := identity.torn:
            raise BadInput(f"{some(torn)} changed while the subject was reading it; run afresh")

    def _has_scored(self) -> bool:
        return any(outcome and outcome.status in SCORED for outcome in self._outcomes)

    def _require_a_scorer(self, errors: list[str]) -> None:
        if errors and all(detail.startswith(SCORER_BROKE) for detail in errors):
            cause = errors[0].removeprefix(SCORER_BROKE)
            raise Hopeless(f"the scorer of {self._plan.suite.name} broke on every answer{cause}")

    def _case(self, slot: int) -> Case:
        index, repeat = divmod(slot, self._plan.repeats)
        case = self._plan.cases[index]
        return evolve(case, repeat=repeat) if repeat else case

    def _job_to_run(self) -> Job:
        """What the subject touches matters only to a run that may be joined with another."""
        if self._journal:
            self._begin(self._journal)
        elif "shard" not in self.provenance:
            return self._job
        path = self._journal.path if self._journal else None
        return evolve(self._job, journal=path, named=self._fingerprint.named)

    def _begin(self, journal: Journal) -> None:
        origin = {
            key: self.provenance.get(key) for key in ("run", "beside", "shard", "lacks_conditions")
        }
        kept: list[Entry] = [
            (o.id, o.repeat, Result(o.status, o.detail, o.values, o.usage))
            for o in filter(None, self._outcomes)
        ]
        is_fresh = "reused" not in self.provenance
        journal.begin(origin | self.identity.stored(), kept, keep_earlier=is_fresh)

    def _record(self, slot: int, result: Result) -> None:
        self._outcomes[slot] = outcome = self._outcome(slot, result)
        self._card = None
        if result.touched:
            self.identity.note(result.touched)
        if (journal := self._journal) is None:
            return
        if journal.is_gone:
            # Other processes still write to the file that was removed.
            self._journal_was_lost = True
            journal.reopen()
            self._begin(journal)
        elif self._journal_was_lost or not result.is_journalled:
            journal.add((outcome.id, outcome.repeat, evolve(result, detail=outcome.detail)))

    def mirror(self, other: "Run") -> None:
        """Take the outcomes of another run of the same plan for our own, as they come."""
        self._outcomes = other._outcomes

    def is_done(self, slot: int) -> bool:
        return self._outcomes[slot] is not None

    def finish(self, progress: Progress | None = None) -> Scorecard:
        with stdout_to_stderr(), closing(self.steps()) as steps:
            for done, _ in enumerate(steps, sum(map(self.is_done, self._own)) + 1):
                if progress:
                    progress(done, len(self._own))
        return self.card()

    def so_far(self) -> Scorecard:
        """The scorecard without its metrics. What has not run is `pending`."""
        suite, pending = self._plan.suite, Result(Status.PENDING)
        outcomes = (done or self._outcome(n, pending) for n, done in enumerate(self._outcomes))
        origin = {"seconds": round(time.monotonic() - self._started, 3)} | self.identity.stored()
        definition = self._definition
        if self.provenance.get("lacks_conditions"):
            definition = evolve(definition, conditions={})
        return Scorecard(
            suite.name,
            self.subject,
            outcomes,
            definition,
            tuple(suite.rules),
            tuple(suite.guards),
            provenance=self.provenance | origin,
            change=self.change,
        )

    def card(self) -> Scorecard:
        self._card = self._card or with_metrics(self.so_far(), self._plan.suite)
        return self._card

    def _outcome(self, slot: int, result: Result) -> Outcome:
        index, repeat = divmod(slot, self._plan.repeats)
        case = self._plan.cases[index]
        return Outcome(
            encodable(case.id),
            result.status,
            repeat,
            case.group,
            self._plan.digests[index],
            result.detail and one_line(result.detail),
            {**plain(case.values), **result.values} if case.values else result.values,
            bool(case.must_pass),
            result.usage,
        )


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
