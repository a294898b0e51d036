"""The default rule against an earlier commit: nothing may get worse."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ._change import RELABELLED, Change
from ._outcome import Status
from ._policy import is_guard, rule_of
from ._scorecard import Scorecard
from ._verdict import Answer, Verdict
from .text import count, points, some


def everyday_rule(choices: Sequence[str], cases: int, counts_only: bool) -> str:
    """The first that an unchanged subject could pass on so many independent cases, or the last."""
    for spec in choices:
        if rule_of(spec).forecast(cases, counts_only) is None:
            return spec
    return choices[-1]


def everyday_rules(base: Scorecard, waived: set[str], counts_only: bool) -> list[str]:
    """What takes the place of the card's default rules. Any guard among those stays."""
    if base.change is None or not base.change.everyday:
        return []
    left_out = base.change.new | waived
    mains = evolve(base, outcomes=(o for o in base.outcomes if o.id not in left_out))
    rule = everyday_rule(base.change.everyday, int(mains.effective_cases), counts_only)
    return [rule, *filter(is_guard, base.rules)]


def default_notes(rule: str, change: Change, verdict: Verdict) -> Iterator[str]:
    note = f"{rule} is the suite's everyday rule, since the gate names none"
    if rule != change.everyday[0]:
        note += f", and there are too few cases for {change.everyday[0]}"
    yield f"{note}."
    found = verdict.comparison
    is_short = any(c.rule == rule and c.verdict is not Answer.PASS for c in verdict.checks)
    if found and found.lost and is_short:
        yield (
            "If the subject is noisy, chance alone can do this. Then give the gate `repeats = 5` "
            'and `rules = ["no-clear-drop"]`, which stops only a clear drop: as these runs '
            f"stand, it could not rule out one of {points(max(-found.interval[0], 0))}."
        )


def change_notes(change: Change, has_waiver: bool, verdict: Verdict) -> Iterator[str]:
    if change.new:
        yield (
            f"The rules must hold on main's cases by themselves. The {count(len(change.new))} "
            "that main lacks can count as lost, and never as gained."
        )
    if verdict or verdict.card is None:
        return
    missed = {o.id for o in verdict.card.outcomes if o.status is not Status.PASSED}
    relabelled = [name for name, old in change.relabelled.items() if old in missed]
    found = f"{count(len(relabelled), 'relabelled case')} ({some(relabelled)})"
    if relabelled and has_waiver:
        yield f"The waiver leaves {found}, which the change gets wrong under either label."
    elif relabelled:
        yield (
            f"Main's label still counts for {found}. If the new labels are right, a reviewer can "
            f"accept them all with --waive '{RELABELLED}=REASON'."
        )
    if others := sorted(missed & {*change.reworded.values(), *change.removed}):
        yield (
            f"The change rewords or removes {count(len(others))} that it does not pass "
            f"({some(others)}). Each counts until it has a --waive 'ID=REASON' of its own."
        )
