"""What became of one case."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NoReturn

from attrs import asdict, field, frozen

from .._errors import BadInput


class Status(StrEnum):
    """`error` is no answer at all, and `pending` a case that was planned but never run."""

    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    SKIPPED = "skipped"
    PENDING = "pending"


SCORED = frozenset({Status.PASSED, Status.FAILED})
# With those that have only scores.
ANSWERED = SCORED | {None}


class _Nothing(dict[str, Any]):
    """The one empty mapping that all outcomes share. Each of their own would take 64 bytes."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a record cannot be changed; make another with attrs.evolve")

    def __reduce__(self) -> str:
        return "NOTHING"

    __setitem__ = __ior__ = setdefault = update = _refuse


NOTHING: Mapping[str, Any] = _Nothing()


@frozen
class Usage:
    """The tokens that a subject spent, and the model that it spent them on.

    Among `input_tokens`, `cached_tokens` were read from the server's prompt cache, and
    `cache_write_tokens` were written to it. Reasoning is among `output_tokens`.
    Raises `BadInput` for a count that cannot be.
    """

    input_tokens: int
    output_tokens: int
    model: str | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0

    def __attrs_post_init__(self) -> None:
        counts = (
            self.input_tokens,
            self.output_tokens,
            self.cached_tokens,
            self.cache_write_tokens,
        )
        if not all(type(n) is int and n >= 0 for n in counts):
            raise BadInput("token counts must be whole numbers, 0 or more")
        if self.cached_tokens + self.cache_write_tokens > self.input_tokens:
            raise BadInput(
                "the cached tokens and cache writes are among the input tokens, and cannot be more"
            )

    def as_stored(self) -> dict[str, Any]:
        """The fields as files have them, which is without `cache_write_tokens` if that is 0."""
        stored = asdict(self)
        if not self.cache_write_tokens:
            del stored["cache_write_tokens"]
        return stored

    @staticmethod
    def total(parts: Iterable["Usage"]) -> "Usage":
        """The sum of several, with each of their models named once."""
        listed = list(parts)
        models = sorted({part.model for part in listed if part.model})
        return Usage(
            input_tokens=sum(part.input_tokens for part in listed),
            output_tokens=sum(part.output_tokens for part in listed),
            model=", ".join(models) or None,
            cached_tokens=sum(part.cached_tokens for part in listed),
            cache_write_tokens=sum(part.cache_write_tokens for part in listed),
        )


@frozen(weakref_slot=False)
class Outcome:
    """One planned case, or one repeat of it.

    `status` is None for an answer that has `scores`, and neither passed nor failed.
    A score lies in the range that the card's definition gives it. A cost is 0 or more, and less is
    better. A tag is text to slice by. `values` are whatever else the suite keeps.
    """

    id: str
    status: Status | None
    repeat: int = 0
    group: str | None = None
    digest: str | None = None
    detail: str = ""
    values: Mapping[str, Any] = NOTHING
    must_pass: bool = False
    usage: Usage | None = None
    scores: Mapping[str, float] = NOTHING
    costs: Mapping[str, float] = NOTHING
    # These describe the case, and are no part of what became of it.
    tags: Mapping[str, str] = field(default=NOTHING, eq=False)
    # How long it took, which no two runs share.
    seconds: float | None = field(default=None, eq=False)

    @property
    def judge_usage(self) -> list[Usage]:
        """The usage of each call of a grader, which is no part of `usage`."""
        return self._usages("judge_usage")

    @property
    def usage_by_model(self) -> list[Usage]:
        """The parts of `usage`, each of which has one price."""
        if parts := self._usages("usage_by_model"):
            return parts
        return [self.usage] if self.usage else []

    def _usages(self, key: str) -> list[Usage]:
        try:
            return [Usage(**each) for each in self.values.get(key, ())]
        except TypeError:
            raise BadInput(f"the {key} of {self.name} is damaged") from None

    @property
    def name(self) -> str:
        """How a message names it."""
        return f"{self.id} (repeat {self.repeat})" if self.repeat else self.id
