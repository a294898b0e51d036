"""`[prices]`: the nearest configuration's, or a policy's with what the change may add."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from benchgate import BadInput, Prices, Scorecard, blamed_on, config_in, find_config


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
