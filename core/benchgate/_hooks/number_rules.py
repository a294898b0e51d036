"""Rules that take the name of a number as a prefix, as in `helpful:no-worse=0.3`."""

from .._records.lead import Lead
from .._records.measures import Measures
from .rule import Rule, Trial


class NumberRule(Rule):
    """`measure` is the prefix, and `written` the rule's name as the user gave it."""

    def __init__(
        self,
        value: str | None = None,
        measure: str | None = None,
        measures: Measures | None = None,
        written: str | None = None,
    ) -> None:
        self.measure, self.written = measure, written or self.name
        self.resolve(measures or Measures())
        super().__init__(value)
        prefix = "" if measure is None else f"{measure}:"
        self.spec = prefix + self.written + ("" if value is None else f"={value}")

    def resolve(self, measures: Measures) -> None:
        """Find the number that it judges, before `parse`. Raises `BadInput` if there is none."""


class QualityRule(NumberRule):
    """A rule on the passes or on a score: whichever is its `scale`."""

    def resolve(self, measures: Measures) -> None:
        self.scale = measures.scale(self.measure)

    def lead(self, trial: Trial) -> Lead:
        return trial.lead(self.scale)


class CostRule(NumberRule):
    """A rule on the cost whose name is its `cost`. It never gives a pass without one of quality."""

    def resolve(self, measures: Measures) -> None:
        self.cost = measures.cost(self.measure)
