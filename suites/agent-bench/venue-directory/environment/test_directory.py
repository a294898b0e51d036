from directory import Directory


def test_spacing_and_case():
    venues = Directory()
    venues.add("Town  Hall", 300)
    assert venues.find(" town hall") == {"name": "Town Hall", "seats": 300}
