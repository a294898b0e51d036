import json
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Product:
    price: Decimal
    tax_percent: Decimal


def load_prices(text):
    return {
        code: Product(Decimal(entry["price"]), Decimal(entry["tax"]))
        for code, entry in json.loads(text).items()
    }
