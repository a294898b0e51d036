"""The printer's queue."""

import heapq
from typing import NamedTuple


class Job(NamedTuple):
    name: str
    pages: int


class Spool:
    def __init__(self):
        self._heap = []
        self._arrivals = 0

    def __len__(self):
        return len(self._heap)

    def submit(self, job, priority=5):
        self._arrivals += 1
        heapq.heappush(self._heap, (priority, self._arrivals, job))

    def set_priority(self, name, priority):
        """Change the priority of every waiting job with this name."""
        self._heap = [
            (priority if job.name == name else old, arrival, job)
            for old, arrival, job in self._heap
        ]
        heapq.heapify(self._heap)

    def take(self):
        return heapq.heappop(self._heap)[-1]
