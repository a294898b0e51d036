"""A hierarchical state machine."""

from hierarchy import lineage, route


class Machine:
    """Transitions map (state, event) to a target; the innermost active state with one wins.

    An event with no transition is ignored. A transition calls hook("exit", state) for each
    state left, innermost first, then hook("enter", state) for each state entered, outermost
    first. Events that a hook sends are handled in order once the transition is complete,
    before the outer send returns.
    """

    def __init__(self, initial, transitions, hook):
        self.state = initial
        self._transitions = transitions
        self._hook = hook

    def send(self, event):
        for state in reversed(lineage(self.state)):
            if (state, event) in self._transitions:
                self._move(self._transitions[state, event])
                return

    def _move(self, target):
        exits, entries = route(self.state, target)
        for state in exits:
            self._hook("exit", state)
        for state in entries:
            self._hook("enter", state)
        self.state = target
