"""One gate: checked before anything runs, then run and judged."""

import os
import re
from itertools import zip_longest
from pathlib import Path

from attrs import evolve

from benchgate import (
    Answer,
    BadInput,
    Check,
    Job,
    Plan,
    Policy,
    Refused,
    Scorecard,
    Verdict,
    blamed_on,
    cli,
    judge,
    load,
    save,
    write_text,
)

from ._config import Config

_FILE_NAME = re.compile(r"[^:]*\.(json|jsonl|csv|tsv)")


class Match:
    def __init__(self, config: Config, name: str) -> None:
        self._name, self._gate, root = name, config.gates[name], config.path.parent
        self._place = f"{config.path}: gate {name}"
        self._kept = root / ".benchgate"
        gate = self._gate
        named = filter(None, (gate.cases, gate.challenger, gate.baseline))
        self.inputs = [path for spec in named for path in cli.files_in(spec, root)]
        with blamed_on(self._place):
            self._plan = Plan.of(gate.suite, gate.cases, gate.run, root)
            self._challenger = self._job(gate.challenger)
            self._baseline = None if gate.baseline is None else self._side(gate.baseline, root)
            self._forecasts = self._forecast()

    def _job(self, subject: str) -> Job:
        job = self._plan.job(subject, self._gate.timeout)
        # Opening finds a missing program or file. Python code may be slow to load, so it waits.
        if not job.is_imported:
            with job.open():
                pass
        return job

    def _side(self, baseline: str, root: Path) -> Job | Scorecard:
        is_file = os.path.exists(root / baseline) or _FILE_NAME.fullmatch(baseline)  # noqa: PTH110
        if is_file and baseline not in self._plan.suite.baselines:
            return self._stored(root / baseline)
        job = self._job(baseline)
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

    def play(self) -> Verdict:
        if hopeless := tuple(c for c in self._forecasts if c.verdict is not Answer.PASS):
            return Verdict(hopeless, notes=("Nothing was run.",), gate=self._name)
        for caution in self._forecasts:
            cli.say(f"benchgate: gate {self._name}: {caution.rule}: {caution.reason}")
        gate, base = self._gate, self._baseline
        with blamed_on(self._place):
            write_text(self._kept / ".gitignore", "*\n")
            card = self._run(self._challenger, "challenger")
            if isinstance(base, Job):
                # If its run is cut short, last time's baseline must not be taken for this one's.
                self._card_path("baseline").unlink(missing_ok=True)
                base = self._run(base, "baseline")
            verdict = judge(
                card, base, rules=gate.rules, settings=gate.judge, counts_only=gate.counts_only
            )
        return evolve(verdict, gate=self._name)

    def _run(self, job: Job, side: str) -> Scorecard:
        with cli.progress(f"{self._name}: {side}") as advance:
            card = self._plan.run(job, jobs=self._gate.jobs, progress=advance)
        save(card, self._card_path(side))
        return card

    def _card_path(self, side: str) -> Path:
        return self._kept / self._name / f"{side}.json"


def _same_subject(one: str, other: str, root: Path) -> bool:
    """`file:a.csv` and `file:./a.csv` are the same."""
    parts = zip_longest(one.split(":"), other.split(":"), fillvalue="")
    return all(a == b or cli.same_file(root / a, root / b) for a, b in parts)
