"""A token bucket. Times are whole milliseconds from 0 and never go back."""


class Bucket:
    """Starts full and fills steadily at one token per interval.

    A full bucket earns nothing, not even part of a token.
    """

    def __init__(self, capacity, interval):
        self.capacity = capacity
        self.interval = interval
        self._tokens = capacity
        self._updated = 0

    def _refill(self, now):
        earned = (now - self._updated) // self.interval
        self._tokens = min(self.capacity, self._tokens + earned)
        if self._tokens == self.capacity:
            self._updated = now
        else:
            self._updated += earned * self.interval

    def take(self, now, cost=1):
        """Spend cost tokens if there are that many, and say whether there were."""
        self._refill(now)
        if self._tokens < cost:
            return False
        self._tokens -= cost
        return True
