from datetime import datetime, timedelta

from events import EventLog
from feed import get_feed

START = datetime(2024, 6, 1, 12)


def log_of(microseconds):
    log = EventLog()
    for offset in microseconds:
        log.add(START + timedelta(microseconds=offset))
    return log


def scroll(log, limit, cursor=None):
    seen = []
    for _ in range(30):
        page = get_feed(log, limit, cursor)
        seen += [item["id"] for item in page["items"]]
        cursor = page["next"]
        if cursor is None:
            break
    return seen


def test_equal_times():
    assert scroll(log_of([0] * 12), 3) == list(range(12, 0, -1))


def test_within_one_second_and_out_of_order():
    assert scroll(log_of([900, 100, 501, 500, 700]), 1) == [1, 5, 3, 4, 2]


def test_arrivals_while_scrolling():
    log = log_of([5, 5, 5, 5])
    cursor = get_feed(log, 2)["next"]
    log.add(START + timedelta(hours=1))
    assert scroll(log, 2, cursor) == [2, 1]


def test_times_are_shown_to_the_second():
    expected = {"items": [{"id": 1, "at": "2024-06-01T12:00:00"}], "next": None}
    assert get_feed(log_of([250]), 1) == expected
