from bookings import confirmation, day_sheet


def test_start_after_noon():
    assert confirmation("12:20 PM", 60) == "12:20 PM to 1:20 PM"


def test_across_midnight():
    assert confirmation("11:30 PM", 35) == "11:30 PM to 12:05 AM"


def test_day_sheet():
    times = ["12:10 AM", "1:00 AM", "11:59 AM", "12:00 PM", "4:00 PM"]
    assert day_sheet(times[::-1]) == times


def test_morning():
    assert confirmation("8:05 am", 120) == "8:05 AM to 10:05 AM"
