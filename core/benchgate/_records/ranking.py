"""Several runs in order of merit: plain data that writers draw."""

from fractions import Fraction

from attrs import frozen

from .scale import Scale
from .scorecard import Scorecard
from .verdict import Answer, Verdict


@frozen
class System:
    """One run. `mean` is a share of the range, and `ranks` the best and the worst it could have.

    It is on the `frontier` unless another is as good and as cheap, and better in one of the two.
    That and `cost` are None where its cost is unknown.
    """

    name: str
    card: Scorecard
    mean: Fraction
    cost: float | None
    ranks: tuple[int, int] = (1, 1)
    frontier: bool | None = None
    verdict: Verdict | None = None


@frozen
class Ranking:
    """`systems` are the candidates, best first. `scale` and `cost` say by what they were ranked."""

    systems: tuple[System, ...]
    scale: Scale
    cost: str
    baseline: System | None = None
    winner: System | None = None
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Answer | None:
        """Whether any candidate may replace the baseline. None if no rule was applied."""
        answers = {s.verdict.verdict for s in self.systems if s.verdict is not None}
        order = (Answer.PASS, Answer.REFUSED, Answer.INCONCLUSIVE, Answer.FAIL)
        return next((answer for answer in order if answer in answers), None)

    @property
    def exit_code(self) -> int:
        return 0 if self.verdict is None else self.verdict.exit_code
