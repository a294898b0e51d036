"""Which cases are one piece of evidence: repeats, those of one group, and those of one content."""

from collections.abc import Iterable, Sequence
from typing import Protocol


class Grouped(Protocol):
    """A case or an outcome."""

    @property
    def id(self) -> str: ...

    @property
    def group(self) -> str | None: ...


def units_of(cases: Sequence[Grouped], digests: Sequence[str | None]) -> list[str]:
    """The name of each one's unit of evidence. Two groups that share a content are one."""
    return units_from((case.id for case in cases), (case.group for case in cases), digests)


def units_from(
    ids: Iterable[str], groups: Iterable[str | None], digests: Iterable[str | None]
) -> list[str]:
    """The name of each case's unit, by a union-find: `joined` leads from a unit to its parent."""
    cases = zip(ids, groups, strict=True)
    units = [f"case {name}" if group is None else f"group {group}" for name, group in cases]
    joined: dict[str, str] = {}

    def root(unit: str) -> str:
        while unit in joined:
            # Halving the path keeps a long chain of copies from taking quadratic time.
            joined[unit] = joined.get(joined[unit], joined[unit])
            unit = joined[unit]
        return unit

    first_with: dict[str, str] = {}
    for unit, digest in zip(units, digests, strict=True):
        if digest is not None and first_with.setdefault(digest, unit) != unit:
            kept, other = sorted((root(first_with[digest]), root(unit)))
            if kept != other:
                joined[other] = kept
    return list(map(root, units)) if joined else units
