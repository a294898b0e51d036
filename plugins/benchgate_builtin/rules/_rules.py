"""The rules that can give a pass."""

from fractions import Fraction

from benchgate import Check, Comparison, Rule, Trial, units
from benchgate.stats import tango
from benchgate.text import count, percent, points, some

from ._early import clearly_short_of
from ._evidence import cases_needed, what_would_settle

_ZERO = Fraction(0)
_MEND = "Look at the lost cases."


def _standing(comparison: Comparison) -> str:
    lead = comparison.difference
    if lead > 0:
        return f"leads by {points(lead)}"
    if lead < 0:
        return f"trails by {points(-lead)}"
    return "ties"


def _too_few(rule: Rule, cases: int, bound: Fraction) -> Check | None:
    needed = cases_needed(1, 0, bound) or 0
    if cases >= needed:
        return None
    return rule.doubts(
        f"could never pass on {count(cases)}: it needs {needed} even if every one is gained. "
        "Add cases."
    )


class Beats(Rule):
    """`beats`, `beats=10pt`: a lead that reaches the margin and is not chance."""

    name = "beats"
    needs_baseline = True
    monotone = True

    def parse(self, value: str | None) -> None:
        self.margin = _ZERO if value is None else units.margin(value)

    def check(self, trial: Trial) -> Check:
        found = trial.pair()
        standing = _standing(found)
        if found.difference <= 0:
            advice = "Improve the challenger, or use no-worse for an everyday change."
            return self.fails(f"{standing}, and needs a lead. {advice}", margin=self.margin)
        if found.difference < self.margin:
            reason = f"{standing}, and needs {points(self.margin)}. Improve the challenger."
            return self.fails(reason, margin=self.margin)
        if trial.counts_only:
            return self.passes(standing, margin=self.margin)
        if found.interval[0] > 0:
            return self.passes(f"{standing}, and the interval is above 0", margin=self.margin)
        reason = f"{standing}, which could be chance. {what_would_settle(found, _ZERO)}"
        return self.doubts(reason, margin=self.margin)

    def fails_already(self, trial: Trial) -> Check | None:
        return clearly_short_of(self.margin, self, trial)

    def forecast(self, cases: int, counts_only: bool) -> Check | None:
        return None if counts_only else _too_few(self, cases, _ZERO)


class _Everyday(Rule):
    everyday = True
    needs_baseline = True
    monotone = True

    def holds(self, found: Comparison, reason: str, margin: Fraction | None = None) -> Check:
        """A pass, unless nothing works at all: two broken runs are no worse than each other."""
        if found.passed:
            return self.passes(reason, margin=margin)
        return self.doubts(
            "the challenger passed no case, so not being worse proves nothing. "
            "Check the subjects and the cases.",
            margin=margin,
        )


class NoWorse(_Everyday):
    """`no-worse=2pt`: a drop beyond the margin is ruled out. For hundreds of cases."""

    name = "no-worse"

    def parse(self, value: str | None) -> None:
        self.allowed = units.margin(value)

    def check(self, trial: Trial) -> Check:
        found, bound = trial.pair(), -self.allowed
        standing, drop = _standing(found), f"a drop of {points(self.allowed)}"
        if found.difference < bound:
            return self.fails(f"{standing}, which is more than {drop}. {_MEND}", margin=bound)
        if trial.counts_only:
            return self.holds(found, standing, bound)
        if found.interval[0] > bound:
            return self.holds(found, f"{standing}, and {drop} is ruled out", bound)
        reason = f"{standing}, but {drop} is not ruled out. {what_would_settle(found, bound)}"
        return self.doubts(reason, margin=bound)

    def fails_already(self, trial: Trial) -> Check | None:
        return clearly_short_of(-self.allowed, self, trial)

    def forecast(self, cases: int, counts_only: bool) -> Check | None:
        needed = cases_needed(0, 0, -self.allowed)
        if counts_only or (needed and cases >= needed):
            return None
        tie = f"needs {count(needed)}" if needed else "never passes"
        return _too_few(self, cases, -self.allowed) or self.passes(
            f"on {count(cases)} only a gain can pass; an unchanged result {tie}. "
            "Add cases, or use no-regressions or no-clear-drop."
        )


class NoRegressions(_Everyday):
    """Every case that the baseline passed still passes. For a deterministic subject."""

    name = "no-regressions"

    def check(self, trial: Trial) -> Check:
        found = trial.pair()
        if not found.lost:
            return self.holds(found, f"keeps all {found.base_passed:,} of the baseline's passes")
        names = some([outcome.name for outcome in found.lost])
        return self.fails(f"loses {count(len(found.lost))} ({names}). {_MEND}")


class NoClearDrop(_Everyday):
    """The interval reaches 0. For a small, noisy suite."""

    name = "no-clear-drop"

    def check(self, trial: Trial) -> Check:
        found = trial.pair()
        standing, (low, high) = _standing(found), found.interval
        if trial.counts_only:
            dropped = found.difference < 0
            return self.fails(f"{standing}. {_MEND}") if dropped else self.holds(found, standing)
        if high < 0:
            return self.fails(f"{standing}, and the interval is below 0. {_MEND}")
        if tango(found.cases, len(found.gained), len(found.lost))[1] < 0:
            return self.doubts(
                f"{standing}, which only the groups, repeats or copies keep from being a clear "
                f"drop. {_MEND} More independent cases would settle it."
            )
        doubt = (
            f"a drop of up to {points(-low)} is not ruled out" if low < 0 else "no drop is likely"
        )
        return self.forecast(int(found.evidence.cases), False) or self.holds(
            found, f"{standing}; {doubt}"
        )

    def fails_already(self, trial: Trial) -> Check | None:
        return clearly_short_of(_ZERO, self, trial)

    def forecast(self, cases: int, counts_only: bool) -> Check | None:
        needed = cases_needed(1, 0, _ZERO) or 0
        if counts_only or cases >= needed:
            return None
        return self.doubts(
            f"on {count(cases, 'independent case')} not even losing all would be a clear drop. "
            f"Use at least {needed}."
        )


class Floor(Rule):
    """`floor=90%`: the pass rate reaches it. Needs no baseline."""

    name = "floor"
    monotone = True

    def parse(self, value: str | None) -> None:
        self.floor = units.rate(value)

    def check(self, trial: Trial) -> Check:
        card = trial.card
        rate = Fraction(card.passed, card.counted)
        standing = f"passes {card.passed:,} of {count(card.counted)} ({percent(rate)})"
        if rate >= self.floor:
            unplanned = trial.base is None and not card.origin.is_planned
            caveat = "; the file does not say how many were planned, which cases=N can check"
            return self.passes(standing + caveat if unplanned else standing)
        needed = -(-self.floor * card.counted // 1)
        return self.fails(f"{standing}, and needs {needed:,}. `benchgate show` lists the failures.")
