"""Remember paths until the map changes."""


class Router:
    def __init__(self, roads):
        self.searches = 0
        self._roads = roads
        self._revision = roads.revision
        self._known = {}

    def path(self, start, end):
        """Return the towns on the shortest way, as a list with both ends."""
        if self._revision != self._roads.revision:
            self._known.clear()
            self._revision = self._roads.revision
        if (start, end) not in self._known:
            self.searches += 1
            self._known[start, end] = self._roads.shortest(start, end)
        return self._known[start, end]
