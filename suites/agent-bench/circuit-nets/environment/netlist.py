"""Group the pins of a board."""

from disjoint import DisjointSets


def nets(wires):
    """Return the groups of connected pins: each sorted, and the list sorted too."""
    sets = DisjointSets()
    for first, second in wires:
        sets.join(first, second)
    groups = {}
    for pin in sets:
        groups.setdefault(sets.find(pin), []).append(pin)
    return sorted(sorted(group) for group in groups.values())
