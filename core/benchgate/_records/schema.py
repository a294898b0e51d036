"""The shape of a scorecard's JSON, which `scorecard.schema.json` describes too.

This one edge uses msgspec, which reads a large card several times faster than json and cattrs.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, Literal

import attrs
import msgspec
from msgspec import UNSET, Struct, UnsetType

from .change import Change
from .outcome import NOTHING, Outcome, Usage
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


def _as_stored(field: "attrs.Attribute[Any]") -> tuple[str, Any, Any]:
    default = msgspec.NODEFAULT if field.default is attrs.NOTHING else field.default
    return field.name, field.type, default


# A row of the file has the fields of `Outcome`, but for `seconds`, which are under `timings`.
_FIELDS = [field for field in attrs.fields(Outcome) if field.name != "seconds"]
Row: Any = msgspec.defstruct("Row", map(_as_stored, _FIELDS), forbid_unknown_fields=True, gc=False)


def rows_from(outcomes: Outcomes) -> Iterator[Row]:
    """The outcomes as the file has them. It leaves out empty scores, costs and tags."""
    columns = {field.name: outcomes.column(field.name) for field in _FIELDS}
    columns["usage"] = map(_stored_usage, columns["usage"])
    for name in ("scores", "costs", "tags"):
        columns[name] = (dict(cells) if cells else UNSET for cells in columns[name])
    return map(Row, *columns.values())


def columns_from(rows: list[Row]) -> dict[str, list[Any]]:
    """A list for each field, as `Outcomes.add_columns` takes them."""
    columns = {field.name: list(map(attrgetter(field.name), rows)) for field in _FIELDS}
    columns["values"] = [values or NOTHING for values in columns["values"]]
    return columns


def _stored_usage(usage: Usage | None) -> dict[str, Any] | None:
    if usage is None:
        return None
    stored = usage.as_stored()
    if not usage.cached_tokens:
        del stored["cached_tokens"]
    return stored


# The file has every field of a `Change`.
StoredChange: Any = msgspec.defstruct(
    "Change", [(each.name, each.type) for each in attrs.fields(Change)], forbid_unknown_fields=True
)


class Rows(Struct):
    outcomes: list[Row]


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
    # Each is a `Row`. They are decoded a block at a time, to keep a large card small.
    outcomes: list[msgspec.Raw]
    kind: Literal["cases", "rows"] = "cases"
    change: StoredChange | None = None
    # The seconds of each outcome, in their order.
    timings: list[float | None] | None = None


def upgraded(card: StoredCard) -> StoredCard:
    """A card of any earlier format, as the present one. But for `kind`, 2 only adds keys to 1."""
    if card.version == 1 and _FORMAT_1_ROW_RULES.intersection(card.rules):
        card = msgspec.structs.replace(card, kind="rows")
    return msgspec.structs.replace(card, version=VERSION)
