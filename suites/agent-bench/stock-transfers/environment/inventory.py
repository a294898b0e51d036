import sqlite3

SCHEMA = """
PRAGMA foreign_keys = ON;
CREATE TABLE sites (name TEXT PRIMARY KEY);
CREATE TABLE stock (
    site TEXT REFERENCES sites (name),
    item TEXT,
    units INTEGER CHECK (units >= 0),
    PRIMARY KEY (site, item)
);
"""


def connect(sites):
    db = sqlite3.connect(":memory:")
    db.executescript(SCHEMA)
    with db:
        db.executemany("INSERT INTO sites VALUES (?)", [(site,) for site in sites])
    return db


def adjust(db, site, item, change):
    db.execute("INSERT OR IGNORE INTO stock VALUES (?, ?, 0)", (site, item))
    db.execute(
        "UPDATE stock SET units = units + ? WHERE site = ? AND item = ?", (change, site, item)
    )


def levels(db, site):
    return dict(db.execute("SELECT item, units FROM stock WHERE site = ? AND units > 0", (site,)))
