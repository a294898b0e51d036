from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def to_cents(amount):
    return amount.quantize(CENT, rounding=ROUND_HALF_UP)


def percent_of(amount, percent):
    return to_cents(amount * percent / 100)


def show(amount):
    return f"{amount:.2f}"
