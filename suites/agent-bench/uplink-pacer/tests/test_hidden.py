from bucket import Bucket
from uplink import admitted


def test_frequent_polls():
    assert admitted(Bucket(2, 30), range(100)) == [0, 1, 30, 60, 90]


def test_uneven_polls():
    assert admitted(Bucket(3, 10), [0, 0, 0, 15, 20, 29, 31]) == [0, 0, 0, 15, 20, 31]


def test_full_bucket_earns_nothing():
    assert admitted(Bucket(2, 40), [1030, 1030, 1030, 1040, 1069, 1070]) == [1030, 1030, 1070]


def test_refusal_costs_nothing():
    bucket = Bucket(4, 10)
    assert not bucket.take(0, cost=5)
    assert bucket.take(0, cost=4)
