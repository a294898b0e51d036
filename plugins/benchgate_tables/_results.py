"""A plain table of results, read as a scorecard."""

from benchgate import Outcome, Reader, Scorecard, Source, Status, digest
from benchgate.text import one_line, quoted

from ._cases import INPUT_NAMES, Ids, canonical
from ._row import NO, YES, Row
from ._table import read_table

_REQUIRED = {"id": ("id",), "passed": ("passed",)}
_OPTIONAL = {
    name: (name,) for name in ("error", "must_pass", "skipped", "group", "repeat", *INPUT_NAMES)
}
_HINT = "Give a scorecard, or a table of results with `id` and `passed`."
_STATUSES = {
    **dict.fromkeys(YES - {"x"}, Status.PASSED),
    **dict.fromkeys(NO, Status.FAILED),
    "error": Status.ERROR,
    "errored": Status.ERROR,
    "skip": Status.SKIPPED,
    "skipped": Status.SKIPPED,
    "pending": Status.PENDING,
}


class ResultsTable(Reader):
    """CSV, TSV, JSON or JSON Lines with `id` and `passed`, from any tool."""

    name = "table"
    fallback = True

    def knows(self, source: Source) -> bool:
        return True

    def read(self, source: Source) -> Scorecard:
        ids = Ids()
        rows = read_table(source, _REQUIRED, _OPTIONAL, hint=_HINT)
        return Scorecard("results", source.path.name, (_outcome(row, ids) for row in rows))


def _outcome(row: Row, ids: Ids) -> Outcome:
    if _OPTIONAL.keys().isdisjoint(row.cells):
        return Outcome(ids.claim(row), _passed(row))
    repeat = row.repeat
    name, group = ids.claim(row, repeat), row.text("group") or None
    error = row.failure
    status = Status.ERROR if error else Status.SKIPPED if row.flag("skipped") else _passed(row)
    if row.maybe_cut and status is Status.FAILED:
        # The missing cell could have been this case's error, or its `must_pass`.
        raise row.error("the file may have been cut off here; if it is whole, add a line end")
    detail = "" if error.lower() in YES else one_line(error)
    content = _content(row)
    return Outcome(name, status, repeat, group, content, detail, must_pass=row.flag("must_pass"))


def _passed(row: Row) -> Status:
    if type(word := row.cells.get("passed")) is bool:
        return _STATUSES["true" if word else "false"]
    word = row.required("passed")
    if status := _STATUSES.get(word.lower()):
        return status
    raise row.error(f"`passed` must be true or false (or 1 or 0), not {quoted(word)}")


def _content(row: Row) -> str | None:
    for column in reversed(INPUT_NAMES):
        if column in row.cells:
            value = row.cells[column]
            return digest(value if isinstance(value, list | dict) else canonical(row.raw(column)))
    return None
