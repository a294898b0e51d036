"""Search a history in which every build after a bad one is bad too."""


def first_bad(builds, is_bad):
    """Return the first build for which is_bad is true, or None if there is none."""
    low, high = 0, len(builds) - 1
    found = None
    while low < high:
        middle = (low + high) // 2
        if is_bad(builds[middle]):
            found = builds[middle]
            high = middle - 1
        else:
            low = middle + 1
    return found
