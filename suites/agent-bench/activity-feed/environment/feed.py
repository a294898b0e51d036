from cursors import decode, encode
from stamps import write_time


def get_feed(log, limit=20, cursor=None):
    """Return a page of items and the cursor of the next page, which is None at the end."""
    found = log.newest(limit + 1, decode(cursor) if cursor else None)
    page = found[:limit]
    return {
        "items": [{"id": event.id, "at": write_time(event.at)} for event in page],
        "next": encode(page[-1]) if len(found) > limit else None,
    }
