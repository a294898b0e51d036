"""Stop calling a backend that is down."""


class Breaker:
    """Opens after `threshold` failures in a row, and then refuses calls.

    Once `cooldown` has passed, a trial call is allowed. Its success closes the
    breaker with a clean record; its failure starts a whole new cooldown.
    """

    def __init__(self, threshold, cooldown):
        self.threshold = threshold
        self.cooldown = cooldown
        self.state = "closed"
        self._failures = 0
        self._opened = 0

    def allows(self, now):
        if self.state == "open" and now - self._opened >= self.cooldown:
            self.state = "trial"
        return self.state != "open"

    def succeeded(self):
        self.state = "closed"
        self._failures = 0

    def failed(self, now):
        self._failures += 1
        if self.state == "trial" or self._failures == self.threshold:
            self.state = "open"
            self._opened = now
            self._failures = 0
