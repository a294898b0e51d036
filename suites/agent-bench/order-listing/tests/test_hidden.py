from views import list_orders


def test_last_page_may_be_short():
    assert list_orders(list(range(9)), 3, 4) == (200, {"items": [8], "pages": 3, "next": None})


def test_next_leads_to_a_short_page():
    assert list_orders(list(range(13)), 1, 7)[1]["next"] == 2


def test_full_pages_get_no_extra_page():
    assert list_orders(list(range(12)), 1, 4)[1]["pages"] == 3
    assert list_orders(list(range(12)), 4, 4)[0] == 404


def test_empty_list():
    assert list_orders([]) == (200, {"items": [], "pages": 1, "next": None})
    assert list_orders([], 0)[0] == 404
