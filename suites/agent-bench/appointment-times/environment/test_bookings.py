from bookings import confirmation


def test_afternoon():
    assert confirmation("2:00 PM", 45) == "2:00 PM to 2:45 PM"
