"""Convert between times such as "3:05 PM" and minutes since midnight."""

DAY = 24 * 60


def to_minutes(text):
    digits, half = text.split()
    hour, minute = (int(part) for part in digits.split(":"))
    hour %= 12
    if half.upper() == "PM":
        hour += 12
    return hour * 60 + minute


def to_text(minutes):
    hour, minute = divmod(minutes % DAY, 60)
    half = "AM" if hour < 12 else "PM"
    return f"{hour % 12 or 12}:{minute:02d} {half}"
