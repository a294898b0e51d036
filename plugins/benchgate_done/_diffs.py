"""The difference between two units, to show."""

import difflib
from functools import lru_cache
from itertools import takewhile

from ._units import Unit

_LONGEST = 2000
_CONTEXT = 2
# Of a constant or a mark, which many tests may share and each one shows.
_LONGEST_SHARED = 300


def diff(then: Unit | None, now: Unit | None) -> str:
    old, new = (unit.context if unit else () for unit in (then, now))
    lost = tuple(each for each in old if each not in new)
    gained = tuple(each for each in new if each not in old)
    shared = _context_diff(lost, gained) if then and now else ""
    own = _lines_diff(then.source if then else "", now.source if now else "")
    return "\n".join(filter(None, (shared, own)))


@lru_cache(maxsize=256)
def _context_diff(old: tuple[str, ...], new: tuple[str, ...]) -> str:
    lines = _lines_diff("\n".join(old), "\n".join(new)).splitlines()
    removed, added = ([line for line in lines if line.startswith(sign)] for sign in "-+")
    start = _alike(removed[0][1:], added[0][1:]) if removed and added else 0
    return "\n".join(_excerpt(line, start) for line in lines[:_LONGEST_SHARED])


def _excerpt(line: str, start: int) -> str:
    """Of a long line, the part where the two sides begin to differ."""
    if len(line) <= _LONGEST_SHARED:
        return line
    lead = 40
    shown = line if start < 2 * lead else f"{line[:lead]} ... {line[start - lead :]}"
    return shown if len(shown) <= 4 * lead else f"{shown[: 4 * lead]} ..."


def _alike(one: str | list[str], other: str | list[str]) -> int:
    """The length of their common start."""
    pairs = zip(one, other, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _lines_diff(old: str, new: str) -> str:
    if old == new:
        return ""
    then, now = old.splitlines(), new.splitlines()
    start = max(_alike(then, now) - _CONTEXT, 0)
    then, now = then[start:][:_LONGEST], now[start:][:_LONGEST]
    lines = list(difflib.unified_diff(then, now, lineterm="", n=_CONTEXT))[2:]
    return "\n".join(line for line in lines if not line.startswith("@@"))
