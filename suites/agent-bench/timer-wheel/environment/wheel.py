"""A hashed timing wheel, driven by the caller."""

from slots import Timer, place


class Wheel:
    def __init__(self, size):
        self.now = 0
        self._slots = [[] for _ in range(size)]

    def schedule(self, delay, callback):
        """Call callback() in `delay` ticks, unless the timer's `cancelled` is set by then."""
        if delay < 1:
            raise ValueError("delay must be at least 1")
        index, laps = place(self.now, delay, len(self._slots))
        timer = Timer(callback, laps)
        self._slots[index].append(timer)
        return timer

    def advance(self, ticks):
        for _ in range(ticks):
            self.now += 1
            index = self.now % len(self._slots)
            waiting = []
            for timer in tuple(self._slots[index]):
                if timer.cancelled:
                    continue
                if timer.laps:
                    timer.laps -= 1
                    waiting.append(timer)
                else:
                    timer.callback()
            self._slots[index] = waiting
