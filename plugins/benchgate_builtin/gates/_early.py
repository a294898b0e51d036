"""`gate --stop-early`: both sides in step, in a random order, until the gate has failed."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing

from benchgate import Answer, Plan, Run, Verdict, cli, units_of
from benchgate.stats import drawn

# Judging costs in proportion to the plan, so a large one is judged this many times at most.
_LOOKS = 500


def until_it_fails(
    plan: Plan,
    runs: Collection[Run],
    judge: Callable[[], Verdict],
    seed: int,
    progress: Callable[[int, int], None] | None,
) -> None:
    slots: defaultdict[str, list[int]] = defaultdict(list)
    for number, name in enumerate(units_of(plan.cases, plan.digests)):
        slots[name] += range(number * plan.repeats, (number + 1) * plan.repeats)
    units = [slots[name] for name in drawn(slots, seed)]
    order = [slot for unit in units for slot in unit]
    every = max(1, len(units) // _LOOKS)
    for run in runs:
        run.provenance["order"] = seed
    with cli.stdout_to_stderr(), ExitStack() as stack:
        steps = [stack.enter_context(closing(run.steps(order))) for run in runs]
        for done, unit in enumerate(units, 1):
            for run, step in zip(runs, steps, strict=True):
                while not all(map(run.is_done, unit)):
                    if next(step, None) is None:
                        return
            if progress:
                progress(done, len(units))
            if not done % every and judge().verdict is Answer.FAIL:
                return
