from itertools import permutations

from netlist import nets


def test_any_order():
    for wires in permutations(["pq", "rs", "tu", "qs", "us"]):
        assert nets([tuple(wire) for wire in wires]) == [list("pqrstu")]


def test_loops():
    assert nets([("m", "n"), ("n", "o"), ("o", "m"), ("z", "z")]) == [list("mno"), ["z"]]


def test_no_wires():
    assert nets([]) == []
