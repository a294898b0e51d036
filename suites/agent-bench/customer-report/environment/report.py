QUERY = """
SELECT c.name, COUNT(o.cents), COALESCE(SUM(o.cents), 0) AS spent
FROM customers AS c
LEFT JOIN orders AS o ON o.customer_id = c.id
WHERE NOT c.archived
    AND (o.day IS NULL OR (o.status = 'paid' AND substr(o.day, 1, 4) = ?))
GROUP BY c.id
ORDER BY spent DESC, c.name
"""


def yearly_report(db, year):
    """Rows of (name, paid orders, cents paid) for the year, by most spent and then by name."""
    return db.execute(QUERY, (str(year),)).fetchall()
