"""Run a gate's two jobs, with one budget and one cache, and keep their scorecards."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from attrs import evolve

from benchgate import BadInput, FatalError, Scorecard, Spec, Verdict, cli, write_text
from benchgate_builtin.runs.budget import Budget
from benchgate_builtin.runs.cache.store import Store, path_in
from benchgate_builtin.runs.cache.writer import Caching
from benchgate_builtin.runs.run import Progress, Run, start_over_if_finished
from benchgate_builtin.runs.scoring.job import RunJob

from ._configured import Options
from ._jobs import GateJobs
from ._stop_early import until_it_fails
from .baseline import GitBaseline


class PairedRuns:
    """The challenger's run, and the baseline's unless that is a stored scorecard."""

    def __init__(self, jobs: GateJobs, options: Options, *, replays_answers: bool) -> None:
        self._jobs = jobs
        self._gate = gate = jobs.gate
        self._options = options
        self._replays_answers = replays_answers and not options.fresh
        self._folder = jobs.project.kept(jobs.name).parent
        self._budget = Budget(gate.max_cost, jobs.project.prices) if gate.max_cost else None
        self.challenger = self._run_of(jobs.challenger)
        self._runs = {"challenger": self.challenger}
        if isinstance(jobs.baseline, RunJob):
            self._runs["baseline"] = self._baseline_run(jobs.baseline)
        # By side, the runs that call their subject. Any other mirrors the challenger's answers.
        self.asking = {"challenger": self.challenger} if jobs.share_answers else self._runs

    def _baseline_run(self, job: RunJob) -> Run:
        baseline = self._jobs.git_baseline
        run = self._run_of(job, baseline)
        if baseline:
            run.subject = f"{self._gate.baseline} ({baseline.commit[:10]})"
            run.provenance |= {"commit": baseline.commit, "dirty": False}
            run.change = self._jobs.cases.change
        if self._jobs.share_answers:
            run.mirror(self.challenger)
        return run

    def _run_of(self, job: RunJob, baseline: GitBaseline | None = None) -> Run:
        """A run of this job. `baseline` is given for the side that runs in a clone."""
        gate, options = self._gate, self._options
        keeps = job.suite.keeps_answers if gate.keep_answers is None else gate.keep_answers
        job = evolve(job, keeps_answers=keeps)
        return Run(
            self._jobs.cases.plan,
            job,
            jobs=gate.jobs if options.jobs is None else options.jobs,
            executor=_executor_for(job, options.executor),
            caching=self._caching(job, baseline) if gate.cache else None,
            budget=self._budget,
        )

    def _caching(self, job: RunJob, baseline: GitBaseline | None) -> Caching:
        caching = Caching(
            path_in(self._folder),
            job.name,
            self._jobs.head.root,
            replays_answers=self._replays_answers,
            replays_grades=not self._options.fresh,
        )
        if baseline is None:
            return caching
        return evolve(
            caching,
            spec=baseline.gate.challenger,
            setup=baseline.gate.setup,
            moved_pins=baseline.moved_pins,
            vet=baseline.leaks.check,
        )

    def judged_by(self, judge: Callable[..., Verdict]) -> Verdict:
        """Run both sides, and give `judge` their scorecards. A refusal leaves no card behind."""
        jobs, runs = self._jobs, self._runs.values()
        stored = [jobs.baseline] if isinstance(jobs.baseline, Scorecard) else []
        write_text(self._folder / ".gitignore", "*\n")
        if self._gate.cache:
            Store.prepare(path_in(self._folder))
        with ExitStack() as journals:
            self._open_journals(journals)
            self._start_together()
            if self._options.stop_early:
                self._run_in_step(lambda: judge(*(run.so_far() for run in runs), *stored))
            else:
                for side, run in self.asking.items():
                    self._finish(side, run)
            if jobs.git_baseline:
                jobs.git_baseline.require_ignored_files(self.challenger.identity, jobs.head.root)
            return judge(*(run.card() for run in runs), *stored)

    def _open_journals(self, journals: ExitStack) -> None:
        """Open both at once, so that a gate which is cut short never leaves cards of two runs."""
        options = self._options
        for side, run in self._runs.items():
            card = self._jobs.project.card_path(self._jobs.name, side)
            if side in self.asking:
                kept = run.kept_in(card, resume=options.resume, retry_errors=options.retry_errors)
            else:
                kept = run.kept_in(card)
            journals.enter_context(kept)

    def _start_together(self) -> None:
        """A baseline that never began beside this challenger must not resume an earlier gate's."""
        start_over_if_finished(self.asking.values())
        if baseline := self.asking.get("baseline"):
            challenger = self.challenger.provenance["run"]
            if baseline.provenance.get("beside", challenger) != challenger:
                baseline.start_over()
            baseline.provenance["beside"] = challenger

    def _run_in_step(self, verdict_so_far: Callable[[], Verdict]) -> None:
        plan, seed = self._jobs.cases.plan, self._options.seed
        with self._watched(self._jobs.name) as advance:
            until_it_fails(plan, self.asking.values(), verdict_so_far, seed, advance)

    def _finish(self, side: str, run: Run) -> None:
        with self._watched(f"{self._jobs.name}: {side}") as advance:
            try:
                run.finish(advance)
            except BadInput as error:
                if run.change is None or isinstance(error, FatalError):
                    raise
                raise BadInput(
                    f"at {self._gate.baseline}: {error}. A fresh clone has only what is "
                    "committed; the gate's `setup` can build the rest."
                ) from None

    @contextmanager
    def _watched(self, title: str) -> Iterator[Progress | None]:
        """Show progress, and stop as soon as the change is seen to reach the baseline."""
        baseline = self._jobs.git_baseline
        with cli.progress(title) as show:
            if baseline is None:
                yield show
                return

            def advance(done: int, total: int) -> None:
                baseline.leaks.check()
                if show:
                    show(done, total)

            try:
                yield advance
            finally:
                # Also if it could not start, of which a leak may be the true cause.
                baseline.leaks.check()


def _executor_for(job: RunJob, asked: str | None) -> str | None:
    """The executor that was asked for, or None if this job needs a process of its own."""
    # This process, or a dask worker, has one commit's modules and variables.
    if job.suite_imports is not None:
        return None
    has_own_variables = job.is_imported and isinstance(job.subject, Spec) and job.subject.env
    if has_own_variables and asked != "dask":
        return None
    return asked
