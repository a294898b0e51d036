"""Say so if a subject could answer a batch's cases only apart."""

from itertools import compress

from attrs import evolve

from benchgate import Outcome, Scorecard, Status, cli
from benchgate.text import one_line

from .scoring.batches import FAILED_BATCH


def with_failed_batches(card: Scorecard, size: int) -> Scorecard:
    """Note the batches that failed, though none of their cases then failed alone.

    If no whole batch was ever answered, the subject does not work as it is called, and what it said
    only in halves is an error.
    """
    failures = [values.get(FAILED_BATCH) for values in card.outcomes.column("values")]
    explained = set(compress(failures, card.flags(Status.ERROR)))
    unexplained = [each for each in dict.fromkeys(failures) if each and each not in explained]
    if not unexplained:
        return card
    note = (
        f"{card.subject} failed on {len(unexplained):,} of its batches, though on none of their "
        f"cases alone, so those were asked again in halves. The first was {unexplained[0]}."
    )
    cli.say(f"benchgate: {note}")
    card = evolve(card, provenance={**card.provenance, "notes": [*card.origin.notes, note]})
    answered_whole = failures.count(None) - card.skipped - card.pending
    if answered_whole >= size:
        return card
    return evolve(card, outcomes=map(_as_an_error, card.outcomes))


def _as_an_error(outcome: Outcome) -> Outcome:
    if FAILED_BATCH not in outcome.values or outcome.status is Status.ERROR:
        return outcome
    detail = one_line(f"every batch failed, as did {outcome.values[FAILED_BATCH]}")
    return evolve(outcome, status=Status.ERROR, detail=detail, scores={})
