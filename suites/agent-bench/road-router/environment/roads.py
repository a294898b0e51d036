"""Two-way roads and shortest paths."""

import heapq


class RoadMap:
    def __init__(self):
        self._roads = {}
        self.revision = 0

    def add(self, first, second, length):
        """Add a road, or change its length."""
        self._roads.setdefault(first, {})[second] = length
        self._roads.setdefault(second, {})[first] = length
        self.revision = len(self._roads)

    def shortest(self, start, end):
        heap = [(0, [start])]
        settled = set()
        while heap:
            cost, path = heapq.heappop(heap)
            if path[-1] == end:
                return path
            if path[-1] not in settled:
                settled.add(path[-1])
                for town, length in self._roads.get(path[-1], {}).items():
                    heapq.heappush(heap, (cost + length, [*path, town]))
        raise LookupError(f"no way from {start} to {end}")
