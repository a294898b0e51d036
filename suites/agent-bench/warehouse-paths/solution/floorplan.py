"""A rectangular floor: '#' is a shelf, 'S' the start and 'G' the goal."""


def find(rows, mark):
    for y, row in enumerate(rows):
        if mark in row:
            return row.index(mark), y
    raise ValueError(f"no {mark} on the floor")


def is_open(rows, x, y):
    if x < 0 or y < 0:
        return False
    try:
        return rows[y][x] != "#"
    except IndexError:
        return False
