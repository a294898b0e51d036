from thumbcache import ThumbnailCache


def test_oldest_is_evicted():
    cache = ThumbnailCache(4)
    cache.put("a", b"123")
    cache.put("b", b"456")
    assert cache.get("a") is None
    assert cache.get("b") == b"456"
