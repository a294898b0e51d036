"""Apply a policy's rules to a pair of cards, and combine their checks."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from attrs import evolve

from ._caveats import caveats
from ._change import RELABELLED, Change
from ._checks import certain_failures, checks_of, comparison_in
from ._errors import BadInput, Refused
from ._everyday import change_notes, default_notes, everyday_rules
from ._metrics import repeats_table
from ._pairing import require_same_suite, require_two_runs
from ._policy import Policy
from ._registry import plugins
from ._rule import Trial
from ._scorecard import RowCard, Scorecard
from ._sections import Section
from ._verdict import Answer, Check, Verdict
from ._views import View, views_of, without_waived
from .text import quoted


def judge(
    card: Scorecard,
    base: Scorecard | None = None,
    *,
    rules: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    counts_only: bool = False,
    waivers: Mapping[str, str] | None = None,
) -> Verdict:
    """May `card`'s subject replace `base`'s? With no `rules`, the suite's own apply.

    `waivers` are the ids of cases or rows that a reviewer accepts as they are, with the reasons.
    Raises `BadInput` for a mistake in a rule, a setting or a waiver. Cards that cannot be compared
    give a verdict that is refused.
    """
    waivers = waivers or {}
    try:
        if base is not None:
            require_same_suite(card, base)
            require_two_runs(card, base)
        cards = [card] if base is None else [card, base]
        everyday = everyday_rules(base, _waived(base, waivers), counts_only) if base else []
        policy = _policy(rules, settings, cards, everyday)
        _require_its_kind(policy, card)
        is_foreign = card.origin.fingerprint is None
        if is_foreign and (reader := plugins().readers.get(card.suite)):
            card, base = reader.aligned(card, base, policy.rules)
        change = base.change if base is not None else None
        trial = Trial(card, base, policy.settings, counts_only, policy.everyday, waivers)
        if change:
            trial = evolve(trial, listed=_listed(card, change))
        if waivers:
            trial = _with_waivers(policy, trial, _waived(base, waivers))
        view, checks = _worst_view(policy, views_of(trial))
        comparison = comparison_in(policy, view.trial)
    except Refused as refusal:
        refused = Check("comparable", Answer.REFUSED, str(refusal))
        return Verdict((refused,), card, base, counts_only=counts_only)
    verdict = Verdict(
        checks,
        trial.card,
        trial.base,
        comparison,
        counts_only=counts_only,
        describe=partial(_sections, card, base, policy.settings),
    )
    notes = [*policy.notes, *caveats(view.trial, comparison)]
    if change:
        notes += change_notes(change, RELABELLED in waivers, verdict)
    if change and everyday and policy.is_default:
        notes += default_notes(everyday[0], change, verdict)
    return evolve(verdict, notes=tuple(notes))


def settings_read(cards: list[Scorecard], rules: Sequence[str] | None) -> set[str]:
    """The settings that the rules for these cards declare."""
    everyday = [rule for card in cards[1:] for rule in everyday_rules(card, set(), False)]
    try:
        in_force = Policy.without_settings(rules, **_standing(cards, everyday)).rules
    except Refused:
        return set()
    return {key for rule in in_force for key in rule.settings}


def describe(card: Scorecard, settings: Mapping[str, Any] | None = None) -> tuple[Section, ...]:
    """The sections that the card's suite draws for it; none if that suite is not installed."""
    try:
        return _sections(card, None, _policy(None, settings, [card]).settings if settings else {})
    except Refused:
        return ()


def _policy(
    rules: Sequence[str] | None,
    settings: Mapping[str, Any] | None,
    cards: list[Scorecard],
    everyday: Sequence[str] = (),
) -> Policy:
    return Policy.of(rules, settings or {}, **_standing(cards, everyday))


def _standing(cards: list[Scorecard], everyday: Sequence[str]) -> dict[str, Sequence[str]]:
    """Both cards have a say, so that a challenger cannot shed the baseline's guards."""
    return {
        "defaults": everyday or [rule for card in cards for rule in card.rules],
        "guards": [guard for card in cards for guard in card.guards],
    }


def _require_its_kind(policy: Policy, card: Scorecard) -> None:
    if isinstance(card, RowCard) and not policy.row_rules:
        raise BadInput(
            f"a scorecard of {card.suite} holds rows, and {policy.rules[0].spec} judges cases"
        )


def _waived(base: Scorecard | None, waivers: Iterable[str]) -> set[str]:
    """The ids that these waivers cover."""
    change = base.change if base and base.change else Change()
    return {case for name in waivers for case in change.waived_by(name)}


def _listed(card: Scorecard, change: Change) -> tuple[int, int]:
    """How many cases main lists, and how many the change does."""
    ids = {outcome.id for outcome in card.outcomes}
    return len(ids - change.new), len(ids - change.gone)


def _with_waivers(policy: Policy, trial: Trial, waived: set[str]) -> Trial:
    """A waived case counts for neither side."""
    cards = filter(None, (trial.card, trial.base))
    known = {RELABELLED, *(outcome.id for card in cards for outcome in card.outcomes)}
    for name, reason in trial.waivers.items():
        if name not in known or not reason.strip():
            lack = "a reason" if name in known else "the id of a case or a row"
            raise BadInput(f"the waiver of {quoted(name)} needs {lack}")
    if not policy.row_rules:
        return without_waived(trial, waived)
    for name in trial.waivers:
        if name == RELABELLED or not any(rule.honours(name) for rule in policy.row_rules):
            raise BadInput(f"nothing in a scorecard of {trial.card.suite} can be waived")
    return trial


def _worst_view(policy: Policy, views: list[View]) -> tuple[View, tuple[Check, ...]]:
    for view in views:
        if failures := certain_failures(policy, view.trial):
            return view, _within(view, failures)
    judged = [(view, checks_of(policy, view.trial)) for view in views]
    worst = Answer.worst(check.verdict for _, checks in judged for check in checks)
    view, checks = next(each for each in judged if Verdict(each[1]).verdict is worst)
    return view, _within(view, checks)


def _within(view: View, checks: tuple[Check, ...]) -> tuple[Check, ...]:
    """Say which cases a shortfall is on."""
    return tuple(
        evolve(check, reason=f"{view.scope}, {check.reason}")
        if view.scope and check.verdict is not Answer.PASS
        else check
        for check in checks
    )


def _sections(
    card: Scorecard, base: Scorecard | None, settings: Mapping[str, Any]
) -> tuple[Section, ...]:
    suite = plugins().suites.get(card.suite)
    return (*repeats_table(card), *(suite.sections(card, base, settings) if suite else ()))
