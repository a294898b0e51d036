"""Pair two pass/fail scorecards case by case, or refuse to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from operator import attrgetter, ne
from typing import TYPE_CHECKING, NamedTuple

from attrs import frozen

from ._digest import digest
from ._errors import Refused
from ._outcome import Outcome, Status
from .stats import tango
from .text import count, quoted, some

if TYPE_CHECKING:
    from ._scorecard import Definition, Scorecard


class Evidence(NamedTuple):
    """A comparison's counts in independent cases: fewer, where cases repeat or form groups."""

    cases: float
    gained: float
    lost: float


@frozen
class Comparison:
    """The evidence in a comparable pair. `gained` and `lost` are the challenger's outcomes."""

    cases: int
    passed: int
    gained: tuple[Outcome, ...]
    lost: tuple[Outcome, ...]
    evidence: Evidence

    @property
    def base_passed(self) -> int:
        return self.passed - len(self.gained) + len(self.lost)

    @property
    def difference(self) -> Fraction:
        """The challenger's lead, as a share of the cases."""
        return Fraction(len(self.gained) - len(self.lost), self.cases)

    @property
    def interval(self) -> tuple[float, float]:
        """Tango's 95% interval of the difference."""
        return tango(*self.evidence)


def pair(card: Scorecard, base: Scorecard, *, base_errors_pass: bool = True) -> Comparison:
    """Compare two cards, or raise `Refused`. Nothing is dropped or guessed to make them fit.

    The baseline's errors are read as its passes, so that they never help the challenger.
    """
    require_same_suite(card, base)
    require_finished(card, "challenger")
    require_finished(base, "baseline")
    _require_same_definition(card, base)
    _require_same_cases(card, base)
    base_passes = {Status.PASSED, Status.ERROR} if base_errors_pass else {Status.PASSED}
    gained: list[Outcome] = []
    lost: list[Outcome] = []
    for ours, theirs in zip(card.outcomes, base.outcomes, strict=True):
        we_pass, they_pass = ours.status is Status.PASSED, theirs.status in base_passes
        if we_pass and not they_pass:
            gained.append(ours)
        elif they_pass and not we_pass:
            lost.append(ours)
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
    """Raise `Refused` unless every case has a status, and some case counts."""
    if card.only_scored:
        raise Refused(
            f"the {side} has no pass or fail for {count(card.only_scored)}, only scores. "
            "Give it a scorer that decides each case."
        )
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
    ranges = {f"the range of {name}": ends for name, ends in definition.ranges.items()}
    return {**definition.settings, **shared, **ranges, "the suite's version": definition.version}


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


def _independent(card: Scorecard, gained: list[Outcome], lost: list[Outcome]) -> Evidence:
    """Scale the counts down to independent cases, so that copies add nothing.

    Each unit has a net d, its gains less its losses. All counts are divided by the larger of the
    design effect and Σd² / Σ|d|, which keeps the variance Σd² of a sum of clustered differences.
    """
    if card.units is None:
        return Evidence(card.counted, len(gained), len(lost))
    unit_of = dict(zip(map(id, card.outcomes), card.units, strict=True))
    nets = Counter(unit_of[id(outcome)] for outcome in gained)
    nets.subtract(unit_of[id(outcome)] for outcome in lost)
    up, down = (+nets).total(), (-nets).total()
    by_size = card.counted / card.effective_cases
    by_net = sum(net * net for net in nets.values()) / max(up + down, 1)
    scale = max(by_size, by_net)
    return Evidence(card.counted / scale, up / scale, down / scale)
