"""The scorecard: what one subject did on one set of cases."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any

from attrs import field, frozen

from ._change import Change
from ._errors import BadInput
from .text import quoted
from .units import share

SKIP_BUDGET = Fraction(5, 100)
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def digest(*parts: object) -> str:
    """A short fingerprint of text, bytes, and anything else that JSON can hold."""
    found = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            kind, data = b"s", part.encode(errors="surrogatepass")
        else:
            kind, data = (b"b", part) if type(part) is bytes else (b"j", _canonical(part).encode())
        found.update(b"%b%d:" % (kind, len(data)))
        found.update(data)
    return found.hexdigest()[:16]


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    SKIPPED = "skipped"
    PENDING = "pending"


SCORED = frozenset({Status.PASSED, Status.FAILED})


@frozen
class Usage:
    """The tokens that a subject spent, and the model that it spent them on."""

    input_tokens: int
    output_tokens: int
    model: str | None = None

    def __attrs_post_init__(self) -> None:
        if not all(type(n) is int and n >= 0 for n in (self.input_tokens, self.output_tokens)):
            raise BadInput("token counts must be whole numbers, 0 or more")


def unit_of(case: str, group: str | None) -> str:
    """The name of the piece of evidence that a case belongs to."""
    return f"case {case}" if group is None else f"group {group}"


@frozen
class Outcome:
    """One planned case, or one repeat of it."""

    id: str
    status: Status
    repeat: int = 0
    group: str | None = None
    digest: str | None = None
    detail: str = ""
    values: Mapping[str, Any] = field(factory=dict)
    must_pass: bool = False
    usage: Usage | None = None

    @property
    def unit(self) -> str:
        return unit_of(self.id, self.group)

    @property
    def name(self) -> str:
        return f"{self.id} (repeat {self.repeat})" if self.repeat else self.id


@frozen
class Definition:
    """What decided the scoring: the suite's version and its settings.

    `conditions` must agree too, such as a local suite's code. Format 1 did not record them, so
    one that only one card has is named in the verdict, and refuses nothing.
    """

    version: str = "1"
    settings: Mapping[str, Any] = field(factory=dict)
    conditions: Mapping[str, Any] = field(factory=dict)

    @property
    def digest(self) -> str:
        return digest(self.version, dict(self.settings))


def _in_order(outcomes: Iterable[Outcome]) -> tuple[Outcome, ...]:
    ordered = tuple(sorted(outcomes, key=attrgetter("id", "repeat")))
    for one, other in pairwise(ordered):
        if one.id == other.id and one.repeat == other.repeat:
            raise BadInput(f"the id {quoted(one.id)} is repeated; give each case its own")
    return ordered


@frozen
class Scorecard:
    """Outcomes are kept in order of id, and every total is derived from them."""

    suite: str
    subject: str
    outcomes: tuple[Outcome, ...] = field(converter=_in_order, repr=False)
    definition: Definition = field(factory=Definition)
    rules: tuple[str, ...] = ("beats",)
    guards: tuple[str, ...] = ()
    metrics: Mapping[str, float] = field(factory=dict, repr=False)
    provenance: Mapping[str, Any] = field(factory=dict, eq=False, repr=False)
    # Only a baseline that was run at an earlier commit has this.
    change: Change | None = field(default=None, repr=False)

    @cached_property
    def _tally(self) -> Counter[Status]:
        return Counter(map(attrgetter("status"), self.outcomes))

    @property
    def cases(self) -> int:
        return len(self.outcomes)

    @property
    def passed(self) -> int:
        return self._tally[Status.PASSED]

    @property
    def failed(self) -> int:
        return self._tally[Status.FAILED]

    @property
    def errors(self) -> int:
        return self._tally[Status.ERROR]

    @property
    def skipped(self) -> int:
        return self._tally[Status.SKIPPED]

    @property
    def pending(self) -> int:
        return self._tally[Status.PENDING]

    @property
    def counted(self) -> int:
        """The denominator of every rate: errors are in it, skipped cases are not."""
        return self.cases - self.skipped

    def names(self, status: Status) -> list[str]:
        return [outcome.name for outcome in self.outcomes if outcome.status is status]

    def beats(self, base: "Scorecard") -> bool | None:
        """Strictly more passes than `base`, or None when the two cannot be compared."""
        from ._pairing import leads

        return leads(self, base, Fraction(0))

    def meets(self, floor: float | Fraction) -> bool:
        """The pass rate reaches `floor`. An empty, unfinished or much skipped run never does."""
        needed = share(floor) * self.counted
        whole = not self.pending and self.skipped <= SKIP_BUDGET * self.cases
        return whole and self.passed + self.failed > 0 and self.passed >= needed
