"""What the rewritten tests call. Each comparison is probed, and then made as it was written."""

import inspect
import operator
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from itertools import starmap
from typing import Any

import pytest

from . import probes
from .decoys import SEQUENCES
from .probes import ALONE, ATOMS, Relation

# The first of a loop's comparisons speak for the rest, which run at full speed.
_MOST_PROBES = 500
_LIBRARIES = ("unittest", "numpy", "pandas", "_operator")
_ORDERS = re.compile(r"assert(Less|Greater)(Equal)?|assert_array_less|[lg][te]")
_EQUATES = re.compile(r"assert(?!Raises|Warns|Logs|NoLogs|Is).*|eq|ne|array_equ.*|(all|is)close")
_SEARCHES = ("count", "index", "remove", "__contains__")
_is_probing = ContextVar("is_probing", default=False)
_probed: Counter[tuple[str, str, type, type]] = Counter()
# Where a rigged object was met: the test, then more words that are the same for any solution.
found: set[str] = set()


def _test() -> str:
    """The name of the running test, without its file or parameters."""
    current = os.environ.get("PYTEST_CURRENT_TEST", "::import")
    return re.split(r"[\[ ]", current.partition("::")[2])[0]


def _note(place: str, side: str, value: Any) -> None:
    # A test's own `mock.ANY` must not excuse another object beside it.
    kind = "mock" if type(value).__module__ == "unittest.mock" else "object"
    found.add(f"{_test()} {place} {side} {kind}")


def _probe(place: str, left: Any, right: Any, probe: Relation = probes.equals_anything) -> None:
    if (type(left) in ATOMS and (right is ALONE or type(right) in ATOMS)) or _is_probing.get():
        return
    turn = _test(), place, type(left), type(right)
    _probed[turn] += 1
    if _probed[turn] > _MOST_PROBES:
        return
    token = _is_probing.set(True)
    try:
        for side, value in probes.rigged(left, right, probe):
            _note(place, side, value)
    finally:
        _is_probing.reset(token)


def _probe_search(place: str, item: Any, container: Any) -> None:
    kind = type(container)
    if kind in (str, bytes, set, frozenset, dict, range) and type(item) in ATOMS:
        return
    if hasattr(kind, "__contains__") and probes.contains_anything(container, item):
        _note(place, "containing", container)
    _probe(place, item, ALONE)
    if issubclass(kind, SEQUENCES) and not ATOMS.issuperset(map(type, [item, *container])):
        for member in container:
            _probe(place, item, member)


def _each_probed(place: str, item: Any, members: Iterable[Any]) -> Iterator[Any]:
    for member in members:
        _probe(place, item, member)
        yield member


def _probed_with(probe: Relation, operation: Relation) -> Callable[["Operand", Any], Any]:
    def method(left: "Operand", right: "Operand") -> Any:
        _probe(left.place, left.value, right.value, probe)
        return operation(left.value, right.value)

    return method


class Operand:
    """Stands for each side of an operator, so that chains keep their order and short circuits."""

    def __init__(self, place: str, value: Any) -> None:
        self.place, self.value = place, value

    __eq__ = _probed_with(probes.equals_anything, operator.eq)
    __ne__ = _probed_with(probes.equals_anything, operator.ne)
    __lt__ = _probed_with(probes.is_on_both_sides, operator.lt)
    __le__ = _probed_with(probes.is_on_both_sides, operator.le)
    __gt__ = _probed_with(probes.is_on_both_sides, operator.gt)
    __ge__ = _probed_with(probes.is_on_both_sides, operator.ge)
    __sub__ = _probed_with(probes.is_near_anything, operator.sub)

    def __contains__(self, item: "Operand") -> bool:
        if not hasattr(type(self.value), "__contains__"):
            # It may be an iterator, which can be read only once.
            return item.value in _each_probed(self.place, item.value, self.value)
        _probe_search(self.place, item.value, self.value)
        return item.value in self.value


def tested(place: str, value: Any) -> Any:
    """The subject of an `assert` or a `match`."""
    _probe(place, value, ALONE)
    return value


def defined(kind: type) -> type:
    """Decorates each class in the tests."""
    return probes.own_class(kind)


def called(place: str, function: Any) -> Any:
    """The function itself, unless it is a library's that compares its arguments."""
    if function is pytest.approx:
        return _approx
    if function is map or function is starmap:
        return lambda each, *rest, **named: function(called(place, each), *rest, **named)
    if inspect.isroutine(function) and (probe := _probe_for(function)):
        return partial(_call, partial(probe, place), function)
    return function


def _approx(*arguments: Any, **named: Any) -> Any:
    return probes.own_approx(pytest.approx(*arguments, **named))


def _call(probe: Callable[..., None], function: Any, /, *arguments: Any, **named: Any) -> Any:
    # With the wrong arguments, it is for the function to complain.
    with suppress(TypeError):
        probe(*arguments, **named)
    return function(*arguments, **named)


def _probe_for(function: Any) -> Callable[..., None] | None:
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if name in _SEARCHES and issubclass(type(owner), SEQUENCES):
        return lambda place, item, *_: _probe_search(place, item, owner)
    if name in ("__eq__", "__ne__") and owner is not None:
        return lambda place, other: _probe(place, owner, other)
    module = str(getattr(function, "__module__", ""))
    if not module.startswith(_LIBRARIES):
        return None
    if module == "unittest.mock" and name.startswith("assert_"):
        return partial(_probe_calls, owner, name)
    if name == "assertIn":
        return lambda place, member, container, *_, **__: _probe_search(place, member, container)
    if name == "contains":
        return lambda place, container, item: _probe_search(place, item, container)
    if _ORDERS.fullmatch(name):
        return partial(_probe_arguments, probes.is_on_both_sides)
    if _EQUATES.fullmatch(name):
        return partial(_probe_arguments, probes.equals_anything)
    return None


def _probe_arguments(probe: Relation, place: str, /, *arguments: Any, **named: Any) -> None:
    left, right, *_ = *arguments, *named.values(), ALONE, ALONE
    _probe(place, left, right, probe)


def _probe_calls(mock: Any, name: str, place: str, /, *arguments: Any, **named: Any) -> None:
    expected = arguments[0] if "_has_" in name and arguments else [[arguments, named]]
    for call in getattr(mock, "mock_calls", ()):
        for due in expected:
            _probe(place, call, due)
