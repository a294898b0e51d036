"""A scorecard to and from JSON text."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat

import msgspec
from attrs import evolve

from .._blocks import batches
from .._errors import BadInput
from .._plain import plain
from .._secrets import holds_a_known_secret, redact
from ..text import count, quoted
from .change import Change
from .costs import require_a_cost
from .outcome import Status
from .outcomes import Outcomes
from .schema import (
    VERSION,
    Listed,
    StoredCard,
    StoredDefinition,
    StoredOutcome,
    Versioned,
    columns_of,
    stored_outcomes,
    upgraded,
)
from .scorecard import Definition, RowCard, Scorecard

_TOTALS = ("cases", "passed", "errors", "skipped")
_encode = msgspec.json.Encoder().encode
_decode_outcomes = msgspec.json.Decoder(list[StoredOutcome]).decode
_NEXT_OUTCOME = ",\n    "
_BETWEEN_OUTCOMES = re.compile(rb",\r?\n    (?=\{)")
_PIECE = 2**18


def decode(text: str | bytes) -> Scorecard:
    try:
        # First, since a newer format may differ in any other way.
        version = msgspec.json.decode(text, type=Versioned).version
        if not 1 <= version <= VERSION:
            age = "newer than this release reads; upgrade benchgate" if version > 0 else "unknown"
            raise BadInput(f"version: format {version} is {age}")
        stored = upgraded(msgspec.json.decode(text, type=StoredCard))
        outcomes = _outcomes(stored, text)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"not a valid scorecard: {error}") from None
    kind = RowCard if stored.kind == "rows" else Scorecard
    card = kind(
        stored.suite,
        stored.subject,
        outcomes,
        _definition(stored.definition),
        stored.rules,
        stored.guards,
        stored.metrics,
        stored.provenance,
        None if stored.change is None else Change(**msgspec.structs.asdict(stored.change)),
    )
    for total in _TOTALS:
        if (stated := getattr(stored, total)) != (found := getattr(card, total)):
            raise BadInput(f"{total}: says {stated}, but the outcomes hold {found}; run it again")
    _require_numbers(card)
    if stored.definition.digest != card.definition.digest:
        raise BadInput("definition.digest: does not match the definition; run it again")
    return card


def _definition(stored: StoredDefinition) -> Definition:
    ranges = {} if stored.ranges is msgspec.UNSET else stored.ranges
    return Definition(stored.version, stored.settings, stored.conditions, ranges)


def _outcomes(stored: StoredCard, text: str | bytes) -> Outcomes:
    try:
        return _gathered(_pieces(memoryview(stored.outcomes)), stored.timings)
    except msgspec.DecodeError:
        # Read whole, the error names its place in the file.
        return _gathered([msgspec.json.decode(text, type=Listed).outcomes], stored.timings)


def _pieces(listed: memoryview) -> Iterator[list[StoredOutcome]]:
    """Cut the list between lines, so that a large card is never held whole as objects."""
    start, opening = 0, b""
    while cut := _BETWEEN_OUTCOMES.search(listed, start + _PIECE):
        yield _decode_outcomes(b"".join([opening, listed[start : cut.start()], b"]"]))
        start, opening = cut.end(), b"["
    yield _decode_outcomes(b"".join([opening, listed[start:]]))


def _gathered(
    pieces: Iterable[list[StoredOutcome]], timings: list[float | None] | None
) -> Outcomes:
    seconds = chain(timings or (), repeat(None))
    outcomes = Outcomes()
    for piece in pieces:
        outcomes.add_columns(columns_of(piece) | {"seconds": list(islice(seconds, len(piece)))})
    if timings is not None and len(timings) != len(outcomes):
        raise BadInput(f"timings: has {len(timings):,}, for {count(len(outcomes), 'outcome')}")
    return outcomes


def _require_numbers(card: Scorecard) -> None:
    """Before writing too, since msgspec would write NaN as null, which could not be read back."""
    _require_finite(card.metrics)
    ranges, outcomes = card.definition.ranges, card.outcomes
    for name, ends in ranges.items():
        if ends[0] == ends[1] or not all(map(math.isfinite, ends)):
            raise BadInput(f"the range of {quoted(name)} needs two different, finite ends")
    numbers = zip(*map(outcomes.column, ("status", "scores", "costs", "seconds")), strict=True)
    for row, (status, scores, costs, seconds) in enumerate(numbers):
        is_timed_well = seconds is None or 0 <= seconds < math.inf
        if scores or costs or status is None or not is_timed_well:
            try:
                _require_in_range(status, scores, ranges)
                for name, cost in [*costs.items(), ("seconds", seconds or 0)]:
                    require_a_cost(name, cost)
            except BadInput as error:
                raise BadInput(f"outcome {quoted(outcomes[row].name)}: {error}") from None


def _require_in_range(
    status: Status | None, scores: Mapping[str, float], ranges: Mapping[str, tuple[float, float]]
) -> None:
    if status is None and not scores:
        raise BadInput("has neither a status nor a score")
    for name, score in scores.items():
        if name not in ranges:
            raise BadInput(f"the score {quoted(name)} has no range in the definition")
        one, other = ranges[name]
        if not (one <= score <= other or other <= score <= one):
            raise BadInput(f"the score {quoted(name)} is {score}, which is outside its range")


def _require_finite(metrics: Mapping[str, float]) -> None:
    if strays := [name for name, value in metrics.items() if not abs(value) <= sys.float_info.max]:
        raise BadInput(f"metrics: {strays[0]} is not a finite number")


def encode(card: Scorecard) -> Iterator[str]:
    """In pieces, with one outcome a line, so that `diff` and `grep` work on it.

    Secrets are redacted field by field, since a weak password may spell a key or a part of an id.
    """
    _require_numbers(card)
    head = _head(card)
    if holds_a_known_secret(head) or redact(card.subject) != card.subject:
        head = _head(_redacted(card))
    yield head
    yield ',\n  "outcomes": [\n    '
    for number, batch in enumerate(batches(stored_outcomes(card.outcomes))):
        yield (_NEXT_OUTCOME if number else "") + _lines(batch)
    yield "\n  ]"
    # On a line of their own, so that the outcomes of two equal runs are the same bytes.
    if card.outcomes.has("seconds"):
        yield ',\n  "timings": ' + _encode(list(card.outcomes.column("seconds"))).decode()
    yield "\n}\n"


def _redacted(card: Scorecard) -> Scorecard:
    definition = evolve(card.definition, settings=plain(card.definition.settings))
    origin = plain(card.provenance)
    return evolve(card, subject=redact(card.subject), definition=definition, provenance=origin)


def _lines(batch: list[StoredOutcome]) -> str:
    text = _NEXT_OUTCOME.encode().join(map(_encode, batch)).decode()
    causes = (outcome.detail for outcome in batch if outcome.status is Status.ERROR)
    if not holds_a_known_secret(text) and all(redact(cause) == cause for cause in causes):
        return text
    for outcome in batch:
        outcome.detail, outcome.values = redact(outcome.detail), plain(outcome.values)
        if outcome.tags:
            outcome.tags = plain(outcome.tags)
    return _NEXT_OUTCOME.join(_encode(outcome).decode() for outcome in batch)


def _head(card: Scorecard) -> str:
    definition = card.definition
    head: dict[str, object] = {
        "version": VERSION,
        "kind": "rows" if isinstance(card, RowCard) else "cases",
        "suite": card.suite,
        "subject": card.subject,
        "definition": StoredDefinition(
            definition.version,
            dict(definition.settings),
            definition.digest,
            dict(definition.conditions),
            dict(definition.ranges) or msgspec.UNSET,
        ),
        "rules": card.rules,
        "guards": card.guards,
        **{total: getattr(card, total) for total in _TOTALS},
        "metrics": dict(card.metrics),
        "provenance": dict(card.provenance),
    }
    if card.change is not None:
        head["change"] = card.change
    return msgspec.json.format(_encode(head)).decode().removesuffix("\n}")
