"""A scorecard read as tokens that went into a reducer and tokens that came out."""

from fractions import Fraction
from typing import Self

from attrs import frozen

from .._errors import BadInput
from ..text import quoted
from ..units import exact
from .outcome import SCORED, Outcome, Status
from .scorecard import Scorecard

Price = float | Fraction


@frozen
class Report:
    """Prices are per token and always the caller's. Skipped cases count for nothing."""

    card: Scorecard
    raw_tokens: int
    kept_tokens: int
    spent_input_tokens: int
    spent_output_tokens: int
    regressions: tuple[Outcome, ...]

    @classmethod
    def of(cls, card: Scorecard) -> Self:
        """Raise `BadInput` unless every scored outcome has `raw_tokens` and `kept_tokens`."""
        ran = [o for o in card.outcomes if o.status in SCORED or o.status is Status.ERROR]
        scored = [o for o in ran if o.status in SCORED]
        # A reducer that errored saved nothing: the reader gets the raw text.
        errored = [o for o in ran if o.status is Status.ERROR and "raw_tokens" in o.values]
        unreduced = sum(_tokens(o, "raw_tokens") for o in errored)
        return cls(
            card,
            raw_tokens=unreduced + sum(_tokens(o, "raw_tokens") for o in scored),
            kept_tokens=unreduced + sum(_tokens(o, "kept_tokens") for o in scored),
            spent_input_tokens=sum(o.usage.input_tokens for o in ran if o.usage),
            spent_output_tokens=sum(o.usage.output_tokens for o in ran if o.usage),
            regressions=tuple(o for o in ran if o.status is not Status.PASSED),
        )

    def cost(
        self,
        price: Price,
        reducer_input_price: Price | None = None,
        reducer_output_price: Price | None = None,
    ) -> Fraction | None:
        """The kept tokens plus the reducer's own. None if a part is unpriced or never ran."""
        total = self.kept_tokens * _price(price)
        for tokens, each in (
            (self.spent_input_tokens, reducer_input_price),
            (self.spent_output_tokens, reducer_output_price),
        ):
            if each is not None:
                total += tokens * _price(each)
            elif tokens:
                return None
        return None if self.card.pending else total

    def cost_saving(
        self, incumbent_price: Price, replacement_price: Price, **reducer_prices: Price | None
    ) -> float | None:
        """The share of the bill saved. None against zero spend, or if `cost` is unknown."""
        saving = self._saving(incumbent_price, replacement_price, reducer_prices)
        return None if saving is None else float(saving)

    def cheaper_than(
        self,
        saving: float | Fraction,
        incumbent_price: Price,
        replacement_price: Price,
        **reducer_prices: Price | None,
    ) -> bool | None:
        """At least that much cheaper, with no regression. None where `cost_saving` is."""
        wanted = exact(saving)
        found = self._saving(incumbent_price, replacement_price, reducer_prices)
        return None if found is None else found >= wanted and not self.regressions

    def _saving(
        self, incumbent: Price, replacement: Price, reducer_prices: dict[str, Price | None]
    ) -> Fraction | None:
        before = self.raw_tokens * _price(incumbent)
        after = self.cost(replacement, **reducer_prices)
        return None if after is None or not before else 1 - after / before


def _price(price: Price) -> Fraction:
    if exact(price) < 0:
        raise BadInput(f"a price cannot be negative: {price}")
    return exact(price)


def _tokens(outcome: Outcome, key: str) -> int:
    value = outcome.values.get(key)
    if type(value) is not int or value < 0:
        raise BadInput(
            f"case {quoted(outcome.name)} has no count of {key}; "
            "use a scorecard of a suite that counts tokens"
        )
    return value
