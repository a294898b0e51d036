"""A sheet that computes cells on demand. A cell that was never set is 0."""

from formulas import evaluate
from tracking import Tracker


class Sheet:
    def __init__(self):
        self.evaluations = 0
        self._contents = {}
        self._values = {}
        self._tracker = Tracker()

    def set(self, name, content):
        self._contents[name] = content
        for cell in self._tracker.affected_by(name):
            self._values.pop(cell, None)
            self._tracker.forget(cell)

    def get(self, name):
        if name not in self._values:
            self._tracker.note_read(name)
            self._tracker.enter(name)
            try:
                self._values[name] = evaluate(self._contents.get(name, 0), self.get)
            finally:
                self._tracker.leave()
            self.evaluations += 1
        return self._values[name]
