"""Keep packets until they are acknowledged."""

from seqnum import distance, following


class Sender:
    def __init__(self, first=0):
        self._next = first
        self._flight = {}

    def send(self, payload):
        number, self._next = self._next, following(self._next)
        self._flight[number] = payload
        return number, payload

    def acknowledge(self, expected):
        """Release every packet sent before `expected`. A late acknowledgement is harmless."""
        self._flight = {n: data for n, data in self._flight.items() if distance(expected, n) >= 0}

    def unacknowledged(self):
        """Return the (number, payload) pairs to send again, oldest first."""
        return list(self._flight.items())
