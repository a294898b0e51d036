import sqlite3

SCHEMA = """
CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    archived INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE orders (
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    day TEXT NOT NULL,
    status TEXT NOT NULL,
    cents INTEGER NOT NULL
);
"""


def connect():
    db = sqlite3.connect(":memory:")
    db.executescript(SCHEMA)
    return db
