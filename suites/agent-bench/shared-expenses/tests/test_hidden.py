from ledger import Ledger
from shares import split


def test_ties_go_to_the_earlier():
    assert split(200, {"z": 1, "y": 1, "x": 1}) == {"z": 67, "y": 67, "x": 66}


def test_largest_fraction_first():
    assert split(12, {"a": 0, "b": 3, "c": 1, "d": 1}) == {"a": 0, "b": 7, "c": 3, "d": 2}


def test_refund_undoes_a_charge():
    ledger = Ledger()
    weights = {"a": 1, "b": 1, "c": 1}
    ledger.record("a", 701, weights)
    assert sum(ledger.balances().values()) == 0
    ledger.record("a", -701, weights)
    assert not any(ledger.balances().values())


def test_exact_split():
    assert split(900, {"a": 2, "b": 1}) == {"a": 600, "b": 300}
