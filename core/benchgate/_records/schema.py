"""The shape of a scorecard's JSON, which `scorecard.schema.json` describes too.

This one edge uses msgspec, which reads a large card several times faster than json and cattrs.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, Literal

import msgspec
from attrs import asdict
from msgspec import UNSET, Struct, UnsetType

from .outcome import NOTHING, Status, Usage
from .outcomes import Outcomes

VERSION = 2
# Format 1 had no `kind`. Its cards of rows were those with these default rules.
_FORMAT_1_ROW_RULES = {"accounted", "calibration", "ratchet"}


class Versioned(Struct):
    version: int


class StoredDefinition(Struct, forbid_unknown_fields=True):
    version: str
    settings: dict[str, Any]
    digest: str
    conditions: dict[str, Any] = {}
    ranges: dict[str, tuple[float, float]] | UnsetType = UNSET


class StoredOutcome(Struct, forbid_unknown_fields=True, gc=False):
    """What is unset is left out of the file."""

    id: str
    status: Status | None
    repeat: int = 0
    group: str | None = None
    digest: str | None = None
    detail: str = ""
    values: dict[str, Any] = {}
    must_pass: bool = False
    usage: Usage | None = None
    scores: dict[str, float] | UnsetType = UNSET
    costs: dict[str, float] | UnsetType = UNSET
    tags: dict[str, str] | UnsetType = UNSET


_FIELDS = StoredOutcome.__struct_fields__
_OMITTED_IF_EMPTY = ("scores", "costs", "tags")


def stored_outcomes(outcomes: Outcomes) -> Iterator[StoredOutcome]:
    columns = {name: outcomes.column(name) for name in _FIELDS}
    columns["usage"] = (_usage(usage) if usage else None for usage in columns["usage"])
    for name in _OMITTED_IF_EMPTY:
        columns[name] = (dict(cells) if cells else UNSET for cells in columns[name])
    return map(StoredOutcome, *columns.values())


def columns_of(stored: list[StoredOutcome]) -> dict[str, list[Any]]:
    """For `Outcomes.add_columns`."""
    columns = {name: list(map(attrgetter(name), stored)) for name in _FIELDS}
    for name in ("values", *_OMITTED_IF_EMPTY):
        if any(columns[name]):
            columns[name] = [cells or NOTHING for cells in columns[name]]
        else:
            del columns[name]
    return columns


def _usage(usage: Usage) -> Any:
    stored = asdict(usage)
    if not usage.cached_tokens:
        del stored["cached_tokens"]
    return stored


class StoredChange(Struct, forbid_unknown_fields=True):
    """The fields of `Change`."""

    everyday: tuple[str, ...]
    added: tuple[str, ...]
    relabelled: dict[str, str]
    reworded: dict[str, str]
    removed: tuple[str, ...]


class Listed(Struct):
    outcomes: list[StoredOutcome]


class StoredCard(Versioned, forbid_unknown_fields=True):
    suite: str
    subject: str
    definition: StoredDefinition
    rules: tuple[str, ...]
    guards: tuple[str, ...]
    cases: int
    passed: int
    errors: int
    skipped: int
    metrics: dict[str, int | float]
    provenance: dict[str, Any]
    # A list of `StoredOutcome`, which is read a piece at a time.
    outcomes: msgspec.Raw
    kind: Literal["cases", "rows"] = "cases"
    change: StoredChange | None = None
    # The seconds of each outcome, in their order.
    timings: list[float | None] | None = None


def upgraded(card: StoredCard) -> StoredCard:
    """A card of any earlier format, as the present one. But for `kind`, 2 only adds keys to 1."""
    if card.version == 1 and _FORMAT_1_ROW_RULES.intersection(card.rules):
        card = msgspec.structs.replace(card, kind="rows")
    return msgspec.structs.replace(card, version=VERSION)
