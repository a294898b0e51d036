"""The level that calls find, against servers that are only worked out on paper."""

import random

import pytest

from benchgate_builtin.models.level import Level, Round


def levels(seconds_at, rounds=60, timeout=600):
    level, found = Level(), []
    for _ in range(rounds):
        found.append(level.limit)
        level.round_ended(Round(level.limit, seconds_at(level.limit), timeout))
    return found


def test_it_climbs_while_answers_come_faster():
    assert levels(lambda _: 1, rounds=5) == [8, 24, 72, 216, 256]


@pytest.mark.parametrize("seed", range(20))
def test_noise_does_not_hold_it_down(seed):
    noise = random.Random(seed)
    assert max(levels(lambda _: noise.lognormvariate(0, 0.2), rounds=12)) == 256


@pytest.mark.parametrize("slots", [1, 4, 32])
def test_it_settles_near_the_slots_of_a_server_that_queues(slots):
    late = sorted(levels(lambda calls: max(calls / slots, 1))[30:])
    assert slots <= late[len(late) // 2] < 2 * slots


def test_it_stops_short_of_the_timeout():
    late = sorted(levels(lambda calls: calls**0.6, timeout=20)[30:])
    assert late[len(late) // 2] ** 0.6 <= 10


def test_a_limit_on_calls_at_once_is_found_and_seldom_tried():
    level, refusals, widths = Level(), 0, []
    for _ in range(100):
        while level.limit > 20:
            refusals += 1
            level.refused(level.limit - 1)
        widths.append(level.limit)
        level.round_ended(Round(level.limit, 1, 60))
    assert (set(widths[1:]), refusals < 20) == ({20}, True)


def test_after_a_pause_it_goes_on_from_half_of_its_level():
    level = Level()
    for _ in range(3):
        level.round_ended(Round(level.limit, 1, 60))
    level.refused(0)
    assert level.limit == 1
    level.answered()
    assert level.limit == 36
