"""A scorecard read as answers that each came with a confidence."""

from fractions import Fraction
from itertools import repeat
from operator import and_, is_
from typing import Self

from attrs import frozen

from .._errors import BadInput
from ..text import quoted
from ..units import exact, share
from .outcome import SCORED, Status
from .outcomes import Outcomes
from .pairing import leads
from .scorecard import Scorecard

DEFAULT_TRUST = 0.55


@frozen
class Score:
    """An answer at or above the threshold `trust` is acted on, so a wrong one does harm."""

    card: Scorecard
    trust: float
    trusted_right: int
    confidently_wrong: Outcomes
    caught: int
    abstained: int = 0

    @classmethod
    def of(cls, card: Scorecard, trust: float | Fraction = DEFAULT_TRUST) -> Self:
        """Raise `BadInput` unless every scored outcome has a `confidence`, or `abstained`."""
        threshold = float(share(trust))
        outcomes = card.counted_outcomes
        confidences = _confidences(card)
        is_trusted = [each is not None and each >= threshold for each in confidences]
        is_failed = map(is_, outcomes.column("status"), repeat(Status.FAILED))
        wrong = outcomes.where(map(and_, is_trusted, is_failed))
        abstained = confidences.count(None) - (card.counted - card.passed - card.failed)
        caught = card.failed - abstained - len(wrong)
        return cls(card, threshold, sum(is_trusted) - len(wrong), wrong, caught, abstained)

    @property
    def trusted(self) -> int:
        return self.trusted_right + len(self.confidently_wrong)

    def beats(self, incumbent: "Score", margin: float | Fraction = 0) -> bool | None:
        """Ahead by `margin` percentage points and never confidently wrong; None if incomparable."""
        if not 0 <= exact(margin) <= 100:
            raise BadInput(f"a margin is 0 to 100 percentage points, not {margin}")
        ahead = leads(self.card, incumbent.card, exact(margin) / 100)
        if ahead is None:
            return None
        return ahead and not self.confidently_wrong

    def meets_the_gate(self, floor: float | Fraction) -> bool:
        """The pass rate reaches `floor`, and no trusted answer is wrong."""
        return self.card.meets(floor) and not self.confidently_wrong


def _confidences(card: Scorecard) -> list[float | None]:
    """Each counted outcome's confidence. None if it abstained, or neither passed nor failed."""
    found = card.recorded("values", "confidence")
    abstentions = card.recorded("values", "abstained")
    for row, status in enumerate(card.counted_outcomes.column("status")):
        if status not in SCORED or abstentions[row]:
            found[row] = None
        elif abstentions[row] is None and not _is_a_confidence(found[row]):
            raise BadInput(
                f"case {quoted(card.counted_outcomes[row].name)} has no confidence between 0 and "
                "1; use a scorecard of a suite that records one"
            )
    return found


def _is_a_confidence(value: object) -> bool:
    return (isinstance(value, float) or type(value) is int) and 0 <= value <= 1
