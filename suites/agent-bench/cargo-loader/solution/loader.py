"""Decide what goes on the van."""


def choose(crates, limit):
    """Return a list of crates of the greatest total value that weighs at most limit."""
    best = [(0, ())] * (limit + 1)
    for crate in crates:
        for room in range(limit, crate.weight - 1, -1):
            value, load = best[room - crate.weight]
            if value + crate.value > best[room][0]:
                best[room] = (value + crate.value, (*load, crate))
    return list(best[limit][1])
