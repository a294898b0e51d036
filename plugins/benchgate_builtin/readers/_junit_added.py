"""Pair two runs of which the later has other tests."""

from collections.abc import Sequence

from attrs import evolve

from benchgate import Change, Outcome, Scorecard, Status
from benchgate.text import count, some

from ._junit_case import RED
from ._junit_ids import PATH
from .foreign import noting


def with_added_tests(base: Scorecard, card: Scorecard) -> Scorecard:
    """The baseline, with a stand-in for each test that only `card` has.

    A missing test gets none, so the pair is still refused unless that test is waived.
    """
    outcomes = _under_ids_of(card, base)
    known = {outcome.id for outcome in outcomes}
    added = [o for o in card.outcomes if o.id not in known and o.status is not Status.PENDING]
    removed = known - {outcome.id for outcome in card.outcomes}
    if not added and not removed:
        return evolve(base, outcomes=outcomes)
    notes = []
    if added:
        notes.append(
            f"The baseline lacks {count(len(added), 'added test')}, "
            "which its totals show as not passed."
        )
    if red := [outcome.id for outcome in added if outcome.status in RED]:
        notes.append(f"An added test must pass, which is why it is marked: {some(red)}.")
    change = Change(added=tuple(o.id for o in added), removed=tuple(sorted(removed)))
    filled = evolve(base, outcomes=[*outcomes, *map(_stand_in, added)], change=change)
    return noting(filled, *notes)


def _under_ids_of(card: Scorecard, base: Scorecard) -> Sequence[Outcome]:
    """A test's id grows when another suite gains a test of its name. It is the same test."""
    ids = {o.values[PATH]: o.id for o in card.outcomes if PATH in o.values}
    renamed = [ids.get(o.values.get(PATH), o.id) for o in base.outcomes]
    if len(set(renamed)) < len(renamed):
        return base.outcomes
    pairs = zip(base.outcomes, renamed, strict=True)
    return tuple(o if o.id == name else evolve(o, id=name) for o, name in pairs)


def _stand_in(added: Outcome) -> Outcome:
    """A red test is marked, so that no margin and no gain elsewhere can cover it."""
    status = Status.SKIPPED if added.status is Status.SKIPPED else Status.FAILED
    return evolve(added, status=status, detail="not in this run", must_pass=added.status in RED)
