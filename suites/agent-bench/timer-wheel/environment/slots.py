"""Positions on a timing wheel."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Timer:
    callback: Callable
    laps: int
    cancelled: bool = False


def place(now, delay, size):
    """Return the slot of a timer, and how many visits to that slot it sits out."""
    return (now + delay) % size, delay // size
