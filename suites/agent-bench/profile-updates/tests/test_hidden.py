from handlers import patch_profile


def profile():
    return {"bio": "Baker", "newsletter": False, "daily_limit": 5, "topics": ["bread"]}


def patch(body):
    store = {7: profile()}
    return patch_profile(store, 7, body)[0], store[7]


def test_empty_values_are_stored():
    expected = {"bio": "", "newsletter": False, "daily_limit": 0, "topics": []}
    assert patch('{"bio": "", "daily_limit": 0, "topics": []}') == (200, expected)


def test_null_restores_the_default():
    assert patch('{"daily_limit": null}') == (200, {**profile(), "daily_limit": 20})


def test_wrong_type_changes_nothing():
    assert patch('{"bio": "Cook", "daily_limit": ""}') == (400, profile())


def test_other_fields_stay():
    assert patch('{"bio": "Cook", "admin": true}') == (200, {**profile(), "bio": "Cook"})
