from crates import Crate, parse
from loader import choose


def labels(text, limit):
    return sorted(crate.label for crate in choose(parse(text), limit))


def test_best_load():
    assert labels("p 1 6\nq 2 10\nr 3 12", 5) == ["q", "r"]


def test_nothing_fits():
    assert labels("p 8 6", 7) == []
    assert labels("", 0) == []


def test_lookalike_crates():
    assert labels("p 2 3\nq 2 3", 9) == ["p", "q"]


def test_many_crates():
    crates = [Crate(str(n), 3, n) for n in range(1, 61)]
    assert sorted(crate.value for crate in choose(crates, 91)) == list(range(31, 61))
