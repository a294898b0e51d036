"""Find time on a machine."""

from spans import merge


def free_slots(bookings, opens, closes):
    """Return the unbooked ranges between opens and closes, in order."""
    slots = []
    cursor = opens
    for start, end in merge(bookings):
        if start >= closes:
            break
        if start > cursor:
            slots.append((cursor, start))
        cursor = max(cursor, end)
    if cursor < closes:
        slots.append((cursor, closes))
    return slots
