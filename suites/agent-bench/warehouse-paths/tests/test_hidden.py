from robot import steps


def test_corner_to_corner():
    assert steps(["S...", "....", "....", "...G"]) == 6


def test_walled_off():
    assert steps(["S.", "##", ".G"]) is None
    assert steps(["S#G", ".#."]) is None


def test_detour():
    assert steps(["#####", "#S#G#", "#...#", "#####"]) == 4


def test_first_row_and_column_are_usable():
    assert steps(["G..", ".#.", "..S"]) == 4
