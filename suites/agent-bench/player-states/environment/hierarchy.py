"""States are dotted paths: 'on.play' is inside 'on'."""


def lineage(state):
    """Return the state and those around it, outermost first."""
    parts = state.split(".")
    return [".".join(parts[: n + 1]) for n in range(len(parts))]


def contains(outer, inner):
    return inner.startswith(outer)


def route(source, target):
    """Return the states to exit and the states to enter, each in order."""
    exits = [state for state in reversed(lineage(source)) if not contains(state, target)]
    entries = [state for state in lineage(target) if not contains(state, source)]
    return exits, entries
