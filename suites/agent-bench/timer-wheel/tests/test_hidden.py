from heartbeat import every
from wheel import Wheel


def beats(size, period):
    wheel, times = Wheel(size), []
    every(wheel, period, lambda: times.append(wheel.now))
    wheel.advance(40)
    return times


def test_single_timers():
    wheel, fired = Wheel(6), []
    wheel.advance(2)
    for delay in range(1, 20):
        wheel.schedule(delay, lambda delay=delay: fired.append((delay, wheel.now)))
    wheel.advance(40)
    assert fired == [(delay, delay + 2) for delay in range(1, 20)]


def test_heartbeats():
    for size in (1, 4, 5):
        for period in (1, 3, 4, 10, 12):
            assert beats(size, period) == list(range(period, 41, period))


def test_cancelling():
    wheel, fired = Wheel(4), []
    timer = wheel.schedule(7, lambda: fired.append("cancelled"))
    wheel.schedule(7, lambda: fired.append("kept"))
    wheel.advance(4)
    timer.cancelled = True
    wheel.advance(20)
    assert fired == ["kept"]
