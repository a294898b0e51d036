from ordering import plan
from rules import parse


def test_chain():
    assert plan(parse("a: b\nb: c\n"), ["a"]) == ["c", "b", "a"]
