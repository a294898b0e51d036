"""The scorecard: what one subject did on one set of cases."""

import hashlib
import json
import re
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
from ._evidence import typical_size, units_of
from .text import quoted, some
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
            kind, data = (
                (b"b", part) if isinstance(part, bytes) else (b"j", _canonical(part).encode())
            )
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

    @cached_property
    def units(self) -> list[str] | None:
        """Each outcome's unit of evidence; None if each is one of its own."""
        digests = [outcome.digest for outcome in self.outcomes]
        known = len(digests) - digests.count(None)
        has_copies = len(set(digests) - {None}) < known
        if has_copies or any(o.repeat or o.group is not None for o in self.outcomes):
            return units_of(self.outcomes, digests)
        return None

    @property
    def independent_cases(self) -> float:
        """How many cases the counted ones weigh, with repeats, groups and copies allowed for."""
        if self.units is None or not self.counted:
            return self.counted
        pairs = zip(self.units, self.outcomes, strict=True)
        return self.counted / typical_size([u for u, o in pairs if o.status is not Status.SKIPPED])

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval of the pass rate, on the independent cases."""
        from .stats import wilson

        cases = self.independent_cases
        return wilson(cases * self.passed / self.counted, cases)

    @cached_property
    def models(self) -> list[str]:
        """Those that answered, by the word of their servers."""
        return sorted({o.usage.model for o in self.outcomes if o.usage and o.usage.model})

    @property
    def title(self) -> str:
        """The subject, and the models that answered, unless that is just the one that it names."""
        served = self.models
        named = re.split(r"[\s=]+", self.subject.partition(":")[2])
        if not served[1:] and set(served) <= {word.strip("'\"") for word in named}:
            return self.subject
        return f"{self.subject} (served by {some(served)})"

    def is_same_run(self, other: "Scorecard") -> bool:
        """Whether both are of one run, as a copy is. Tables and format 1 do not say."""
        run = self.provenance.get("run")
        return run is not None and run == other.provenance.get("run")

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
