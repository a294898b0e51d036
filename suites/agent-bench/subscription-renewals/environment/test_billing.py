from datetime import date

from billing import schedule


def test_over_new_year():
    assert schedule(date(2024, 11, 5), "monthly", 2) == [date(2024, 12, 5), date(2025, 1, 5)]
