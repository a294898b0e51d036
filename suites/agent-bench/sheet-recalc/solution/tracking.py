"""Which cells were computed from which."""


class Tracker:
    def __init__(self):
        self._readers = {}
        self._active = []

    def enter(self, name):
        self._active.append(name)

    def leave(self):
        self._active.pop()

    def note_read(self, name):
        if self._active:
            self._readers.setdefault(name, set()).add(self._active[-1])

    def forget(self, name):
        """Drop the record of what this cell has read."""
        for readers in self._readers.values():
            readers.discard(name)

    def affected_by(self, name):
        affected = {name}
        pending = [name]
        while pending:
            fresh = self._readers.get(pending.pop(), set()) - affected
            affected |= fresh
            pending.extend(fresh)
        return affected
