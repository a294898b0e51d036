"""Results tables for tests, given column by column."""

import csv
import io

from helpers import write


def results(name, **columns):
    """A single value stands for a whole column, and None for an empty cell."""
    cases = max(len(cells) for cells in columns.values() if isinstance(cells, list))
    filled = {
        key: each if isinstance(each, list) else [each] * cases for key, each in columns.items()
    }
    filled = {"id": [f"c{n:04}" for n in range(cases)], **filled}
    writer = csv.writer(text := io.StringIO())
    writer.writerows([filled, *zip(*filled.values(), strict=True)])
    return write(name, text.getvalue().encode())


def pair(new, base, **shared):
    return results("new.csv", **shared | new), results("base.csv", **shared | base)


def judged(cli, files, *rules, options=()):
    """The verdict as JSON."""
    asked = [word for rule in rules for word in ("--rule", rule)]
    ran = cli("judge", *files, *asked, *options, "--format", "json")
    assert ran.out, ran.err
    return ran.json


def check_of(verdict, rule):
    [found] = [check for check in verdict["checks"] if check["rule"].startswith(rule)]
    return found
