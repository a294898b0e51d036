from invoice import invoice


def bill(price, tax, *quantities):
    return invoice(f'{{"x": {{"price": {price}, "tax": {tax}}}}}', [("x", n) for n in quantities])


def test_half_a_cent_in_the_price():
    assert bill("2.675", "0", 1)["net"] == "2.68"
    assert bill("0.125", "0", 1)["net"] == "0.13"


def test_half_a_cent_in_the_tax():
    assert bill("5", "8.1", 1) == {"net": "5.00", "tax": "0.41", "total": "5.41"}


def test_return():
    assert bill("0.015", "0", -3)["total"] == "-0.05"


def test_each_line_is_rounded():
    assert bill("0.3349", "20", 1, 1, 1) == {"net": "0.99", "tax": "0.21", "total": "1.20"}
