"""Half-open ranges, as (start, end) pairs."""


def merge(spans):
    """Return the union as sorted ranges that neither overlap nor touch."""
    merged = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged
