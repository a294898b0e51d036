from datetime import date

from billing import next_renewal, schedule


def test_monthly():
    assert [due.day for due in schedule(date(2023, 12, 30), "monthly", 4)] == [30, 29, 30, 30]


def test_quarterly():
    assert schedule(date(2022, 8, 31), "quarterly", 3)[-1] == date(2023, 5, 31)


def test_leap_day():
    assert next_renewal(date(2020, 2, 29), "yearly", date(2023, 6, 1)) == date(2024, 2, 29)


def test_start_at_the_end_of_a_short_month():
    assert schedule(date(2023, 2, 28), "monthly", 2) == [date(2023, 3, 28), date(2023, 4, 28)]
