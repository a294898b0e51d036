"""Long sequences are read and stored a block at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
BLOCK = 1024


def batches(things: Iterable[T]) -> Iterator[list[T]]:
    """Lists of as many things as make a block, and a last of the rest."""
    rest = iter(things)
    return iter(lambda: list(islice(rest, BLOCK)), [])
