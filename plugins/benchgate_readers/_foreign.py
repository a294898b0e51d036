"""What the readers share: choosing one part of a file, and turning scores into passes."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from benchgate import BadInput, Definition, Outcome, Reader, Scorecard, Source, Status, blamed_on
from benchgate.text import quoted, some
from benchgate.units import exact

_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


class Foreign(Reader):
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
        # For its error, if they hold what a scorecard cannot.
        json.dumps(settings, allow_nan=False, ensure_ascii=False).encode()
        definition = Definition("1", {k: v for k, v in settings.items() if v is not None})
        return Scorecard(self.name, text(subject), outcomes, definition)


def document(source: Source, *keys: str) -> Any:
    """The file, if it is a JSON object with these keys. NaN is allowed, as others write it."""
    with suppress(ValueError, RecursionError):
        if all(f'"{key}"' in source.text for key in keys):
            found = json.loads(source.text)
            return found if isinstance(found, dict) and found.keys() >= set(keys) else None
    return None


def text(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()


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


def threshold(source: Source) -> float | None:
    with blamed_on("threshold"):
        return float(exact(source.choices["threshold"])) if "threshold" in source.choices else None


def scored(case: str, score: object, least: float | None) -> Status:
    if not isinstance(score, int | float) or not math.isfinite(score):
        raise BadInput(f"case {quoted(case)} has the score {quoted(score)}, which is not a number")
    if least is None and score not in (0, 1):
        raise BadInput(
            f"case {quoted(case)} has the partial score {score}. "
            "Say what passes, as with --set threshold=0.5."
        )
    return Status.PASSED if score >= (1 if least is None else least) else Status.FAILED


def unfinished(why: str) -> Outcome:
    """Stands for cases that never ran, where the file cannot name them."""
    return Outcome(f"({text(why)})", Status.PENDING)
