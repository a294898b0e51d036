"""One gate: checked before anything runs, then run and judged."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from benchgate import (
    RELABELLED,
    Answer,
    BadInput,
    Check,
    CostRule,
    FatalError,
    Policy,
    Refused,
    Scorecard,
    Spec,
    Verdict,
    blamed_on,
    cli,
    judge,
    write_text,
)
from benchgate_builtin.git import checkout, merge_base
from benchgate_builtin.project import Project, Version
from benchgate_builtin.runs import files_in
from benchgate_builtin.runs.budget import Budget, Overspent, require_prices
from benchgate_builtin.runs.run import Progress, Run, start_over_if_finished
from benchgate_builtin.runs.scoring.job import RunJob

from ._before import require_columns, require_comparable
from ._cases import read_cases
from ._early import until_it_fails
from ._options import Options
from ._sides import Sides

if TYPE_CHECKING:
    from benchgate_builtin.runs.cache.writer import Caching

    from ._dry_run import Forecast


def _start_together(runs: Mapping[str, Run]) -> None:
    """A baseline that never began beside this challenger must not resume an earlier gate's."""
    start_over_if_finished(runs.values())
    if baseline := runs.get("baseline"):
        challenger = runs["challenger"].provenance["run"]
        if baseline.provenance.get("beside", challenger) != challenger:
            baseline.start_over()
        baseline.provenance["beside"] = challenger


@contextmanager
def _overspent_as_refused() -> Iterator[None]:
    """Only outside the journals, which a refusal would remove."""
    try:
        yield
    except Overspent as stop:
        raise Refused(str(stop)) from None


class Match:
    def __init__(self, project: Project, name: str, cleanup: ExitStack) -> None:
        self._project, self.name, self._gate = project, name, project.config.gates[name]
        self._place = f"{project.config.path}: gate {name}"
        self._own = project.the_changes(name)
        self._main: Version | None = None
        self._notes = [*project.differences("gates")]
        self._refusal: Refused | None = None
        named = filter(None, (self._own.gate.challenger, self._gate.baseline))
        self.inputs = [path for spec in named for path in files_in(spec, self._own.root)]
        self.inputs += [self._own.root / self._own.gate.cases] if self._own.gate.cases else []
        self.inputs += [project.kept(name) / f"{side}.json" for side in ("challenger", "baseline")]
        try:
            with blamed_on(self._place):
                self._prepare(cleanup)
        except Refused as refusal:
            self._refusal = refusal

    def _prepare(self, cleanup: ExitStack) -> None:
        project, baseline = self._project, self._gate.baseline or ""
        if baseline.startswith("git:"):
            commit = merge_base(baseline.removeprefix("git:"), project.root)
            clone = cleanup.enter_context(checkout(commit, project.root))
            self._main = project.mains(self.name, clone)
            self._notes += clone.caveats()
        self._cases = read_cases(project, self._gate, self._own, self._main)
        self._notes += [*self._cases.notes, *self._spec_notes()]
        self._forecasts = self._forecast()
        self._sides = Sides(project, self.name, self._own, self._main, self._cases)
        for job in (self._sides.challenger, self._sides.baseline):
            if self._gate.max_cost and isinstance(job, RunJob):
                require_prices(job, project.prices)
        self._notes += self._sides.past.notes if self._sides.past else []
        if self._sides.share_answers:
            self._notes.append("Both sides send the very same requests, so each was asked once.")

    def _spec_notes(self) -> Iterator[str]:
        own, main = self._own.gate.challenger, self._main
        earlier, where = self._gate.challenger, self._project.ref
        if main:
            earlier, where = main.gate.challenger, self._gate.baseline
        if main and not main.is_own:
            yield f"{where} has no gate {self.name}, so it ran {earlier}."
        if own != earlier:
            yield f"The challenger is {own} in the change, and {earlier} at {where}."

    def can_waive(self, name: str) -> bool:
        return name == RELABELLED or self._refusal is not None or name in self._ids

    @cached_property
    def _ids(self) -> set[str]:
        return {case.id for case in self._cases.plan.cases}

    def _forecast(self) -> list[Check]:
        suite, gate = self._cases.plan.suite, self._gate
        # The judge chooses among everyday rules, and the last is the one that asks for least.
        defaults = (suite.everyday[-1:] if self._main else ()) or suite.rules
        standing = {"defaults": defaults, "guards": suite.guards, "by": gate.by}
        policy = Policy.of(gate.rules, gate.judge, measures=self._cases.plan.measures, **standing)
        require_columns(self._cases.plan, gate.by, policy)
        for rule in policy.rules:
            if rule.needs_baseline and gate.baseline is None:
                raise BadInput(f"{rule.spec} needs a `baseline`; give one, or use floor=90%")
        # Yesterday's time, on another machine or under another load, says nothing against today's.
        on_time = (r for r in policy.rules if isinstance(r, CostRule) and r.cost == "seconds")
        self._compares_times = any(rule.needs_baseline for rule in on_time)
        if self._compares_times and gate.cache:
            self._notes.append("A rule compares the two sides' seconds, so no answer was replayed.")
        cases = len(self._cases.mains.cases)
        return [c for rule in policy.rules if (c := rule.forecast(cases, gate.counts_only))]

    def play(self, options: Options) -> Verdict:
        try:
            with blamed_on(self._place), _overspent_as_refused():
                verdict = self._played(options)
        except Refused as refusal:
            verdict = Verdict((Check("comparable", Answer.REFUSED, str(refusal)),))
        priced = self._project.price_notes([verdict.card, verdict.base])
        return evolve(verdict, gate=self.name, notes=(*self._notes, *priced, *verdict.notes))

    def _played(self, options: Options) -> Verdict:
        if self._refusal:
            raise self._refusal
        if unpassable := tuple(c for c in self._forecasts if c.verdict is not Answer.PASS):
            return Verdict(unpassable, notes=("Nothing was run.",))
        for caution in self._forecasts:
            cli.say(f"benchgate: gate {self.name}: {caution.rule}: {caution.reason}")
        gate, kept = self._gate, self._project.kept(self.name)
        ask = partial(
            judge,
            rules=gate.rules,
            settings=gate.judge,
            counts_only=gate.counts_only,
            waivers={name: why for name, why in options.waivers.items() if self.can_waive(name)},
            by=gate.by,
            prices=self._project.prices,
        )
        runs = self._runs(options)
        stored = [base] if isinstance(base := self._sides.baseline, Scorecard) else []
        asking = {"challenger": runs["challenger"]} if self._sides.share_answers else runs
        for base in stored:
            require_comparable(runs["challenger"], base, ask)
        write_text(kept.with_name(".gitignore"), "*\n")
        if gate.cache:
            from benchgate_builtin.runs.cache.store import Store

            Store.prepare(self._cache())
        with ExitStack() as journals:
            # Both at once, so that a gate which is cut short never leaves cards of two runs.
            for side, run in runs.items():
                resumed: dict[str, Any] = {
                    "resume": options.resume,
                    "retry_errors": options.retry_errors,
                }
                journal = run.kept_in(kept / f"{side}.json", **(resumed if side in asking else {}))
                journals.enter_context(journal)
            _start_together(asking)
            if options.stop_early:

                def so_far() -> Verdict:
                    return ask(*(run.so_far() for run in runs.values()), *stored)

                with self._watched(self.name) as advance:
                    until_it_fails(self._cases.plan, asking.values(), so_far, options.seed, advance)
            else:
                for side, run in asking.items():
                    with self._watched(f"{self.name}: {side}") as advance:
                        self._finish(run, advance)
            if past := self._sides.past:
                past.require_models(runs["challenger"].identity, self._own.root)
            verdict = ask(*(run.card() for run in runs.values()), *stored)
        # A gate that main gained after the branch point is not the change's to have.
        is_newer = self._main is not None and not self._main.is_own
        if verdict and not self._own.is_own and not is_newer:
            raise Refused(
                f"the change has no gate {self.name} that can be read, and so names no "
                f"challenger. The spec of {self._project.ref} passes, but may not be what the "
                "change ships. Keep the gate under that name, or if it is newer than the change, "
                "merge it."
            )
        return verdict

    def dry_run(self, options: Options) -> "list[Forecast]":
        from ._dry_run import forecasts

        if self._refusal:
            raise self._refusal
        with blamed_on(self._place):
            runs = self._runs(options)
            sides = ["challenger"] if self._sides.share_answers else runs
            kept, prices = self._project.kept(self.name), self._project.prices
            each = (forecasts(side, runs[side], prices, kept / f"{side}.json") for side in sides)
            return list(chain.from_iterable(each))

    def _finish(self, run: Run, advance: Progress | None) -> None:
        try:
            run.finish(advance)
        except BadInput as error:
            if run.change is None or isinstance(error, FatalError):
                raise
            raise BadInput(
                f"at {self._gate.baseline}: {error}. A fresh clone has only what is committed; "
                "the gate's `setup` can build the rest."
            ) from None

    @contextmanager
    def _watched(self, title: str) -> Iterator[Progress | None]:
        """Show progress, and stop as soon as the change is seen to reach the baseline."""
        with cli.progress(title) as show:
            if (past := self._sides.past) is None:
                yield show
                return

            def advance(done: int, total: int) -> None:
                past.leaks.check()
                if show:
                    show(done, total)

            try:
                yield advance
            finally:
                # Also if it could not start, of which a leak may be the true cause.
                past.leaks.check()

    def _runs(self, options: Options) -> dict[str, Run]:
        limit = self._gate.max_cost
        budget = Budget(limit, self._project.prices) if limit else None
        run_of = partial(self._run, options=options, budget=budget)
        runs = {"challenger": run_of(self._sides.challenger, None)}
        if isinstance(job := self._sides.baseline, RunJob):
            runs["baseline"] = run = run_of(job, self._main)
            if self._main and self._main.clone:
                commit = self._main.clone.commit
                run.subject = f"{self._gate.baseline} ({commit[:10]})"
                run.provenance |= {"commit": commit, "dirty": False}
                run.change = self._cases.change
            if self._sides.share_answers:
                run.mirror(runs["challenger"])
        return runs

    def _run(
        self, job: RunJob, main: Version | None, options: Options, budget: Budget | None
    ) -> Run:
        """`main` is given for a side that runs in a clone of it."""
        jobs = self._gate.jobs if options.jobs is None else options.jobs
        # This process, or a dask worker, has one commit's modules and variables.
        has_own = job.is_imported and isinstance(job.subject, Spec) and job.subject.env
        is_bound = job.suite_imports is not None or (has_own and options.executor != "dask")
        executor = None if is_bound else options.executor
        keeps = self._gate.keep_answers
        job = evolve(job, keeps_answers=job.suite.keeps_answers if keeps is None else keeps)
        caching = self._caching(job, main, options) if self._gate.cache else None
        return Run(
            self._cases.plan, job, jobs=jobs, executor=executor, caching=caching, budget=budget
        )

    def _caching(self, job: RunJob, main: Version | None, options: Options) -> "Caching":
        from benchgate_builtin.runs.cache.writer import Caching

        caching = Caching(
            self._cache(),
            job.name,
            self._own.root,
            replays_answers=not options.fresh and not self._compares_times,
            replays_grades=not options.fresh,
        )
        if main is None or (past := self._sides.past) is None:
            return caching
        spec, setup = main.gate.challenger, main.gate.setup
        return evolve(
            caching, spec=spec, setup=setup, moved_pins=past.moved_pins, vet=past.leaks.check
        )

    def _cache(self) -> Path:
        from benchgate_builtin.runs.cache.store import path_in

        return path_in(self._project.kept(self.name).parent)
