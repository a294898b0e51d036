"""Put packets back in order."""

from seqnum import WINDOW, distance, following


class Receiver:
    def __init__(self, first=0):
        self.expected = first
        self._held = {}

    def accept(self, number, payload):
        """Return the payloads now deliverable. Ignore packets that are old or past the window."""
        if 0 <= distance(self.expected, number) < WINDOW:
            self._held.setdefault(number, payload)
        ready = []
        while self.expected in self._held:
            ready.append(self._held.pop(self.expected))
            self.expected = following(self.expected)
        return ready
