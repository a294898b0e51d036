"""`gate --stop-early`: both sides in step, in a random order, until the gate has failed."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from benchgate import Answer, Case, Verdict, units_of
from benchgate.stats import drawn
from benchgate_builtin.runs import Run

# A look costs in proportion to the plan. All that are due cost as much as judging so many cases.
_DUE_WORK = 20_000
_FEWEST_DUE, _FIRST_DUE = 3, 16
# Between those it looks whenever that keeps judging within this share of the time.
_SPARE_SHARE = 0.1
# What is under way when the gate fails is paid for in vain.
_MOST_AHEAD = 8


class _Looks:
    """When to judge. Few looks are lost on a slow subject, and little time on a quick one."""

    def __init__(self, judge: Callable[[], Verdict], units: int, outcomes: int) -> None:
        self._judge = judge
        looks = max(_DUE_WORK // outcomes, _FEWEST_DUE)
        self._growth = max(units / _FIRST_DUE, 1) ** (1 / looks)
        self._due: float = _FIRST_DUE if looks < units else 1
        self._spare_from = time.monotonic() + 1

    def has_failed(self, done: int) -> bool:
        started = time.monotonic()
        if done < self._due and started < self._spare_from:
            return False
        if done >= self._due:
            self._due = done * self._growth
        verdict = self._judge().verdict
        self._spare_from = started + (time.monotonic() - started) / _SPARE_SHARE
        return verdict is Answer.FAIL


def until_it_fails(
    runs: Sequence[Run],
    judge: Callable[[], Verdict],
    seed: int,
    progress: Callable[[int, int], None] | None,
    take_turns: bool,
) -> None:
    plan = runs[0].plan
    ids = [case.id for case in plan.cases]
    unit_of = dict(zip(ids, units_of(plan.cases, plan.digests), strict=True))
    by_unit: defaultdict[str, list[Case]] = defaultdict(list)
    for case in runs[0].cases:
        by_unit[unit_of[case.id]].append(case)
    units = [by_unit[name] for name in drawn(by_unit, seed)]
    order = [case for unit in units for case in unit]
    looks = _Looks(judge, len(units), len(order))
    for run in runs:
        run.provenance["order"] = seed
        if not run.job.are_jobs_given:
            run.jobs = min(run.jobs, _MOST_AHEAD)
    with ExitStack() as stack:
        steps = []
        for side, run in enumerate(runs):
            cases = _in_turns(order, side, run.jobs) if take_turns else order
            steps.append(stack.enter_context(closing(run.steps([cases], is_paced=True))))
        for done, unit in enumerate(units, 1):
            for run, step in zip(runs, steps, strict=True):
                while run.results.due(unit):
                    if next(step, None) is None:
                        return
            if progress:
                progress(done, len(units))
            if done < len(units) and looks.has_failed(done):
                return


def _in_turns(order: Sequence[Case], side: int, jobs: int) -> list[Case]:
    """Of each two rounds of calls, one side asks the first before the second, and one after."""
    places = sorted(range(len(order)), key=lambda place: (place // jobs) ^ side)
    return [order[place] for place in places]
