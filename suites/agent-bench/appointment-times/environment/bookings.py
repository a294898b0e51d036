from clock import to_minutes, to_text


def confirmation(start, length):
    begins = to_minutes(start)
    return f"{to_text(begins)} to {to_text(begins + length)}"


def day_sheet(starts):
    """Put start times in order, from midnight on."""
    return sorted(starts, key=to_minutes)
