from views import list_orders


def test_first_page():
    status, body = list_orders(list(range(20)))
    assert status == 200
    assert body["items"] == list(range(10))
