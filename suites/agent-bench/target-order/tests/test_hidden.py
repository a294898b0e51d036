import pytest
from ordering import CycleError, plan


def test_goals_with_a_common_dependency():
    order = plan({"x": ["base"], "y": ["base", "base"], "unused": ["x"]}, ["x", "y"])
    assert order[0] == "base"
    assert sorted(order) == ["base", "x", "y"]


def test_dense_graph():
    names = [f"t{n}" for n in range(120)]
    assert plan({name: names[:i] for i, name in enumerate(names)}, names[-1:]) == names


def test_real_cycles():
    for graph in ({"a": ["a"]}, {"a": ["b"], "b": ["c"], "c": ["b"]}):
        with pytest.raises(CycleError):
            plan(graph, ["a"])
