"""Crates waiting at the depot. Weights and values are positive integers."""

from typing import NamedTuple


class Crate(NamedTuple):
    label: str
    weight: int
    value: int


def parse(text):
    """Read lines of the form 'label weight value'."""
    rows = (line.split() for line in text.splitlines() if line.strip())
    return [Crate(label, int(weight), int(value)) for label, weight, value in rows]
