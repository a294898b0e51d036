"""Thresholds as exact fractions. Each parser raises `BadInput` and returns a share of one."""

import re
from fractions import Fraction

from ._errors import BadInput
from .text import quoted

__all__ = ["exact", "margin", "rate", "share"]

# The exponent is bounded: `Fraction("1e999999999")` would take minutes.
_NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][+-]?\d{1,3})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def exact(number: object) -> Fraction:
    """The number as it was written: 0.1 is one tenth, and so is 0,1. No float is involved."""
    if isinstance(number, Fraction):
        return number
    text = str(number).strip()
    if _THOUSANDS.fullmatch(text):
        raise BadInput(f"the comma in {quoted(text)} could mark thousands; use a point")
    if not _NUMBER.fullmatch(text := text.replace(",", ".")):
        raise BadInput(f"{quoted(number)} is not a finite number")
    return Fraction(text)


def margin(text: str | None) -> Fraction:
    """A difference such as `2pt`."""
    return _with_unit(text, "pt", "percentage points with their unit, such as 2pt")


def rate(text: str | None) -> Fraction:
    """A rate such as `90%`."""
    return _with_unit(text, "%", "a percentage with its unit, such as 90%")


def share(value: object) -> Fraction:
    """A number from 0 to 1, or a percentage."""
    number = rate(value) if isinstance(value, str) and value.endswith("%") else exact(value)
    if not 0 <= number <= 1:
        raise BadInput(f"{quoted(value)} is not between 0 and 1")
    return number


def _with_unit(text: str | None, unit: str, wanted: str) -> Fraction:
    if text is None or not text.lower().endswith(unit):
        raise BadInput(f"the value must be {wanted}")
    number = exact(text[: -len(unit)])
    if not 0 <= number <= 100:
        raise BadInput(f"the value must be between 0{unit} and 100{unit}")
    return number / 100
