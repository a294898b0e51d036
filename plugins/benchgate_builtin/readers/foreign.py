"""What the readers share: choosing one part of a file, scores, usage, and totals."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

from attrs import evolve

from benchgate import (
    BadInput,
    Columns,
    Definition,
    Outcome,
    Reader,
    Scorecard,
    Source,
    Status,
    blamed_on,
    unique_keys,
)
from benchgate.text import column_key, encodable, quoted, some
from benchgate.units import exact

_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_RESULTS = ("score", "cost", "seconds", "tokens")
# Several readers look at one file, which is parsed once.
_PARSED: WeakKeyDictionary[Source, Any] = WeakKeyDictionary()


class Foreign(Reader):
    @classmethod
    def takes(cls, key: str) -> bool:
        return key in cls.choices or ("range" in cls.choices and Columns.takes(key))

    @abstractmethod
    def convert(self, source: Source) -> Scorecard: ...

    def read(self, source: Source) -> Scorecard:
        with blamed_on(source.path):
            try:
                return self.convert(source)
            except BadInput:
                raise
            except _MISSHAPEN as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise BadInput(f"is not as {self.name} writes it: {cause}") from None

    def card(self, subject: object, outcomes: Iterable[Outcome], **settings: Any) -> Scorecard:
        _require_storable(settings)
        definition = Definition("1", {k: v for k, v in settings.items() if v is not None})
        return Scorecard(self.name, text(subject), outcomes, definition)


def recorded(
    card: Scorecard, provenance: Mapping[str, Any], conditions: Mapping[str, Any] | None = None
) -> Scorecard:
    """The card, with what its file says of the run. What is empty in `provenance` is unknown."""
    known = {"planned": False} | {key: value for key, value in provenance.items() if value}
    definition = evolve(card.definition, conditions=conditions or {})
    _require_storable([known, conditions])
    return evolve(card, definition=definition, provenance=known)


def noting(card: Scorecard, *notes: str) -> Scorecard:
    """The card, with more for the verdict to say."""
    if not notes:
        return card
    return evolve(card, provenance={**card.provenance, "notes": [*card.origin.notes, *notes]})


def _require_storable(data: object) -> None:
    """Raise `ValueError` or `TypeError` for what a scorecard cannot hold."""
    json.dumps(data, allow_nan=False, ensure_ascii=False).encode()


def zoned(time: object) -> str | None:
    """An ISO time, if it has a zone."""
    with suppress(ValueError):
        if (found := datetime.fromisoformat(str(time))).tzinfo:
            return found.isoformat(timespec="seconds")
    return None


def parse(written: str | bytes) -> Any:
    """JSON in which NaN is allowed, as others write it, but no key is given twice."""
    return json.loads(written, object_pairs_hook=unique_keys)


def parsed(source: Source) -> Any:
    """The file as JSON, or `BadInput` that names it."""
    if source not in _PARSED:
        written = source.text
        try:
            _PARSED[source] = parse(written)
        except ValueError as error:
            raise BadInput(f"{source.path}: not valid JSON: {error}") from None
        except RecursionError:
            raise BadInput(f"{source.path}: its JSON is nested too deeply") from None
    return _PARSED[source]


def document(source: Source, *keys: str) -> Any:
    """The file, if it is a JSON object with these keys."""
    with suppress(BadInput):
        if all(f'"{key}"' in source.text for key in keys):
            found = parsed(source)
            return found if isinstance(found, dict) and found.keys() >= set(keys) else None
    return None


def text(value: object) -> str:
    return encodable(str(value))


def require_version(found: object, known: int) -> None:
    if found != known:
        raise BadInput(f"its format is version {quoted(found)}, and only {known} is known")


def choose(source: Source, kind: str, among: Iterable[str]) -> str:
    """The one that there is, or that the user named. Several are never pooled."""
    names = list(dict.fromkeys(among))
    chosen = source.choices.get(kind, names[0] if len(names) == 1 else None)
    if chosen is None or chosen not in names:
        problem = f"has no {kind} {quoted(chosen)}, but" if chosen else f"needs one {kind}, and has"
        how = f"Choose with --set {kind}=NAME, or for this side alone with FILE#{kind}=NAME."
        raise BadInput(f"{problem} {some([repr(name) for name in names], 20) or 'none'}. {how}")
    return chosen


def number(case: str, score: object) -> float:
    """A score, which may be written as text. NaN if there is none."""
    if score is None:
        return math.nan
    if isinstance(score, int | float | str):
        with suppress(ValueError):
            return float(_WORDS.get(str(score).strip().lower(), score))
    raise BadInput(f"case {quoted(case)} has the score {quoted(score)}, which is not a number")


class Grades:
    """One file's scores, and what they say of passing.

    With a `threshold`, or where all are 0 or 1, cases pass or fail. Otherwise they are only scored.
    """

    def __init__(self, source: Source, scores: Iterable[float], name: str | None = None) -> None:
        given = source.choices.get("threshold")
        with blamed_on("threshold"):
            self.threshold = None if given is None else float(exact(given))
        self.columns = Columns(source.choices, name)
        self._scale = self.columns.scales["score"]
        is_binary = all(score in (0, 1) for score in scores if math.isfinite(score))
        self._are_passes = is_binary and self._scale.ends == (0, 1)

    def status(self, case: str, score: float) -> Status | None:
        if not math.isfinite(score):
            return Status.ERROR
        if self.threshold is not None:
            has_passed = (score - self.threshold) * self._scale.width >= 0
            return Status.PASSED if has_passed else Status.FAILED
        if self._are_passes:
            return Status.PASSED if score else Status.FAILED
        with blamed_on(f"case {quoted(case)}"):
            self._scale.read(score)
        return None

    def numbers(
        self, score: float, results: Mapping[str, Any], about: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """Keywords for an `Outcome`, from its score and its further `results`.

        What the file says `about` the case is to slice by, and never its score or its cost.
        """
        tags = {name: cell for name, cell in _cells(about or {}).items() if name not in _RESULTS}
        cells = {
            k: v for k, v in (tags | _cells(results)).items() if not self.columns.is_the_score(k)
        }
        cells["score"] = score if math.isfinite(score) else None
        return dict(self.columns.sort(cells))


def _cells(named: Mapping[str, Any]) -> dict[str, Any]:
    return {column_key(text(name)): cell for name, cell in named.items() if _is_plain(cell)}


def _is_plain(cell: object) -> bool:
    return isinstance(cell, str | int) or (isinstance(cell, float) and math.isfinite(cell))


def unfinished(why: str) -> Outcome:
    """Stands for cases that never ran, where the file cannot name them."""
    return Outcome(f"({text(why)})", Status.PENDING)


def unaccounted(what: str, said: Any, found: int) -> Iterator[Outcome]:
    """Keeps a file from passing if its own total, where it has one, is more than we found."""
    if said is not None and said > found:
        yield unfinished(f"its totals tell of {said:,} {what}, and it holds {found:,}")


def overrated(said: Any, mean: float, cases: int) -> Iterator[Outcome]:
    """Keeps a file from passing if its own mean score tells of a failure that we did not find."""
    # Less than a whole case, to allow for rounding.
    if isinstance(said, int | float) and (mean - said) * cases > 0.75:
        yield unfinished(f"its totals give a mean of {said:.4g}, and its cases {mean:.4g}")
