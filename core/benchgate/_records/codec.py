"""A scorecard to and from JSON text."""

import math
import sys
from collections.abc import Iterator, Mapping

import msgspec
from attrs import evolve

from .._blocks import batches
from .._errors import BadInput
from .._plain import plain
from .._secrets import holds_a_known_secret, redact
from ..text import count, quoted
from . import schema
from .change import Change
from .costs import require_a_cost
from .outcome import Status
from .outcomes import Outcomes
from .scale import Scale
from .schema import Row, StoredCard, StoredDefinition
from .scorecard import Definition, RowCard, Scorecard

_TOTALS = ("cases", "passed", "errors", "skipped")
_encode = msgspec.json.Encoder().encode
_decode_row = msgspec.json.Decoder(Row).decode
_NEXT_OUTCOME = ",\n    "


def decode(text: str | bytes) -> Scorecard:
    try:
        # First, since a newer format may differ in any other way.
        version = msgspec.json.decode(text, type=schema.Versioned).version
        if not 1 <= version <= schema.VERSION:
            age = "newer than this release reads; upgrade benchgate" if version > 0 else "unknown"
            raise BadInput(f"version: format {version} is {age}")
        stored = schema.upgraded(msgspec.json.decode(text, type=StoredCard))
        try:
            outcomes = _outcomes(stored)
        except msgspec.ValidationError:
            # Decoded as a whole, the file gives the same error with its place.
            msgspec.json.decode(text, type=schema.Rows)
            raise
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
        stated, found = getattr(stored, total), getattr(card, total)
        if stated != found:
            raise BadInput(f"{total}: says {stated}, but the outcomes hold {found}; run it again")
    _require_numbers(card)
    if stored.definition.digest != card.definition.digest:
        raise BadInput("definition.digest: does not match the definition; run it again")
    return card


def _definition(stored: StoredDefinition) -> Definition:
    ranges = {} if stored.ranges is msgspec.UNSET else stored.ranges
    return Definition(stored.version, stored.settings, stored.conditions, ranges)


def _outcomes(stored: StoredCard) -> Outcomes:
    outcomes, timings = Outcomes(), stored.timings
    # Each is let go as it is read, so that the columns can take its room.
    stored.outcomes.reverse()
    for batch in batches(stored.outcomes.pop() for _ in range(len(stored.outcomes))):
        outcomes.add_columns(schema.columns_from(list(map(_decode_row, batch))))
    if timings is not None and len(timings) != len(outcomes):
        raise BadInput(f"timings: has {len(timings):,}, for {count(len(outcomes), 'outcome')}")
    if timings is None or timings.count(None) == len(timings):
        return outcomes
    return outcomes.replacing(seconds=timings)


def _require_numbers(card: Scorecard) -> None:
    """Raise `BadInput` for a number that cannot be. msgspec would write a NaN as null."""
    for name, value in card.metrics.items():
        if not abs(value) <= sys.float_info.max:
            raise BadInput(f"metrics: {name} is not a finite number")
    outcomes = card.outcomes
    scales = {name: Scale(name, *ends) for name, ends in card.definition.ranges.items()}
    for name, scale in scales.items():
        if scale.worst == scale.best or not all(map(math.isfinite, scale.ends)):
            raise BadInput(f"the range of {quoted(name)} needs two different, finite ends")
    numbers = zip(*map(outcomes.column, ("status", "scores", "costs", "seconds")), strict=True)
    for row, (status, scores, costs, seconds) in enumerate(numbers):
        is_timed_well = seconds is None or 0 <= seconds < math.inf
        if scores or costs or status is None or not is_timed_well:
            try:
                if status is None and not scores:
                    raise BadInput("has neither a status nor a score")
                _require_in_range(scores, scales)
                for name, cost in [*costs.items(), ("seconds", seconds or 0)]:
                    require_a_cost(name, cost)
            except BadInput as error:
                raise BadInput(f"outcome {quoted(outcomes[row].name)}: {error}") from None


def _require_in_range(scores: Mapping[str, float], scales: Mapping[str, Scale]) -> None:
    for name, score in scores.items():
        if name not in scales:
            raise BadInput(f"the score {quoted(name)} has no range in the definition")
        if not scales[name].holds(score):
            raise BadInput(f"the score {quoted(name)} is {score}, which is outside its range")


def encode(card: Scorecard) -> Iterator[str]:
    """The JSON in pieces, with one outcome a line, so that `diff` and `grep` work on it.

    Secrets are redacted field by field, since a weak password may spell a key or a part of an id.
    """
    _require_numbers(card)
    head = _head(card)
    if holds_a_known_secret(head) or redact(card.subject) != card.subject:
        head = _head(_redacted(card))
    yield head
    yield ',\n  "outcomes": [\n    '
    for number, batch in enumerate(batches(schema.rows_from(card.outcomes))):
        if number:
            yield _NEXT_OUTCOME
        yield _lines(batch)
    yield "\n  ]"
    # On a line of their own, so that the outcomes of two equal runs are the same bytes.
    if card.outcomes.has("seconds"):
        yield ',\n  "timings": ' + _encode(list(card.outcomes.column("seconds"))).decode()
    yield "\n}\n"


def _redacted(card: Scorecard) -> Scorecard:
    definition = evolve(card.definition, settings=plain(card.definition.settings))
    origin = plain(card.provenance)
    return evolve(card, subject=redact(card.subject), definition=definition, provenance=origin)


def _lines(batch: list[Row]) -> str:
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
        "version": schema.VERSION,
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
