"""The printer's queue."""

import heapq
from typing import NamedTuple


class Job(NamedTuple):
    name: str
    pages: int


class Spool:
    def __init__(self):
        self._heap = []

    def __len__(self):
        return len(self._heap)

    def submit(self, job, priority=5):
        heapq.heappush(self._heap, (priority, job))

    def set_priority(self, name, priority):
        """Change the priority of every waiting job with this name."""
        self._heap = [(priority if job.name == name else old, job) for old, job in self._heap]
        heapq.heapify(self._heap)

    def take(self):
        return heapq.heappop(self._heap)[-1]
