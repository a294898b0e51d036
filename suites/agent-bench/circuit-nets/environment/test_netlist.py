from netlist import nets


def test_separate_wires():
    assert nets([("a", "b"), ("x", "y")]) == [["a", "b"], ["x", "y"]]
