"""The sequential test behind `gate --stop-early`."""

from collections import defaultdict
from fractions import Fraction
from itertools import takewhile

from benchgate import Check, Outcome, Rule, Status, Trial, units_of
from benchgate.stats import drawn
from benchgate.text import count, points

from .sequential import ever_above_zero


def clearly_short_of(lead: Fraction, rule: Rule, trial: Trial) -> Check | None:
    """A failure, if the cases so far show at the 1% level that the true lead is under `lead`.

    Only for a run that took its cases in a random order, and only over the unbroken start of it.
    """
    seed = trial.card.origin.order
    if seed is None or trial.counts_only or lead <= -1:
        return None
    units: defaultdict[str, list[tuple[Outcome, Outcome]]] = defaultdict(list)
    outcomes = trial.card.outcomes
    names = units_of(outcomes, [outcome.digest for outcome in outcomes])
    for name, ours, theirs in zip(names, outcomes, trial.baseline.outcomes, strict=True):
        units[name].append((ours, theirs))

    def is_finished(name: str) -> bool:
        return all(side.status is not Status.PENDING for pair in units[name] for side in pair)

    def shortfall(name: str) -> float:
        # A baseline's error counts as its failure here: nothing uncertain may stop the run.
        return sum(
            float(lead) - (ours.status is Status.PASSED) + (theirs.status is Status.PASSED)
            for ours, theirs in units[name]
            if ours.status is not Status.SKIPPED
        )

    finished = list(takewhile(is_finished, drawn(units, seed)))
    lowest = min(float(lead) - 1, -0.01) * max(map(len, units.values()))
    if not ever_above_zero(map(shortfall, finished), lowest):
        return None
    ran = count(sum(len(units[name]) for name in finished))
    return rule.fails(
        f"stopped after {ran} of {trial.card.cases:,}, which show at the 1% level that its lead is "
        f"under {points(lead)}. Improve the challenger."
    )
