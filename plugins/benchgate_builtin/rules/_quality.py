"""The rules of quality, on the passes or on a score."""

import math
from fractions import Fraction
from functools import partial
from typing import Any

from benchgate import PASSES, Check, Lead, QualityRule, Rule, Sample, Trial
from benchgate.text import count, some

from ._early import clearly_short_of
from ._evidence import cases_needed, what_would_settle

_ZERO = Fraction(0)
_MEND = "Look at the lost cases."


def _grounds(lead: Lead, margin: Fraction | None = None) -> dict[str, Any]:
    """The fields of a check that rests on this lead."""
    size, (low, high) = lead.scale.size, lead.interval
    return {
        "margin": margin,
        "measure": lead.scale.name,
        "estimate": size(lead.difference),
        "interval": (size(low), size(high)),
    }


def _standing(lead: Lead) -> str:
    on = "" if lead.scale is PASSES else f" on {lead.scale.name}"
    if not lead.difference:
        return f"ties{on}"
    verb = "leads" if lead.difference > 0 else "trails"
    return f"{verb} by {lead.scale.say_size(abs(lead.difference))}{on}"


def _advice(trial: Trial, lead: Lead, bound: Fraction) -> str:
    return what_would_settle(trial.card, partial(lead.sample.is_above, float(bound), lead.z))


def _too_few(rule: Rule, cases: int, bound: Fraction) -> Check | None:
    needed = cases_needed(1, 0, bound) or 0
    if cases >= needed:
        return None
    finding = f"could never pass on {count(cases)}: it needs {needed} even if every one is gained."
    return rule.doubts(finding, advice="Add cases.")


def _holds(rule: Rule, lead: Lead, reason: str, **grounds: Any) -> Check:
    """A pass, unless nothing works at all: two broken runs are no worse than each other."""
    if lead.means[0]:
        return rule.passes(reason, **grounds)
    worst = f"has the worst {lead.scale.name} on every case"
    found = "passed no case" if lead.scale is PASSES else worst
    finding = f"the challenger {found}, so not being worse proves nothing."
    return rule.doubts(finding, advice="Check the subjects and the cases.", **grounds)


class Beats(QualityRule):
    """`beats`, `beats=10pt`: a lead that reaches the margin and is not chance."""

    name = "beats"
    needs_baseline = True
    monotone = True

    def parse(self, value: str | None) -> None:
        self.margin = _ZERO if value is None else self.scale.margin(value)

    def check(self, trial: Trial) -> Check:
        lead = self.lead(trial)
        standing, grounds = _standing(lead), _grounds(lead, self.margin)
        if lead.difference <= 0:
            advice = "Improve the challenger, or use no-worse for an everyday change."
            return self.fails(f"{standing}, and needs a lead.", advice=advice, **grounds)
        if lead.difference < self.margin:
            finding = f"{standing}, and needs {self.scale.say_size(self.margin)}."
            return self.fails(finding, advice="Improve the challenger.", **grounds)
        if trial.counts_only:
            return self.passes(standing, **grounds)
        if lead.interval[0] > 0:
            return self.passes(f"{standing}, and the interval is above 0", **grounds)
        advice = _advice(trial, lead, _ZERO)
        return self.doubts(f"{standing}, which could be chance.", advice=advice, **grounds)

    def fails_already(self, trial: Trial) -> Check | None:
        return clearly_short_of(self.margin, self, trial)

    def forecast(self, cases: int, counts_only: bool) -> Check | None:
        return None if counts_only else _too_few(self, cases, _ZERO)


class _Everyday(Rule):
    everyday = True
    needs_baseline = True
    monotone = True


class NoWorse(_Everyday, QualityRule):
    """`no-worse=2pt`: a drop beyond the margin is ruled out. For hundreds of cases."""

    name = "no-worse"

    def parse(self, value: str | None) -> None:
        self.allowed = self.scale.margin(value)

    def check(self, trial: Trial) -> Check:
        lead, bound = self.lead(trial), -self.allowed
        standing, grounds = _standing(lead), _grounds(lead, bound)
        drop = f"a drop of {self.scale.say_size(self.allowed)}"
        if lead.difference < bound:
            return self.fails(f"{standing}, which is more than {drop}.", advice=_MEND, **grounds)
        if trial.counts_only:
            return _holds(self, lead, standing, **grounds)
        if lead.interval[0] > bound:
            return _holds(self, lead, f"{standing}, and {drop} is ruled out", **grounds)
        advice = _advice(trial, lead, bound)
        return self.doubts(f"{standing}, but {drop} is not ruled out.", advice=advice, **grounds)

    def fails_already(self, trial: Trial) -> Check | None:
        return clearly_short_of(-self.allowed, self, trial)

    def forecast(self, cases: int, counts_only: bool) -> Check | None:
        needed = cases_needed(0, 0, -self.allowed)
        if counts_only or (needed and cases >= needed):
            return None
        tie = f"needs {count(needed)}" if needed else "never passes"
        strict = "no-regressions" if self.scale is PASSES else "no-case-worse"
        return _too_few(self, cases, -self.allowed) or self.passes(
            f"on {count(cases)} only a gain can pass; an unchanged result {tie}. "
            f"Add cases, or use {strict} or no-clear-drop."
        )


class NoRegressions(_Everyday):
    """Every case that the baseline passed still passes. For a deterministic subject."""

    name = "no-regressions"

    def check(self, trial: Trial) -> Check:
        found = trial.pair()
        if not found.lost:
            kept = f"keeps all {found.base_passed:,} of the baseline's passes"
            return _holds(self, found.lead, kept)
        names = some([outcome.name for outcome in found.lost])
        return self.fails(f"loses {count(len(found.lost))} ({names}).", advice=_MEND)


class NoCaseWorse(_Everyday, QualityRule):
    """No case has a worse score than in the baseline. For a deterministic subject and scorer."""

    name = "no-case-worse"

    def check(self, trial: Trial) -> Check:
        lead = self.lead(trial)
        worse = lead.moves[0].outcomes
        if not worse:
            return _holds(self, lead, f"no case is worse on {self.scale.name}", **_grounds(lead))
        names = some([outcome.name for outcome in worse])
        found = f"is worse on {self.scale.name} in {count(len(worse))} ({names})"
        return self.fails(f"{found}.", advice=_MEND, **_grounds(lead))


class NoClearDrop(_Everyday, QualityRule):
    """The interval reaches 0. For a small, noisy suite."""

    name = "no-clear-drop"

    def check(self, trial: Trial) -> Check:
        # A wider interval, as among several candidates, would make this rule easier to pass.
        lead = self.lead(trial).at_95_percent()
        standing, grounds, (low, high) = _standing(lead), _grounds(lead), lead.interval
        if trial.counts_only and lead.difference < 0:
            return self.fails(f"{standing}.", advice=_MEND, **grounds)
        if trial.counts_only:
            return _holds(self, lead, standing, **grounds)
        if high < 0:
            return self.fails(f"{standing}, and the interval is below 0.", advice=_MEND, **grounds)
        if lead.units is not None and Sample.of(lead.differences, None).upper_end() < 0:
            return self.doubts(
                f"{standing}, which only the groups, repeats or copies keep from being a clear "
                "drop.",
                advice=f"{_MEND} More independent cases would settle it.",
                **grounds,
            )
        if too_few := self.forecast(int(trial.card.effective_cases), False):
            return too_few
        if self.scale is not PASSES and Sample.of(self._fall(lead), lead.units).upper_end() >= 0:
            return self.doubts(
                f"{standing}, but on these cases not even the worst {self.scale.name} on every one "
                "would be a clear drop.",
                advice="Add cases, or use no-case-worse.",
                **grounds,
            )
        doubt = "no drop is likely"
        if low < 0:
            doubt = f"a drop of up to {self.scale.say_size(-low)} is not ruled out"
        return _holds(self, lead, f"{standing}; {doubt}", **grounds)

    def _fall(self, lead: Lead) -> list[float]:
        """The differences, had the challenger scored the worst throughout."""
        return [-share for share in self.scale.shares(lead.theirs)]

    def fails_already(self, trial: Trial) -> Check | None:
        return clearly_short_of(_ZERO, self, trial)

    def forecast(self, cases: int, counts_only: bool) -> Check | None:
        needed = cases_needed(1, 0, _ZERO) or 0
        if counts_only or cases >= needed:
            return None
        return self.doubts(
            f"on {count(cases, 'independent case')} not even losing all would be a clear drop.",
            advice=f"Use at least {needed}.",
        )


class Floor(QualityRule):
    """`floor=90%`: the pass rate, or a score's mean, reaches it. Needs no baseline."""

    name = "floor"
    monotone = True

    def parse(self, value: str | None) -> None:
        self.floor = self.scale.level(value)

    def check(self, trial: Trial) -> Check:
        card, scale = trial.card, self.scale
        mean = card.mean(scale)
        ends = sorted(map(scale.at, card.mean_interval(scale)))
        level = scale.say_level(mean)
        grounds: dict[str, Any] = {
            "measure": scale.name,
            "estimate": scale.at(mean),
            "interval": tuple(ends),
        }
        if scale is PASSES:
            standing = f"passes {card.passed:,} of {count(card.counted)} ({level})"
            needs, listed = f"{math.ceil(self.floor * card.counted):,}", "the failures"
        else:
            standing = f"has a mean {scale.name} of {level} on {count(card.counted)}"
            needs, listed = scale.say_level(self.floor), "the worst"
        if mean < self.floor:
            advice = f"`benchgate show` lists {listed}."
            return self.fails(f"{standing}, and needs {needs}.", advice=advice, **grounds)
        if trial.base is None and not card.origin.is_planned:
            standing += "; the file does not say how many were planned, which cases=N can check"
        return self.passes(standing, **grounds)
