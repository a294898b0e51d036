"""One gate: checked before anything runs, then run and judged."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path

from attrs import evolve, frozen

from benchgate import (
    Answer,
    BadInput,
    Check,
    Job,
    Plan,
    Policy,
    Refused,
    Run,
    Scorecard,
    Verdict,
    blamed_on,
    cli,
    judge,
    load,
    write_text,
)
from benchgate.text import count
from benchgate_git import Checkout, checkout, merge_base

from ._early import until_it_fails
from ._past import as_it_was, united
from ._policy import Terms

_FILE_NAME = re.compile(r"[^:]*\.(json|jsonl|csv|tsv)")


@frozen
class Options:
    """What the command line adds to every gate."""

    waivers: Mapping[str, str]
    jobs: int | None
    executor: str | None
    resume: bool
    retry_errors: bool
    stop_early: bool
    seed: int


class Match:
    def __init__(self, terms: Terms, name: str, cleanup: ExitStack) -> None:
        self._terms, self._name, self._gate = terms, name, terms.config.gates[name]
        self._place, gate = f"{terms.config.path}: gate {name}", self._gate
        self._kept, self._notes = terms.root / ".benchgate", [*terms.differences("gates")]
        named = filter(None, (gate.challenger, gate.baseline))
        self.inputs = [path for spec in named for path in cli.files_in(spec, terms.root)]
        self.inputs += [terms.root / gate.cases] if gate.cases else []
        with blamed_on(self._place):
            self._past: Checkout | None = None
            if gate.baseline and gate.baseline.startswith("git:"):
                commit = merge_base(gate.baseline.removeprefix("git:"), terms.root)
                self._past = cleanup.enter_context(checkout(commit, terms.root))
                self._notes += self._past.caveats()
            self._plan = self._planned()
            self._challenger = _opened(self._plan.job(gate.challenger, gate.timeout))
            self._baseline = None if gate.baseline is None else self._side(gate.baseline)
            self._forecasts = self._forecast()

    @cached_property
    def ids(self) -> set[str]:
        return {case.id for case in self._plan.cases}

    def _planned(self) -> Plan:
        """The policy's cases. Against another commit, also that one's and the working tree's."""
        gate, terms = self._gate, self._terms
        read = partial(
            Plan.of,
            gate.suite,
            settings=gate.run,
            root=terms.config.path.parent,
            repeats=gate.repeats,
        )
        plan = evolve(read(gate.cases), root=terms.root.absolute())
        if gate.cases is None:
            return plan
        own = (terms.root / gate.cases).absolute()
        if terms.pinned and _digests(read, own) != plan.digests:
            self._notes.append(f"The working tree's {gate.cases} differs from that of {terms.ref}.")
        if self._past is None:
            return plan
        before = len(plan.cases)
        if terms.pinned and own.exists():
            plan = united(plan, read(own), "new")
        if old := self._old_cases(self._past, gate.cases):
            plan = united(plan, old, "old")
        if more := len(plan.cases) - before:
            self._notes.append(f"Both sides also ran {count(more)} that only the other commit has.")
        return plan

    def _old_cases(self, past: Checkout, cases: str) -> Plan | None:
        """Where that commit's own gate has them, since the file may have been renamed."""
        gate, root = self._gate, past.there(self._terms.root)
        config = self._terms.config_at(past)
        if config and (then := config.gates.get(self._name)) and then.suite == gate.suite:
            gate, root, cases = then, config.path.parent, then.cases or cases
        if (source := past.there(root / cases)).exists():
            return Plan.of(gate.suite, source, gate.run, root)
        self._notes.append(f"{self._gate.baseline} has no {cases}, so only the change's cases ran.")
        return None

    def _side(self, baseline: str) -> Job | Scorecard:
        root = self._terms.root
        if self._past:
            return _opened(as_it_was(self._challenger, self._past))
        is_file = os.path.exists(root / baseline) or _FILE_NAME.fullmatch(baseline)  # noqa: PTH110
        if is_file and baseline not in self._plan.suite.baselines:
            # A committed scorecard is part of the policy; one that CI downloads cannot be.
            pinned = self._terms.config.path.parent / baseline
            return self._stored(pinned if pinned.exists() else root / baseline)
        job = _opened(self._plan.job(baseline, self._gate.timeout))
        if _same_subject(baseline, self._gate.challenger, root):
            raise BadInput(f"{baseline} is given as both sides; name what it would replace")
        return job

    def _stored(self, path: Path) -> Scorecard:
        if cli.same_file(path, self._card_path("challenger")):
            raise BadInput(f"{path} is overwritten by each run; copy the baseline elsewhere")
        return load(path)

    def _forecast(self) -> list[Check]:
        suite, gate = self._plan.suite, self._gate
        try:
            policy = Policy.of(gate.rules, gate.judge, defaults=suite.rules, guards=suite.guards)
        except Refused as refusal:
            return [Check("comparable", Answer.REFUSED, str(refusal))]
        for rule in policy.rules:
            if rule.needs_baseline and self._baseline is None:
                raise BadInput(f"{rule.spec} needs a `baseline`; give one, or use floor=90%")
        cases = len(self._plan.cases)
        return [c for rule in policy.rules if (c := rule.forecast(cases, gate.counts_only))]

    def play(self, options: Options) -> Verdict:
        if hopeless := tuple(c for c in self._forecasts if c.verdict is not Answer.PASS):
            return Verdict(hopeless, notes=("Nothing was run.",), gate=self._name)
        for caution in self._forecasts:
            cli.say(f"benchgate: gate {self._name}: {caution.rule}: {caution.reason}")
        gate, base = self._gate, self._baseline
        waivers = {name: why for name, why in options.waivers.items() if name in self.ids}
        ask = partial(
            judge,
            rules=gate.rules,
            settings=gate.judge,
            counts_only=gate.counts_only,
            waivers=waivers,
        )
        jobs = {"challenger": self._challenger} | (
            {"baseline": base} if isinstance(base, Job) else {}
        )
        stored = [base] if isinstance(base, Scorecard) else []
        with blamed_on(self._place), ExitStack() as journals:
            write_text(self._kept / ".gitignore", "*\n")
            runs = [self._run(job, side, options) for side, job in jobs.items()]
            # Both at once, so that a gate which is cut short never leaves cards of two runs.
            for side, run in zip(jobs, runs, strict=True):
                resumed = {"resume": options.resume, "retry_errors": options.retry_errors}
                journals.enter_context(run.kept_in(self._card_path(side), **resumed))
            if options.stop_early:
                with cli.progress(self._name) as advance:
                    until_it_fails(
                        self._plan, runs, lambda *cards: ask(*cards, *stored), options.seed, advance
                    )
            for side, run in zip(jobs, [] if options.stop_early else runs, strict=False):
                with cli.progress(f"{self._name}: {side}") as advance:
                    run.finish(advance)
            verdict = ask(*(run.card() for run in runs), *stored)
        return evolve(verdict, gate=self._name, notes=(*self._notes, *verdict.notes))

    def _run(self, job: Job, side: str, options: Options) -> Run:
        jobs = self._gate.jobs if options.jobs is None else options.jobs
        run = Run(self._plan, job, jobs=jobs, executor=options.executor)
        if self._past and side == "baseline":
            run.subject = f"{self._gate.baseline} ({self._past.commit[:10]})"
            run.provenance |= {"commit": self._past.commit, "dirty": False}
        return run

    def _card_path(self, side: str) -> Path:
        return self._kept / self._name / f"{side}.json"


def _digests(read: Callable[[Path], Plan], source: Path) -> Sequence[str]:
    try:
        return read(source).digests
    except BadInput:
        return ()


def _opened(job: Job) -> Job:
    """Opening finds a missing program or file. Python code may be slow to load, so it waits."""
    if not job.is_imported:
        with job.open():
            pass
    return job


def _same_subject(one: str, other: str, root: Path) -> bool:
    """`file:a.csv` and `file:./a.csv` are the same."""
    parts = zip_longest(one.split(":"), other.split(":"), fillvalue="")
    return all(a == b or cli.same_file(root / a, root / b) for a, b in parts)
