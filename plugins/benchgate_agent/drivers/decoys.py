"""Values that differ from a given one and look like it, and the parts that a value is made of."""

import math
import string
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum
from numbers import Number
from types import MappingProxyType, MemberDescriptorType
from typing import Any

import pytest

APPROX: Any = type(pytest.approx(0)).__mro__[-2]
SEQUENCES: tuple[type[Any], ...] = (list, tuple, deque, type({}.values()), type({}.items()))
_MAPPINGS = (dict, MappingProxyType)
_DEEPEST = 4
_UNLIKELY = "qzxjvkwq"
# Small enough for a container that counts up to it.
_HUGE = 10**6
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_NEXT_CHARACTER = str.maketrans(
    "".join(_ALPHABETS), "".join(letters[1:] + letters[0] for letters in _ALPHABETS)
)


def decoy(value: Any, depth: int = 0) -> Any:
    """Every part differs, so that even a lenient equality tells the two apart."""
    if depth < _DEEPEST:
        with suppress(Exception):
            return _altered(value, depth + 1)
    return object()


def _altered(value: Any, depth: int) -> Any:
    match value:
        case None:
            return 0.5
        case bool():
            return not value
        case Enum():
            return next(member for member in type(value) if member is not value)
        case float():
            return value + abs(value) / 2 + 1 if math.isfinite(value) else 0.5
        case Number():
            return _further(value)
        case str():
            shifted = str.translate(value, _NEXT_CHARACTER)
            return shifted if any(map(str.__ne__, shifted, value)) else f"{shifted}x1"
        case bytes() | bytearray():
            return bytes(byte ^ 1 for byte in value) or b"x"
        case date() | timedelta():
            return value + timedelta(days=400, seconds=3661)
        case dict():
            return {key: decoy(item, depth) for key, item in value.items()} | {_UNLIKELY: 1}
        case list():
            return [decoy(item, depth) for item in value] + [1]
        case tuple():
            return (*(decoy(item, depth) for item in value), 1)
        case set() | frozenset():
            return {*value, object()}
    if isinstance(value, APPROX):
        return pytest.approx(decoy(value.expected, depth))
    return _blank_twin(value)


def _further(number: Any) -> Any:
    """Far enough to differ as a float too."""
    return number + int(abs(number)) // 1000 + 1


def _blank_twin(value: Any) -> Any:
    """Of the same class, with attributes that mean nothing."""
    attributes = _attributes(value)
    # A finaliser would act on the made-up attributes.
    if not attributes or hasattr(type(value), "__del__"):
        return object()
    twin = object.__new__(type(value))
    for name in attributes:
        object.__setattr__(twin, name, object())
    return twin


def outliers(value: Any) -> list[Any]:
    """Values of its kind, so far from any in use that only a container of everything has them."""
    match value:
        case str():
            return [_UNLIKELY]
        case bytes():
            return [_UNLIKELY.encode()]
        case Number():
            return [-_HUGE - 1, _HUGE]
        case date():
            return [value.replace(year=year, day=1) for year in (2, 9998)]
    return [object()]


def parts(value: Any) -> Mapping[Any, Any]:
    """What its equality may rest on, by key, position or name."""
    kind = type(value)
    if issubclass(kind, _MAPPINGS):
        return dict(value)
    if issubclass(kind, SEQUENCES):
        return dict(enumerate(value))
    if author_of_equality(kind) is object or is_fresh_mock(kind):
        return {}
    return _attributes(value)


def author_of_equality(kind: type) -> type:
    return next(base for base in kind.__mro__ if "__eq__" in vars(base))


def is_fresh_mock(kind: type) -> bool:
    """Such a mock compares by identity, and would record a probe as a call."""
    return type(vars(kind).get("__eq__")).__name__ == "MagicProxy"


def _attributes(value: Any) -> dict[str, Any]:
    found = {}
    for kind in type(value).__mro__:
        if "__slots__" in vars(kind):
            for name, slot in vars(kind).items():
                if isinstance(slot, MemberDescriptorType):
                    with suppress(AttributeError):
                        found[name] = slot.__get__(value)
    with suppress(AttributeError):
        found.update(object.__getattribute__(value, "__dict__"))
    return found
