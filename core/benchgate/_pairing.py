"""Pair two pass/fail scorecards case by case, or refuse to."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from operator import attrgetter, ne

from attrs import frozen

from ._errors import Refused
from ._scorecard import Definition, Outcome, Scorecard, Status, digest
from .stats import tango
from .text import count, quoted, some


@frozen
class Comparison:
    """The evidence in a comparable pair. `gained` and `lost` are the challenger's outcomes."""

    cases: int
    passed: int
    gained: tuple[Outcome, ...]
    lost: tuple[Outcome, ...]
    # Cases, gains and losses in independent units: fewer, where cases repeat or form groups.
    evidence: tuple[float, float, float]

    @property
    def base_passed(self) -> int:
        return self.passed - len(self.gained) + len(self.lost)

    @property
    def difference(self) -> Fraction:
        return Fraction(len(self.gained) - len(self.lost), self.cases)

    @property
    def interval(self) -> tuple[float, float]:
        return tango(*self.evidence)


def pair(card: Scorecard, base: Scorecard, *, base_errors_pass: bool = True) -> Comparison:
    """Compare two cards, or raise `Refused`. Nothing is dropped or guessed to make them fit."""
    require_same_suite(card, base)
    require_finished(card, "challenger")
    require_finished(base, "baseline")
    _require_same_definition(card, base)
    _require_same_cases(card, base)
    base_passes = {Status.PASSED, Status.ERROR} if base_errors_pass else {Status.PASSED}
    gained: list[Outcome] = []
    lost: list[Outcome] = []
    for ours, theirs in zip(card.outcomes, base.outcomes, strict=True):
        if (passed := ours.status is Status.PASSED) != (theirs.status in base_passes):
            (gained if passed else lost).append(ours)
    evidence = _independent(card, gained, lost)
    return Comparison(card.counted, card.passed, tuple(gained), tuple(lost), evidence)


def leads(card: Scorecard, base: Scorecard, margin: Fraction) -> bool | None:
    """Whether `card` is ahead by `margin`; None if incomparable, or if base's errors decide it."""
    try:
        comparison = pair(card, base)
    except Refused:
        return None
    needed = max(margin * comparison.cases, Fraction(1))
    if card.passed - comparison.base_passed >= needed:
        return True
    return None if card.passed - base.passed >= needed else False


def require_same_suite(card: Scorecard, base: Scorecard) -> None:
    if card.suite != base.suite:
        raise Refused(
            f"the challenger ran {quoted(card.suite)} and the baseline {quoted(base.suite)}. "
            "Run both on one suite."
        )


def require_two_runs(card: Scorecard, base: Scorecard) -> None:
    if card.is_same_run(base):
        raise Refused(
            "both scorecards are of one and the same run. Give the baseline's own scorecard."
        )


def require_finished(card: Scorecard, side: str) -> None:
    if card.pending:
        raise Refused(
            f"the {side} never ran {card.pending:,} of its {count(card.cases)} "
            f"({some(card.names(Status.PENDING))}). Finish that run."
        )
    if not card.counted:
        state = f"skipped all of its {count(card.cases)}" if card.cases else "has no cases"
        raise Refused(f"the {side} {state}. Run it on cases that it can score.")


def _require_same_definition(card: Scorecard, base: Scorecard) -> None:
    recorded = card.definition.conditions.keys() & base.definition.conditions.keys()
    ours, theirs = (_terms(side.definition, recorded) for side in (card, base))
    if digest(ours) == digest(theirs):
        return
    changes = [
        f"{key} is {quoted(ours.get(key))} against {quoted(theirs.get(key))}"
        for key in sorted(ours.keys() | theirs.keys())
        if repr(ours.get(key)) != repr(theirs.get(key))
    ]
    raise Refused(
        f"the runs were scored differently: {some(changes)}. Run both with the same settings."
    )


def _terms(definition: Definition, conditions: Iterable[str]) -> dict[str, object]:
    shared = {name: definition.conditions[name] for name in conditions}
    return {**definition.settings, **shared, "the suite's version": definition.version}


def _require_same_cases(card: Scorecard, base: Scorecard) -> None:
    key = attrgetter("id", "repeat")
    if card.cases != base.cases or any(map(ne, map(key, card.outcomes), map(key, base.outcomes))):
        advice = "Run both on the same cases, to the end."
        if base.change and base.change.removed:
            advice += " One that was removed or renamed on purpose needs a --waive 'ID=REASON'."
        raise Refused(
            f"the challenger has {count(card.cases)} and the baseline {base.cases:,}"
            f"{_only_in(base, card, 'baseline')}{_only_in(card, base, 'challenger')}. {advice}"
        )
    other_content, skipped_once = [], []
    for ours, theirs in zip(card.outcomes, base.outcomes, strict=True):
        if ours.digest != theirs.digest or ours.group != theirs.group:
            other_content.append(ours.name + _parts_that_differ(ours, theirs))
        if (ours.status is Status.SKIPPED) != (theirs.status is Status.SKIPPED):
            skipped_once.append(ours.name)
    if other_content:
        raise Refused(
            f"the ids agree, but the content or group of {count(len(other_content))} does not "
            f"({some(other_content)}). Run both on the same cases."
        )
    if skipped_once:
        raise Refused(
            f"only one side skipped {count(len(skipped_once))} ({some(skipped_once)}). "
            "Run both where the same cases can run."
        )


def _parts_that_differ(ours: Outcome, theirs: Outcome) -> str:
    """A reader may keep a digest of each part of a case's content, as the value `content`."""
    one, other = ours.values.get("content"), theirs.values.get("content")
    if not (isinstance(one, Mapping) and isinstance(other, Mapping)):
        return " in its group" if ours.digest == theirs.digest else ""
    parts = sorted(part for part in {*one, *other} if one.get(part) != other.get(part))
    return f" in {' and '.join(parts[:3])}" if parts else ""


def _only_in(card: Scorecard, other: Scorecard, side: str) -> str:
    others = {(outcome.id, outcome.repeat) for outcome in other.outcomes}
    names = [o.name for o in card.outcomes if (o.id, o.repeat) not in others]
    return f"; only the {side} has {some(names)}" if names else ""


def _independent(
    card: Scorecard, gained: list[Outcome], lost: list[Outcome]
) -> tuple[float, float, float]:
    """Net each unit, and divide by the typical size of one, so that copies add nothing."""
    if card.units is None:
        return card.counted, len(gained), len(lost)
    unit_of = dict(zip(map(id, card.outcomes), card.units, strict=True))
    nets = Counter(unit_of[id(outcome)] for outcome in gained)
    nets.subtract(unit_of[id(outcome)] for outcome in lost)
    up, down = (+nets).total(), (-nets).total()
    step = max(
        card.counted / card.independent_cases,
        sum(net * net for net in nets.values()) / max(up + down, 1),
    )
    return card.counted / step, up / step, down / step
