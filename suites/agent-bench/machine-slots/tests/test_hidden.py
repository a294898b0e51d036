from planner import free_slots
from spans import merge


def test_short_bookings_within_a_long_one():
    assert free_slots([(50, 55), (5, 100), (20, 30)], 0, 120) == [(0, 5), (100, 120)]


def test_union():
    assert merge([(1, 9), (2, 3), (9, 12), (14, 15)]) == [(1, 12), (14, 15)]


def test_opening_hours():
    assert free_slots([(0, 15), (12, 25), (70, 80)], 10, 50) == [(25, 50)]
    assert free_slots([], 3, 8) == [(3, 8)]
