"""Disjoint sets, joined by size."""


class DisjointSets:
    def __init__(self):
        self._parent = {}
        self._size = {}

    def __iter__(self):
        return iter(list(self._parent))

    def find(self, item):
        if item not in self._parent:
            self._parent[item] = item
            self._size[item] = 1
        while self._parent[item] != item:
            self._parent[item] = self._parent[self._parent[item]]
            item = self._parent[item]
        return item

    def join(self, first, second):
        keep, other = self.find(first), self.find(second)
        if keep == other:
            return
        if self._size[keep] < self._size[other]:
            keep, other = other, keep
        self._parent[other] = keep
        self._size[keep] += self._size[other]
