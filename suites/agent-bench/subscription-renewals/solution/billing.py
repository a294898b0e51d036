from itertools import islice

from months import add_months

PLANS = {"monthly": 1, "quarterly": 3, "yearly": 12}


def renewals(start, plan):
    elapsed = 0
    while True:
        elapsed += PLANS[plan]
        yield add_months(start, elapsed)


def schedule(start, plan, count):
    """The first count renewal dates."""
    return list(islice(renewals(start, plan), count))


def next_renewal(start, plan, today):
    """The first renewal after today."""
    return next(due for due in renewals(start, plan) if due > today)
