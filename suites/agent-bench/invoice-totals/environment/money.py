from decimal import Decimal

CENT = Decimal("0.01")


def to_cents(amount):
    return amount.quantize(CENT)


def percent_of(amount, percent):
    return to_cents(amount * percent / 100)


def show(amount):
    return f"{amount:.2f}"
