import pytest
from thumbcache import ThumbnailCache


def test_updates_leave_others_alone():
    cache = ThumbnailCache(20)
    cache.put("logo", b"12345")
    for size in (9, 3, 15, 7):
        cache.put("photo", b"x" * size)
        assert cache.used == 5 + size
    assert cache.get("logo") == b"12345"


def test_growth_evicts_the_least_recently_used():
    cache = ThumbnailCache(9)
    for key in "xyz":
        cache.put(key, b"123")
    cache.get("y")
    cache.put("x", b"12345")
    assert [cache.get(key) for key in "xyz"] == [b"12345", b"123", None]


def test_oversized_update_changes_nothing():
    cache = ThumbnailCache(3)
    cache.put("x", b"12")
    with pytest.raises(ValueError, match="larger"):
        cache.put("x", b"1234")
    assert (cache.get("x"), cache.used) == (b"12", 2)
