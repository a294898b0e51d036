"""`gate --stop-early`: both sides in step, in a random order, until the gate has failed."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing

from benchgate import Answer, Case, Verdict, cli, units_of
from benchgate.stats import drawn
from benchgate_builtin.runs import Plan, Run

# A look costs in proportion to the plan. All that are due cost as much as judging so many cases.
_DUE_WORK = 20_000
_FEWEST_DUE, _FIRST_DUE = 3, 16
# Between those it looks whenever that keeps judging within this share of the time.
_SPARE_SHARE = 0.1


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
    plan: Plan,
    runs: Collection[Run],
    judge: Callable[[], Verdict],
    seed: int,
    progress: Callable[[int, int], None] | None,
) -> None:
    ids = [case.id for case in plan.cases]
    unit_of = dict(zip(ids, units_of(plan.cases, plan.digests), strict=True))
    by_unit: defaultdict[str, list[Case]] = defaultdict(list)
    for case in next(iter(runs)).cases:
        by_unit[unit_of[case.id]].append(case)
    units = [by_unit[name] for name in drawn(by_unit, seed)]
    order = [case for unit in units for case in unit]
    looks = _Looks(judge, len(units), len(order))
    for run in runs:
        run.provenance["order"] = seed
    with cli.stdout_to_stderr(), ExitStack() as stack:
        steps = [stack.enter_context(closing(run.steps(order))) for run in runs]
        for done, unit in enumerate(units, 1):
            for run, step in zip(runs, steps, strict=True):
                while run.results.due(unit):
                    if next(step, None) is None:
                        return
            if progress:
                progress(done, len(units))
            if done < len(units) and looks.has_failed(done):
                return
