import csv
from operator import itemgetter


def load(text):
    """Read an export into rows, oldest first."""
    rows = [{**row, "cents": int(row["cents"])} for row in csv.DictReader(text.splitlines())]
    return sorted(rows, key=itemgetter("day"))
