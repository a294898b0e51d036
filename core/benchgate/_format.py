"""The scorecard as JSON, which `scorecard.schema.json` describes too.

This one edge uses msgspec, which reads a large card several times faster than json and cattrs.
"""

import sys
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import msgspec
from attrs import evolve

from ._change import Change
from ._errors import BadInput
from ._plain import plain
from ._scorecard import Definition, Outcome, Scorecard, Status, Usage
from ._secrets import holds_a_known_secret, redact
from ._suite import Result

VERSION = 2
_TOTALS = ("cases", "passed", "errors", "skipped")
_encode = msgspec.json.Encoder().encode


class _Versioned(msgspec.Struct):
    version: int


class _Definition(msgspec.Struct, forbid_unknown_fields=True):
    version: str
    settings: dict[str, Any]
    digest: str
    conditions: dict[str, Any] = msgspec.field(default_factory=dict)


class _Outcome(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """The fields of `Outcome`, in the same order."""

    id: str
    status: Status
    repeat: int = 0
    group: str | None = None
    digest: str | None = None
    detail: str = ""
    values: dict[str, Any] = msgspec.field(default_factory=dict)
    must_pass: bool = False
    usage: Usage | None = None


class _Change(msgspec.Struct, forbid_unknown_fields=True):
    """The fields of `Change`."""

    everyday: tuple[str, ...]
    added: tuple[str, ...]
    relabelled: dict[str, str]
    reworded: dict[str, str]
    removed: tuple[str, ...]


class _Card(_Versioned, forbid_unknown_fields=True):
    suite: str
    subject: str
    definition: _Definition
    rules: tuple[str, ...]
    guards: tuple[str, ...]
    cases: int
    passed: int
    errors: int
    skipped: int
    metrics: dict[str, int | float]
    provenance: dict[str, Any]
    outcomes: list[_Outcome]
    # Format 2 only adds keys, so this reads format 1 too.
    change: _Change | None = None


_fields = attrgetter(*_Outcome.__struct_fields__)


class _Entry(msgspec.Struct, omit_defaults=True, gc=False):
    """A line of a journal. Format 1 has a whole outcome there, whose other keys the plan holds."""

    id: str
    status: Status
    repeat: int = 0
    detail: str = ""
    values: Mapping[str, Any] = msgspec.field(default_factory=dict)
    usage: Usage | None = None
    touched: Mapping[str, Mapping[str, str]] = msgspec.field(default_factory=dict)


def encode_entry(name: str, repeat: int, status: Status, *result: Any) -> bytes:
    return _encode(_Entry(name, status, repeat, *result)) + b"\n"


def decode_entry(line: bytes) -> tuple[str, int, Result]:
    try:
        found = msgspec.json.decode(line, type=_Entry)
    except msgspec.DecodeError as error:
        raise BadInput(f"an outcome is damaged: {error}") from None
    result = Result(found.status, found.detail, found.values, found.usage, touched=found.touched)
    return found.id, found.repeat, result


def decode(text: str) -> Scorecard:
    try:
        # First, since a newer format may differ in any other way.
        version = msgspec.json.decode(text, type=_Versioned).version
        if not 1 <= version <= VERSION:
            age = "newer than this release reads; upgrade benchgate" if version > 0 else "unknown"
            raise BadInput(f"version: format {version} is {age}")
        stored = msgspec.json.decode(text, type=_Card)
    except msgspec.DecodeError as error:
        raise BadInput(f"not a valid scorecard: {error}") from None
    card = Scorecard(
        stored.suite,
        stored.subject,
        (Outcome(*fields) for fields in map(msgspec.structs.astuple, stored.outcomes)),
        Definition(
            stored.definition.version, stored.definition.settings, stored.definition.conditions
        ),
        stored.rules,
        stored.guards,
        stored.metrics,
        stored.provenance,
        None if stored.change is None else Change(**msgspec.structs.asdict(stored.change)),
    )
    for total in _TOTALS:
        if (stated := getattr(stored, total)) != (found := getattr(card, total)):
            raise BadInput(f"{total}: says {stated}, but the outcomes hold {found}; run it again")
    _require_finite(card.metrics)
    if stored.definition.digest != card.definition.digest:
        raise BadInput("definition.digest: does not match the definition; run it again")
    return card


def _require_finite(metrics: Mapping[str, float]) -> None:
    if strays := [name for name, value in metrics.items() if not abs(value) <= sys.float_info.max]:
        raise BadInput(f"metrics: {strays[0]} is not a finite number")


def encode(card: Scorecard) -> str:
    text = _encoded(card)
    causes = [card.subject, *(o.detail for o in card.outcomes if o.status is Status.ERROR)]
    if not holds_a_known_secret(text) and all(redact(cause) == cause for cause in causes):
        return text
    # Field by field, since a weak password may spell a key, a status or a part of an id.
    outcomes = (evolve(o, detail=redact(o.detail), values=plain(o.values)) for o in card.outcomes)
    origin, definition = plain(card.provenance), card.definition
    definition = evolve(definition, settings=plain(definition.settings))
    return _encoded(
        evolve(
            card,
            subject=redact(card.subject),
            outcomes=outcomes,
            definition=definition,
            provenance=origin,
        )
    )


def _encoded(card: Scorecard) -> str:
    """One outcome a line, so that `diff` and `grep` work on it."""
    # msgspec would write these as null, which no release could read back.
    _require_finite(card.metrics)
    definition = card.definition
    head = {
        "version": VERSION,
        "suite": card.suite,
        "subject": card.subject,
        "definition": _Definition(
            definition.version,
            dict(definition.settings),
            definition.digest,
            dict(definition.conditions),
        ),
        "rules": card.rules,
        "guards": card.guards,
        **{total: getattr(card, total) for total in _TOTALS},
        "metrics": dict(card.metrics),
        "provenance": dict(card.provenance),
    }
    if card.change is not None:
        head["change"] = card.change
    top = msgspec.json.format(_encode(head)).removesuffix(b"\n}")
    outcomes = b",\n    ".join(_encode(_Outcome(*_fields(outcome))) for outcome in card.outcomes)
    return (b'%b,\n  "outcomes": [\n    %b\n  ]\n}\n' % (top, outcomes)).decode()
