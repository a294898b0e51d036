"""The rules that apply where the user names none, and the notes on changed cases."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from attrs import evolve, field, frozen

from .._hooks.number_rules import CostRule, QualityRule
from .._hooks.registry import plugins
from .._hooks.suite import Suite
from .._records.change import RELABELLED, Change
from .._records.measures import Measures
from .._records.outcome import Status
from .._records.scorecard import Scorecard
from .._records.verdict import Answer, Verdict
from ..text import count, points, some
from .rule_specs import kind_of, rule_of

# What asks of a score the same that a rule asks of passes.
_FOR_SCORES = {"no-regressions": "no-case-worse"}


@frozen
class DefaultPolicy:
    """What holds for these cards, whichever rules are asked for. The last is the baseline."""

    cards: list[Scorecard]
    waived: set[str] = field(factory=set)
    counts_only: bool = False
    by: tuple[str, ...] = ()

    @cached_property
    def measures(self) -> Measures:
        return Measures.of(self.cards)

    @property
    def terms(self) -> dict[str, Any]:
        """Keywords for `Policy.of`. Both cards have a say, so a challenger cannot shed a guard."""
        return {
            "defaults": self.everyday or [rule for card in self.cards for rule in card.rules],
            "guards": [guard for card in self.cards for guard in card.guards],
            "measures": self.measures,
            "by": self.by,
            "beside_costs": self._beside_costs,
        }

    @cached_property
    def everyday(self) -> list[str]:
        """Against an earlier commit, these rules replace the default ones, but for their guards."""
        base = self.cards[-1]
        if len(self.cards) == 1 or base.change is None or not base.change.everyday:
            return []
        kinds = {spec: kind_of(spec, base.suite) for spec in base.rules}
        guards = [spec for spec, kind in kinds.items() if kind and kind.guard]
        return [*self._first_passable(base.change.everyday), *guards]

    def _beside_costs(self) -> list[str]:
        """The everyday rule beside a rule of cost: the suite's, if that is one of quality."""
        suite = plugins().suites.get(self.cards[-1].suite, Suite)
        of_quality = [spec for spec in suite.everyday if _is_of_quality(spec)]
        return self._first_passable(of_quality or Suite.everyday)

    def _first_passable(self, choices: Sequence[str]) -> list[str]:
        """The first rule that an unchanged subject could pass on main's cases, or else the last.

        Where there are no passes, it is asked of each score.
        """
        options = [[spec] for spec in choices]
        if self.measures.has_passes is False:
            options = [_on_each_score(spec, self.measures) for spec in choices]
        cases = int(_on_main(self.cards[-1], self.waived).effective_cases)
        for specs in options[:-1]:
            if rule_of(specs[0], self.measures).forecast(cases, self.counts_only) is None:
                return specs
        return options[-1]


def _on_each_score(spec: str, measures: Measures) -> list[str]:
    spec = _FOR_SCORES.get(spec, spec)
    kind = kind_of(spec, measures.suite)
    takes_a_name = kind is not None and issubclass(kind, QualityRule) and ":" not in spec
    if len(measures.ranges) == 1 or not takes_a_name:
        return [spec]
    return [f"{name}:{spec}" for name in measures.ranges]


def _on_main(base: Scorecard, waived: set[str]) -> Scorecard:
    """The baseline on the cases that main has, and that are not waived."""
    left_out = waived | (base.change.new if base.change else set())
    if not left_out:
        return base
    return evolve(base, outcomes=(o for o in base.outcomes if o.id not in left_out))


def _is_of_quality(spec: str) -> bool:
    kind = kind_of(spec, suite="")
    return kind is not None and not kind.guard and not issubclass(kind, CostRule)


def default_notes(rule: str, change: Change, verdict: Verdict) -> Iterator[str]:
    note = f"{rule} is the suite's everyday rule, since the gate names none"
    first = change.everyday[0]
    if not rule.endswith((first, _FOR_SCORES.get(first, first))):
        note += f", and there are too few cases for {first}"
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
    if verdict.card is None:
        return
    if verdict:
        yield from _worse_labels(change, verdict.card)
        return
    if verdict.verdict is Answer.INCONCLUSIVE:
        yield "More cases can settle this only once they are on main. Add them in a change apart."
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


def _worse_labels(change: Change, card: Scorecard) -> Iterator[str]:
    """The rules judge the subject. Whether new labels are right is for a reviewer to say."""
    passed = set(card.having(Status.PASSED).column("id"))
    worse = [new for new, old in change.relabelled.items() if old in passed and new not in passed]
    if worse:
        yield (
            f"Check the new labels. The change relabels {count(len(worse))} ({some(worse)}) that "
            "it passes under main's labels, and not under its own."
        )
