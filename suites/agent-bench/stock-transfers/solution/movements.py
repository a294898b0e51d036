import sqlite3

from inventory import adjust


def receive(db, site, item, units):
    with db:
        adjust(db, site, item, units)


def transfer(db, source, target, lines):
    """Move (item, units) lines and commit. Return False for an unknown site or short stock."""
    try:
        with db:
            for item, units in lines:
                adjust(db, source, item, -units)
                adjust(db, target, item, units)
    except sqlite3.IntegrityError:
        return False
    return True
