from timesheet import monthly_hours, overtime


def test_january_days_in_the_old_year():
    days = ["2020-12-30", "2020-12-31", "2021-01-01", "2021-01-03"]
    assert overtime([(day, 12) for day in days]) == {"2020-W53": 8}


def test_weeks_a_year_apart_stay_apart():
    days = ["2019-01-02", "2019-01-03", "2019-12-30", "2019-12-31"]
    assert overtime([(day, 12) for day in days]) == {}


def test_ordinary_week():
    assert overtime([(f"2023-02-0{n}", 11) for n in range(6, 10)]) == {"2023-W06": 4}


def test_months():
    assert monthly_hours([("2019-12-31", 3), ("2020-01-01", 4)]) == {"2019-12": 3, "2020-01": 4}
