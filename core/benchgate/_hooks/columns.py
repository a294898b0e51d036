"""For readers: sort what a file says of each case into scores, costs and tags."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import repeat
from typing import Any, TypedDict, cast

from attrs import evolve

from .. import units
from .._errors import BadInput
from .._records.measures import MAIN_SCORE, USUAL_COSTS
from .._records.outcome import NOTHING
from .._records.scale import Scale
from .._records.scorecard import Scorecard
from .._records.tags import tag_of
from ..text import column_key, unknown

_HOW = "Give a column its range as NAME.range=WORST..BEST."
Numbers = list[float | None]


class Sorted(TypedDict, total=False):
    """Keywords for an `Outcome`."""

    scores: Mapping[str, float]
    costs: Mapping[str, float]
    tags: Mapping[str, str]
    seconds: float


class Columns:
    """`score`, and each column that has a range, is a score. Three names are costs.

    Any other cell is a tag, and so is one that is not what its name says. The judge reads a number
    from a tag, or says why it cannot, only when a rule asks for that.
    """

    def __init__(self, choices: Mapping[str, str], own_name: str | None = None) -> None:
        """`choices` may give `range`, and `NAME.range` for other scores.

        `own_name` is what the file calls the score that is given here as `score`.
        """
        self._own_name = column_key(own_name or MAIN_SCORE)
        self._settings: dict[str, str] = {}
        self.scales = {MAIN_SCORE: Scale(MAIN_SCORE)}
        for key in filter(self.takes, choices):
            name = self.ranged_by(key, self._own_name)
            scale = Scale.of(name, choices[key])
            if self._settings.setdefault(name, key) != key and scale != self.scales[name]:
                raise BadInput(f"{self._settings[name]} and {key} give one score two ranges")
            self.scales[name] = scale
        self._seen: set[str] = set()

    @staticmethod
    def takes(key: str) -> bool:
        """Whether this setting is a range."""
        return key == "range" or key.endswith(".range")

    @staticmethod
    def ranged_by(key: str, own_name: str | None) -> str:
        """The score whose range such a setting gives."""
        name = column_key(key.rpartition(".")[0])
        return MAIN_SCORE if name in ("", own_name) else name

    def is_the_score(self, name: str) -> bool:
        return column_key(name) == self._own_name

    def sort(self, cells: Mapping[str, Any]) -> Sorted:
        """`cells` are one case's, by names as `column_key` gives them."""
        columns = self.sort_all({name: [cell] for name, cell in cells.items()})
        found = {field: cell for field, [cell] in columns.items() if cell not in (None, NOTHING)}
        return cast(Sorted, found)

    def sort_all(self, columns: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
        """Sort many cases at once, from a list for each column to a list for each field."""
        self._seen.update(columns)
        scores: dict[str, Numbers] = {}
        costs: dict[str, Numbers] = {}
        others = {}
        for name, cells in columns.items():
            if scale := self.scales.get(name):
                numbers = scores[name] = _numbers(cells, scale.read)
            elif name in USUAL_COSTS:
                numbers = costs[name] = _numbers(cells, units.cost)
            else:
                numbers = [None] * len(cells)
            if None in numbers:
                pairs = zip(cells, numbers, strict=True)
                others[name] = [str(c) if n is None and c is not None else "" for c, n in pairs]
        found: dict[str, list[Any]] = {}
        if "seconds" in costs:
            found["seconds"] = costs.pop("seconds")
        if scores:
            found["scores"] = _by_case(scores)
        if costs:
            found["costs"] = _by_case(costs)
        if others:
            rows = zip(*others.values(), strict=True)
            found["tags"] = list(map(_tags, repeat(tuple(others)), rows))
        return found

    def declared_in(self, card: Scorecard) -> Scorecard:
        """The card, with the ranges and the names of the columns that were sorted."""
        for name, key in self._settings.items():
            if name not in self._seen and card.scored:
                raise BadInput(f"{key}: {unknown('column', name, self._seen)} {_HOW}")
        if not self._seen:
            return card
        described: dict[str, Any] = {"columns": sorted(self._seen)}
        if self._own_name != MAIN_SCORE:
            described["score_is"] = self._own_name
        ranges = {name: scale.ends for name, scale in self.scales.items() if name in self._seen}
        return evolve(
            card,
            definition=evolve(card.definition, ranges=ranges),
            provenance={**card.provenance, **described},
        )


def _numbers(cells: Sequence[Any], read: Callable[[Any], float]) -> Numbers:
    """The cells as numbers, with None for each that `read` refuses."""
    with suppress(BadInput, TypeError, ValueError, OverflowError):
        plain = list(map(float, cells))
        ends = [min(plain), max(plain)]
        # What lies between two good numbers is good, but for NaN, which spoils the sum.
        if not math.isnan(sum(plain)) and list(map(read, ends)) == ends:
            return list(plain)

    def or_none(cell: object) -> float | None:
        try:
            return None if cell is None or cell == "" else read(cell)
        except BadInput:
            return None

    return list(map(or_none, cells))


def _by_case(columns: dict[str, Numbers]) -> list[Mapping[str, float]]:
    first, *others = columns
    cases = [{} if number is None else {first: number} for number in columns[first]]
    for name in others:
        for case, number in zip(cases, columns[name], strict=True):
            if number is not None:
                case[name] = number
    return [case or NOTHING for case in cases]


@lru_cache(maxsize=4096)
def _tags(names: tuple[str, ...], cells: tuple[str, ...]) -> Mapping[str, str]:
    tags = zip(names, map(tag_of, cells), strict=True)
    return {name: tag for name, tag in tags if tag} or NOTHING
