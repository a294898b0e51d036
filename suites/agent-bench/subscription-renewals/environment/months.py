import calendar


def add_months(day, count):
    """Move by whole months, stopping at the end of a month that is too short."""
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    last = calendar.monthrange(year, month + 1)[1]
    return day.replace(year=year, month=month + 1, day=min(day.day, last))
