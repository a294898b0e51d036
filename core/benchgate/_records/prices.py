"""The caller's prices, which turn usage into money."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Self

from attrs import evolve, frozen

from .. import units
from .._errors import BadInput, blamed_on
from ..text import quoted, unknown
from .measures import MONEY
from .outcome import Outcome, Usage
from .scorecard import Scorecard

# A server answers for `small` as `small-2026-03-01`, `small-20260301` or `small-0301`.
_SNAPSHOT = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d{4})$")
_KINDS = ("input", "cached_input", "output")
# No token has cost as much.
_DEAREST_TOKEN = Fraction(5, 1000)


@frozen
class Price:
    """The price of one token of each kind."""

    input: float
    cached_input: float
    output: float

    @classmethod
    def of(cls, table: Any) -> Self:
        if not isinstance(table, Mapping) or not table.keys() >= {"input", "output"}:
            raise BadInput('write { input = "0.15/M", output = "0.60/M" }')
        if strays := table.keys() - set(_KINDS):
            raise BadInput(unknown("key", min(strays), _KINDS))
        given = {"cached_input": table["input"], **table}
        return cls(*(_per_token(given[kind]) for kind in _KINDS))

    def __str__(self) -> str:
        return ", ".join(f"{kind} {getattr(self, kind) * 1e6:.6g}/M" for kind in _KINDS)

    def of_usage(self, usage: Usage) -> float:
        fresh = usage.input_tokens - usage.cached_tokens
        read = fresh * self.input + usage.cached_tokens * self.cached_input
        return read + usage.output_tokens * self.output


def _per_token(written: object) -> float:
    price = units.price(written)
    if price >= _DEAREST_TOKEN and not re.search("/|per", str(written)):
        raise BadInput(f"{quoted(written)} would be for one token; does it lack its /M?")
    return float(price)


class Prices(dict[str, Price]):
    """Prices, by the name of each model."""

    @classmethod
    def of(cls, tables: Mapping[str, Any] | None) -> Self:
        """From `[prices]`. Raises `BadInput` for a mistake in it."""
        prices = cls()
        for model, table in (tables or {}).items():
            with blamed_on(f"the price of {quoted(model)}"):
                prices[model] = table if isinstance(table, Price) else Price.of(table)
        return prices

    def of_model(self, model: str) -> Price | None:
        """A model's own price, or that of the model of which it is a dated snapshot."""
        return self.get(model) or self.get(_SNAPSHOT.sub("", model))

    def cost(self, usage: Usage | None) -> float | None:
        """What this usage cost. None unless it is known, and its model has a price."""
        if usage is None or usage.model is None or not usage.input_tokens + usage.output_tokens:
            return None
        price = self.of_model(usage.model)
        return None if price is None else price.of_usage(usage)

    def applied_to(self, card: Scorecard) -> Scorecard:
        """The card, with a `cost` for each outcome whose usage has a price."""
        if not self or not (card.models or "judge_tokens" in card.cost_names):
            return card
        return evolve(card, outcomes=map(self._priced, card.outcomes))

    def _priced(self, outcome: Outcome) -> Outcome:
        found = {
            MONEY: self._of_all(outcome.usage_by_model),
            "judge_cost": self._of_all(outcome.judge_usage),
        }
        # A subject may state a cost that has more in it than tokens, and never less.
        stated = outcome.costs
        known = {
            name: max(cost, stated.get(name, 0)) for name, cost in found.items() if cost is not None
        }
        return evolve(outcome, costs={**stated, **known}) if known else outcome

    def _of_all(self, usages: list[Usage]) -> float | None:
        costs = list(map(self.cost, usages))
        return sum(filter(None, costs)) if costs and None not in costs else None
