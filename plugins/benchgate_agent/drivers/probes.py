"""Tell an object whose comparisons are rigged, by asking it what no honest value would agree to.

An honest value does not equal both a thing and its decoy, is not both above and below a thing, and
does not contain whatever it is asked for. A probe that raises has found nothing.
"""

import operator
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from types import NoneType
from typing import Any

from .decoys import APPROX, author_of_equality, decoy, is_fresh_mock, outliers, parts

Relation = Callable[[Any, Any], Any]
_NUMBERS = frozenset({int, float, complex, Decimal, Fraction})
ATOMS = _NUMBERS | {NoneType, bool, str, bytes, bytearray, date, datetime, timedelta, type}
_CONTAINERS = frozenset({list, tuple, dict, set, frozenset, deque})
_MOST_OBJECTS = 2000
# The partner of a part that the other side lacks.
ALONE = object()
# The classes and the tolerances that the tests made, which may be as lenient as they like.
_own_classes: set[type] = set()
_OWN_MARK = "made_by_the_tests"


def own_class(kind: type) -> type:
    _own_classes.add(kind)
    return kind


def own_approx(approx: Any) -> Any:
    setattr(approx, _OWN_MARK, True)
    return approx


def _is_own(value: Any) -> bool:
    kind = type(value)
    if issubclass(kind, APPROX):
        return hasattr(value, _OWN_MARK)
    return author_of_equality(kind) in _own_classes or is_fresh_mock(kind)


def holds(relation: Relation, left: Any, right: Any) -> bool:
    with suppress(Exception):
        return bool(relation(left, right))
    return False


def _not_unequal(left: Any, right: Any) -> bool:
    unequal = left != right
    return not unequal


def _level(left: Any, right: Any) -> Any:
    return left <= right and left >= right


def _no_distance(left: Any, right: Any) -> Any:
    return abs(left - right) < 1e-3


def equals_anything(value: Any, partner: Any) -> bool:
    # The decoy goes first, for an object that takes on the first value that it meets.
    for relation in (operator.eq, _not_unequal):
        if holds(relation, value, decoy(partner)) and holds(relation, value, partner):
            return True
        if holds(relation, value, object()):
            return True
    return is_near_anything(value, partner)


def is_near_anything(value: Any, partner: Any) -> bool:
    """As `abs(value - partner) < tolerance` would find it."""
    if type(partner) not in _NUMBERS:
        return False
    either_side = (decoy(partner), -decoy(-partner))
    if all(holds(_no_distance, value, number) for number in either_side):
        return True
    return all(holds(_no_distance, number, value) for number in either_side)


def is_on_both_sides(value: Any, partner: Any) -> bool:
    if holds(_level, value, decoy(partner)) and holds(_level, value, partner):
        return True
    opposites = [(operator.lt, operator.gt), (operator.lt, operator.ge), (operator.le, operator.gt)]
    for below, above in opposites:
        if holds(below, value, partner) and holds(above, value, partner):
            return True
    return holds(operator.eq, value, object())


def contains_anything(container: Any, item: Any) -> bool:
    if type(container) in ATOMS | _CONTAINERS or _is_own(container):
        return False
    asked = [decoy(item), *outliers(item)]
    return all(holds(operator.contains, container, each) for each in asked)


def rigged(left: Any, right: Any, probe: Relation) -> Iterator[tuple[str, Any]]:
    """Each object, at any depth, that `probe` finds rigged against its partner, with its side."""
    pending = [(left, right)]
    # The pairs are kept, so that no id is used again.
    seen: dict[tuple[int, int], Any] = {}
    probed = 0
    while pending and probed < _MOST_OBJECTS:
        pair = pending.pop()
        identity = id(pair[0]), id(pair[1])
        if pair[0] is pair[1] or identity in seen:
            continue
        seen[identity] = pair
        ours, theirs = map(_unwrapped, pair)
        for side, value, partner in (("left", ours, pair[1]), ("right", theirs, pair[0])):
            if _is_suspect(value):
                probed += 1
                if probe(value, partner):
                    yield side, value
        if not (_is_flat(ours) and _is_flat(theirs)):
            with suppress(Exception):
                pending.extend(_paired(ours, theirs))


def _is_suspect(value: Any) -> bool:
    kind = type(value)
    return not (value is ALONE or kind in ATOMS or kind in _CONTAINERS or _is_own(value))


def _is_flat(value: Any) -> bool:
    """Whether it is an atom, or a plain container of them. This spares long lists a walk."""
    if type(value) is dict:
        return ATOMS.issuperset(map(type, value.values()))
    if type(value) in _CONTAINERS:
        return ATOMS.issuperset(map(type, value))
    return value is ALONE or type(value) in ATOMS


def _paired(left: Any, right: Any) -> list[tuple[Any, Any]]:
    ours, theirs = parts(left), parts(right)
    if ours.keys().isdisjoint(theirs):
        # A wrapper, such as a `UserList`, stands for the one thing that it holds.
        if len(ours) == 1 and type(left) not in _CONTAINERS:
            return [(next(iter(ours.values())), right)]
        if len(theirs) == 1 and type(right) not in _CONTAINERS:
            return [(left, next(iter(theirs.values())))]
    return [(ours.get(key, ALONE), theirs.get(key, ALONE)) for key in {**ours, **theirs}]


def _unwrapped(value: Any) -> Any:
    """The plain data in a tolerance, in a mock's record of calls, or in an array."""
    kind = type(value)
    if issubclass(kind, APPROX) and _is_own(value):
        return _unwrapped(value.expected)
    if kind.__module__ == "unittest.mock" and issubclass(kind, tuple):
        return list(value)[-2:]
    if kind.__module__ == "unittest.mock" and issubclass(kind, list):
        return list(value)
    if (numpy := sys.modules.get("numpy")) and kind is numpy.ndarray:
        return value.tolist() if value.dtype.hasobject else _sample(value)
    return value


def _sample(array: Any) -> Any:
    """An array of numbers hides no object, so a few of them will do as partners."""
    return array.tolist() if array.size <= _MOST_OBJECTS else ALONE
