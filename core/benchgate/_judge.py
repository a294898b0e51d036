"""Apply a policy's rules to a pair of cards, and combine their checks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from attrs import evolve

from ._change import RELABELLED, Change
from ._errors import BadInput, Refused, blamed_on
from ._everyday import change_notes, default_notes, everyday_rules
from ._metrics import repeats_table
from ._pairing import require_finished, require_same_suite, require_two_runs
from ._policy import Policy
from ._registry import plugins
from ._rule import Rule, Trial
from ._scorecard import Scorecard, Status
from ._sections import Section
from ._verdict import Answer, Check, Verdict
from ._views import View, views_of, without_waived
from .text import count, one_line, quoted, some

# Beyond this share the baseline had an outage, and what it did answer is in doubt too.
_MOST_BASE_ERRORS = 0.25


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
    """
    waivers = waivers or {}
    try:
        if base is not None:
            require_same_suite(card, base)
            require_two_runs(card, base)
        cards = [card] if base is None else [card, base]
        everyday = everyday_rules(base, _waived(base, waivers), counts_only) if base else []
        policy = _policy(rules, settings, cards, everyday)
        if "fingerprint" not in card.provenance and (reader := plugins().readers.get(card.suite)):
            card, base = reader.aligned(card, base, policy)
        change = base.change if base is not None else None
        trial = Trial(card, base, policy.settings, counts_only, policy.everyday, waivers)
        if change:
            trial = evolve(trial, listed=_listed(card, change))
        if waivers:
            trial = _with_waivers(policy, trial, _waived(base, waivers))
        view, checks = _worst_view(policy, views_of(trial))
    except Refused as refusal:
        refused = Check("comparable", Answer.REFUSED, str(refusal))
        return Verdict((refused,), card, base, counts_only=counts_only)
    verdict = Verdict(
        checks,
        trial.card,
        trial.base,
        view.trial.comparison,
        counts_only=counts_only,
        counts_passes=policy.counts_passes,
        describe=partial(_sections, card, base, policy.settings),
    )
    notes = [*policy.notes, *_caveats(view.trial)]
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


def _waived(base: Scorecard | None, waivers: Iterable[str]) -> set[str]:
    change = (base and base.change) or Change()
    return {case for name in waivers for case in change.waived_by(name)}


def _listed(card: Scorecard, change: Change) -> tuple[int, int]:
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
    if policy.counts_passes:
        return without_waived(trial, waived)
    if RELABELLED in trial.waivers or not any(rule.takes_waivers for rule in policy.rules):
        raise BadInput(f"nothing in a scorecard of {trial.card.suite} can be waived")
    return trial


def _worst_view(policy: Policy, views: list[View]) -> tuple[View, tuple[Check, ...]]:
    for view in views:
        if failures := _certain_failures(policy, view.trial):
            return view, _within(view, failures)
    judged = [(view, _checks(policy, view.trial)) for view in views]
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


def _apply(rules: Iterable[Rule], trial: Trial) -> Iterator[Check]:
    for rule in rules:
        with blamed_on(f"rule {quoted(rule.spec)}"):
            yield rule.check(trial)


def _checks(policy: Policy, trial: Trial) -> tuple[Check, ...]:
    require_finished(trial.card, "challenger")
    if trial.base is not None:
        require_finished(trial.base, "baseline")
    checks = tuple(_apply(policy.rules, trial))
    if trial.base is None or trial.comparison is None or not trial.base.errors:
        return checks
    if Verdict(checks):
        if trial.base.errors <= _MOST_BASE_ERRORS * trial.base.counted:
            return checks
        harm = "is too many for a baseline"
    elif Verdict(tuple(_apply(policy.rules, evolve(trial, base_errors_pass=False)))):
        harm = "decides the verdict"
    else:
        return checks
    reason = (
        f"the baseline errored on {count(trial.base.errors)} "
        f"({some(trial.base.names(Status.ERROR), 10)}), which {harm}.{_cause(trial.base)} Fix that "
        "and run it again."
    )
    return (Check("baseline-errors", Answer.REFUSED, reason), *checks)


def _cause(card: Scorecard) -> str:
    details = (o.detail for o in card.outcomes if o.status is Status.ERROR and o.detail)
    return next((f' The first says "{one_line(detail, 160)}".' for detail in details), "")


def _certain_failures(policy: Policy, trial: Trial) -> tuple[Check, ...]:
    """The rules that an unfinished pair fails even if all that is pending goes its way."""
    if not trial.card.pending and not (trial.base and trial.base.pending):
        return ()
    if any(
        "shard" in card.provenance for card in (trial.card, trial.base) if card and card.pending
    ):
        raise Refused("this is one shard of a run. Join all of them with `benchgate merge`.")
    at_best = evolve(
        trial,
        card=_pending_as(Status.PASSED, trial.card),
        base=trial.base and _pending_as(Status.ERROR, trial.base),
        base_errors_pass=False,
    )
    try:
        checks = list(_apply([rule for rule in policy.rules if rule.monotone], at_best))
    except Refused:
        # That the run is unfinished says more than whatever else is amiss.
        return ()
    if any(check.verdict is Answer.REFUSED for check in checks):
        return ()
    certain = (
        evolve(check, reason=f"even if every pending case goes its way: {check.reason}")
        for check in checks
        if check.verdict is Answer.FAIL
    )
    return (*certain, *filter(None, (rule.fails_already(trial) for rule in policy.rules)))


def _pending_as(status: Status, card: Scorecard) -> Scorecard:
    filled = (evolve(o, status=status) if o.status is Status.PENDING else o for o in card.outcomes)
    return evolve(card, outcomes=filled)


def _caveats(trial: Trial) -> Iterator[str]:
    for name, reason in trial.waivers.items():
        yield f"Waived {_covered(name, trial.base)}: {reason}"
    for side, card in (("challenger", trial.card), ("baseline", trial.base)):
        if card and type(reused := card.provenance.get("reused")) is int:
            yield f"The {side}'s run was resumed, and kept {count(reused, 'earlier outcome')}."
    notes = (card.provenance.get("notes") for card in (trial.card, trial.base) if card)
    yield from dict.fromkeys(str(note) for each in notes if isinstance(each, list) for note in each)
    if trial.counts_only:
        yield "Counts only: nothing here says whether the result could be chance."
    if trial.base is None or trial.comparison is None:
        return
    ours, theirs = trial.card.definition.conditions, trial.base.definition.conditions
    for side, unchecked in (
        ("challenger", theirs.keys() - ours),
        ("baseline", ours.keys() - theirs),
    ):
        if unchecked:
            yield (
                f"The {side}'s scorecard does not record {some(sorted(unchecked))}, so it could "
                "not be checked that the two runs agree in that. Run it again to be sure."
            )
    if trial.base.errors:
        yield f"The baseline errored on {count(trial.base.errors)}, read here as its passes."
    if not trial.base.passed:
        yield "The baseline passed no case. Check that it works, and suits these cases."
    if any(outcome.digest is None for outcome in trial.card.outcomes):
        yield "Cases were matched by id alone: the files do not record their content."
    if trial.comparison.evidence[0] < 0.99 * trial.comparison.cases:
        units = count(round(trial.comparison.evidence[0]), "independent case")
        yield f"With their repeats, groups and copies, these cases weigh as much as {units}."


def _covered(waiver: str, base: Scorecard | None) -> str:
    if waiver != RELABELLED:
        return waiver
    names = list(base.change.relabelled) if base and base.change else []
    return f"{count(len(names), 'relabelled case')} ({some(names, 20) or 'none'})"


def _sections(
    card: Scorecard, base: Scorecard | None, settings: Mapping[str, Any]
) -> tuple[Section, ...]:
    suite = plugins().suites.get(card.suite)
    return (*repeats_table(card), *(suite.sections(card, base, settings) if suite else ()))
