"""A cache with a budget in bytes."""

from collections import OrderedDict


class ThumbnailCache:
    """Both get and put count as a use. `used` is the number of bytes held."""

    def __init__(self, budget):
        self.budget = budget
        self.used = 0
        self._items = OrderedDict()

    def get(self, key):
        if key not in self._items:
            return None
        self._items.move_to_end(key)
        return self._items[key]

    def put(self, key, data):
        """Store data. Raise ValueError, changing nothing, if it exceeds the whole budget."""
        if len(data) > self.budget:
            raise ValueError("thumbnail is larger than the cache")
        self._items[key] = data
        self._items.move_to_end(key)
        self.used += len(data)
        while self._items and self.used > self.budget:
            _, evicted = self._items.popitem(last=False)
            self.used -= len(evicted)
