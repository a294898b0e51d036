"""The scorecard as a file. `scorecard.schema.json` describes the same format."""

import json
from collections.abc import Mapping
from typing import Any

from attrs import asdict, frozen

from ._convert import structure
from ._errors import BadInput, blamed_on
from ._files import Source, StrPath, write_text
from ._registry import plugins
from ._scorecard import Definition, Outcome, Scorecard
from .text import quoted

VERSION = 1
_TOTALS = ("cases", "passed", "errors", "skipped")
_encode = json.JSONEncoder(allow_nan=False).encode


@frozen
class _StoredDefinition:
    version: str
    settings: Mapping[str, Any]
    digest: str


@frozen
class _Stored:
    version: int
    suite: str
    subject: str
    definition: _StoredDefinition
    rules: tuple[str, ...]
    guards: tuple[str, ...]
    cases: int
    passed: int
    errors: int
    skipped: int
    metrics: Mapping[str, float]
    provenance: Mapping[str, Any]
    outcomes: tuple[Outcome, ...]


def load(path: StrPath) -> Scorecard:
    """Read a scorecard, or any file of results that a reader knows."""
    source = Source(path)
    readers = [reader() for reader in plugins().readers.values()]
    for reader in readers:
        if not reader.fallback and reader.knows(source):
            return reader.read(source)
    if isinstance(source.document, dict) and source.document.keys() & {"outcomes", "definition"}:
        with blamed_on(source.path):
            return _from_json(source.document)
    for reader in readers:
        if reader.fallback and reader.knows(source):
            return reader.read(source)
    raise BadInput(f"{path}: is not a scorecard, and no reader knows it.{plugins().trouble}")


def _from_json(document: dict[str, Any]) -> Scorecard:
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise BadInput(f"its format, version {version}, is newer than ours; upgrade benchgate")
    if version != VERSION:
        raise BadInput(f"version: expected {VERSION}, not {quoted(version)}")
    stored = structure(document, _Stored)
    card = Scorecard(
        stored.suite,
        stored.subject,
        stored.outcomes,
        Definition(stored.definition.version, stored.definition.settings),
        stored.rules,
        stored.guards,
        stored.metrics,
        stored.provenance,
    )
    for total in _TOTALS:
        if (stated := getattr(stored, total)) != (found := getattr(card, total)):
            raise BadInput(f"{total}: says {stated}, but the outcomes hold {found}; run it again")
    if stored.definition.digest != card.definition.digest:
        raise BadInput("definition.digest: does not match the definition; run it again")
    return card


def dumps(card: Scorecard) -> str:
    """One outcome a line, so that `diff` and `grep` work on it."""
    head = {
        "version": VERSION,
        "suite": card.suite,
        "subject": card.subject,
        "definition": {**asdict(card.definition), "digest": card.definition.digest},
        "rules": card.rules,
        "guards": card.guards,
        **{total: getattr(card, total) for total in _TOTALS},
        "metrics": dict(card.metrics),
        "provenance": dict(card.provenance),
    }
    top = json.dumps(head, indent=2, allow_nan=False).removesuffix("\n}")
    outcomes = ",\n    ".join(map(_outcome_json, card.outcomes))
    return f'{top},\n  "outcomes": [\n    {outcomes}\n  ]\n}}\n'


def _outcome_json(outcome: Outcome) -> str:
    entry: dict[str, Any] = {
        "id": outcome.id,
        "status": outcome.status,
        "repeat": outcome.repeat,
        "group": outcome.group,
        "digest": outcome.digest,
        "detail": outcome.detail,
        "values": dict(outcome.values),
    }
    if outcome.must_pass:
        entry["must_pass"] = True
    if outcome.usage:
        entry["usage"] = asdict(outcome.usage)
    return _encode(entry)


def save(card: Scorecard, path: StrPath) -> None:
    write_text(path, dumps(card))
