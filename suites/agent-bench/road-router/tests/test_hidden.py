from dispatch import round_trip
from roads import RoadMap
from router import Router


def make():
    roads = RoadMap()
    for first, second in ("pq", "qr", "rs"):
        roads.add(first, second, 4)
    return roads, Router(roads)


def test_repeated_trips():
    _, router = make()
    for _ in range(3):
        assert round_trip(router, ["p", "r", "s"]) == list("pqrsrqp")
    assert router.path("p", "r") == list("pqr")


def test_callers_own_their_lists():
    _, router = make()
    for _ in range(3):
        path = router.path("s", "q")
        assert path == list("srq")
        path.reverse()
    assert router.searches == 1


def test_map_changes():
    roads, router = make()
    assert router.path("p", "s") == list("pqrs")
    roads.add("p", "s", 5)
    assert router.path("p", "s") == list("ps")
    roads.add("p", "s", 50)
    assert router.path("p", "s") == list("pqrs")
