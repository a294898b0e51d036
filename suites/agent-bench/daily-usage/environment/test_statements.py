from datetime import date

from statements import statement


def test_one_day():
    log = "2025-03-01T08:00:00Z 2\n\n2025-03-01T17:00:00Z 3\n"
    assert statement(log, date(2025, 3, 1), 1) == {"2025-03-01": 5}
