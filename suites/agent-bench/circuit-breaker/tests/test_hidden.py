from contextlib import suppress

from breaker import Breaker
from guarded import OpenError, call


def reached(breaker, until, healthy):
    times = []
    for now in range(until):

        def action(now=now):
            times.append(now)
            if now not in healthy:
                raise OSError

        with suppress(OSError, OpenError):
            call(breaker, now, action)
    return times


def test_long_outage():
    assert reached(Breaker(3, 5), 20, ()) == [0, 1, 2, 7, 12, 17]


def test_recovery_gives_a_clean_record():
    assert reached(Breaker(3, 4), 17, {10}) == [0, 1, 2, 6, 10, 11, 12, 13]


def test_scattered_failures():
    assert reached(Breaker(2, 9), 8, {1, 3, 5, 7}) == list(range(8))
