from decimal import Decimal

from money import percent_of, show, to_cents
from pricelist import load_prices


def invoice(price_text, lines):
    """Total the (code, quantity) lines against a JSON price list."""
    products = load_prices(price_text)
    net = tax = Decimal(0)
    for code, quantity in lines:
        product = products[code]
        amount = to_cents(product.price * quantity)
        net += amount
        tax += percent_of(amount, product.tax_percent)
    return {"net": show(net), "tax": show(tax), "total": show(net + tax)}
