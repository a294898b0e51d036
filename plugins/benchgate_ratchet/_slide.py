"""Whether a row's runs have slid back from main's, and how often noise alone says so."""

from fractions import Fraction
from math import comb
from statistics import median

from benchgate.text import percent
from benchgate.units import exact

from .rows import Better, Kind, MetricRow, Side, exact_median, shown

# Of the rank test.
LEVEL = 0.005
# With this many runs a side, noise never puts a median past the worst run.
_COUNTLESS = 200


def slide(row: MetricRow, main: Side, tolerance: Fraction) -> str | None:
    """How our runs are worse than main's, if they are."""
    # It needs NumPy, whose import would slow down every other rule.
    from ._ranks import p_value

    ours = shown(median(row.ours.runs))
    if row.is_worse_than(main):
        worst = (max if row.better is Better.LOWER else min)(main.runs)
        what = "main's" if row.kind is Kind.COUNT else "main's worst run,"
        return f"{ours} is worse than {what} {shown(worst)}"
    runs, on_main = row.badness(row.ours), row.badness(main)
    if exact_median(runs) > _limit(on_main, tolerance) and p_value(runs, on_main) <= LEVEL:
        return f"{ours} is {_beyond(main, tolerance)}"
    return None


def suspicion(row: MetricRow, main: Side, tolerance: Fraction) -> str | None:
    """With few runs, one slow run of main's hides any slide from both tests."""
    if exact(row.badness(row.ours)[0]) > _limit(row.badness(main), tolerance):
        return f"every run is {_beyond(main, tolerance)}, but the runs are too few to be sure"
    return None


def false_alarm(ours: int, theirs: int) -> float:
    """At most this often does `slide` find one between so many independent runs of one thing."""
    half = (ours + 1) // 2
    if min(half, theirs) > _COUNTLESS:
        return LEVEL
    # The worse half of our runs lies past all of main's.
    past_worst = comb(ours, half) / comb(ours + theirs, half)
    # The rank test adds to that only if it can reject more than the most extreme order.
    can_add = 2 / comb(ours + theirs, ours) <= LEVEL
    return min(1, past_worst + LEVEL) if can_add else past_worst


def _limit(badness: list[float], tolerance: Fraction) -> Fraction:
    usual = exact_median(badness)
    return usual + tolerance * abs(usual)


def _beyond(main: Side, tolerance: Fraction) -> str:
    return f"over {percent(tolerance)} worse than main's median, {shown(median(main.runs))}"
