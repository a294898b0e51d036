from itertools import groupby
from operator import itemgetter


def summarise(rows, column):
    """For each value of column, give its orders, cents and latest product.

    The rows come oldest first, and are left as they are.
    """
    result = {}
    for value, group in groupby(rows, key=itemgetter(column)):
        orders = list(group)
        result[value] = {
            "orders": len(orders),
            "cents": sum(order["cents"] for order in orders),
            "latest": orders[-1]["product"],
        }
    return result


def render(result):
    return [
        f"{key}: {row['orders']} orders, {row['cents']} cents"
        for key, row in sorted(result.items())
    ]
