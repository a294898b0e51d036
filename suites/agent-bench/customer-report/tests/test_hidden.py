from contextlib import closing

from database import connect
from report import yearly_report


def report(orders):
    with closing(connect()) as db:
        customers = [(1, "Bakery", 0), (2, "Garage", 0), (3, "Mill", 1)]
        db.executemany("INSERT INTO customers VALUES (?, ?, ?)", customers)
        db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders)
        return yearly_report(db, 2021)


def test_orders_in_another_year():
    assert report([(1, "2022-01-01", "paid", 50)]) == [("Bakery", 0, 0), ("Garage", 0, 0)]


def test_only_cancelled_orders():
    assert report([(2, "2021-04-01", "cancelled", 50)]) == [("Bakery", 0, 0), ("Garage", 0, 0)]


def test_totals():
    orders = [
        (2, "2021-01-01", "paid", 30),
        (2, "2021-12-31", "paid", 30),
        (2, "2021-06-01", "cancelled", 500),
        (2, "2020-06-01", "paid", 900),
        (3, "2021-06-01", "paid", 70),
    ]
    assert report(orders) == [("Garage", 2, 60), ("Bakery", 0, 0)]
