"""Shortest paths for the picking robot."""

from collections import deque

from floorplan import find, is_open


def steps(rows):
    """Return the fewest moves from S to G, or None if there is no way."""
    start = find(rows, "S")
    queue = deque([(*start, 0)])
    seen = {start}
    while queue:
        x, y, count = queue.popleft()
        if rows[y][x] == "G":
            return count
        for square in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            if square not in seen and is_open(rows, *square):
                seen.add(square)
                queue.append((*square, count + 1))
    return None
