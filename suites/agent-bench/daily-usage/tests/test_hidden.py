from datetime import date

from statements import statement


def usage(log, offset=0):
    return list(statement(log, date(2024, 7, 9), 2, offset).values())


def test_reading_with_an_offset():
    assert usage("2024-07-10T03:00:00+09:00 4") == [4, 0]


def test_account_with_an_offset():
    assert usage("2024-07-09T23:00:00+05:30 6", 330) == [6, 0]


def test_midnight_counts_once():
    assert usage("2024-07-10T00:00:00Z 3") == [0, 3]
    assert usage("2024-07-09T22:00:00Z 3", 120) == [0, 3]


def test_last_instant_of_a_day():
    assert usage("2024-07-09T23:59:59.999999Z 8") == [8, 0]


def test_no_offset_means_utc():
    assert usage("2024-07-10T02:00:00 5", -180) == [5, 0]
