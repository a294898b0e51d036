"""`[prices]`: the nearest configuration's, or a policy's with what the change may add or raise."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from attrs import evolve

from benchgate import BadInput, Prices, Scorecard, blamed_on, config_in, find_config
from benchgate._records.prices import Price


class PolicyPrices(Prices):
    """For each kind of token, the higher of the policy's price and the change's `own`.

    A higher price for the baseline would help the change. So in a verdict, a model that the
    baseline uses keeps the policy's price, on both sides.
    """

    def __init__(self, pinned: Prices, own: Prices) -> None:
        super().__init__()
        self._pinned = pinned
        for model, price in {**own, **pinned}.items():
            theirs, ours = pinned.of_model(model), own.of_model(model)
            self[model] = _higher(theirs, ours) if theirs and ours else price

    def applied_to_pair(self, card: Scorecard, base: Scorecard) -> tuple[Scorecard, Scorecard]:
        ours, theirs = Prices(), Prices(self._pinned)
        of_base = _models_of(base)
        for model in _models_of(card):
            if (price := self.of_model(model)) is None:
                continue
            if model in of_base:
                pinned = self._pinned.of_model(model) or price
                if pinned.cache_write is None:
                    pinned = evolve(pinned, cache_write=price.cache_write)
                price = theirs[model] = pinned
            ours[model] = price
        # The change may fill a gap in the baseline's bill, and may not add to one that is whole.
        by_policy = self._pinned.applied_to(base)
        is_whole = None not in by_policy.recorded("costs", "cost")
        return ours.applied_to(card), by_policy if is_whole else theirs.applied_to(base)


def _models_of(card: Scorecard) -> set[str]:
    if "judge_tokens" not in card.cost_names:
        return set(card.models)
    graders = (usage.model for outcome in card.outcomes for usage in outcome.judge_usage)
    return {*card.models, *filter(None, graders)}


def _higher(pinned: Price, own: Price) -> Price:
    cache_write = pinned.cache_write
    if own.cache_write is not None:
        # Where the policy has no price for a write, it is at least that of any other input.
        cache_write = max(own.cache_write, pinned.input if cache_write is None else cache_write)
    return Price(
        max(pinned.input, own.input),
        max(pinned.cached_input, own.cached_input),
        max(pinned.output, own.output),
        cache_write,
    )


def prices_for(cards: Iterable[Scorecard]) -> Prices:
    """The project's prices, if these cards have anything to price."""
    has_a_bill = any(card.models or card.cost_names for card in cards)
    return project_prices() if has_a_bill else Prices()


def project_prices() -> Prices:
    """The nearest configuration's prices. A mistake elsewhere in that file is ignored."""
    path, tables = None, None
    with suppress(BadInput):
        if path := find_config():
            tables = config_in(path).get("prices")
    with blamed_on(path):
        return prices_in(tables or {})


def prices_in(tables: Any) -> Prices:
    if not isinstance(tables, Mapping):
        raise BadInput("prices: expected a table of models")
    return Prices.of(dict(_by_model(tables)))


def _by_model(tables: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    """TOML reads the bare key `gpt-4.1` as a table `gpt-4` that holds a table `1`."""
    for model, table in tables.items():
        if not isinstance(table, Mapping):
            yield model, table
            continue
        inner = {f"{model}.{key}": each for key, each in table.items() if isinstance(each, Mapping)}
        own = {key: each for key, each in table.items() if not isinstance(each, Mapping)}
        yield from _by_model(inner)
        if own or not inner:
            yield model, own
