"""A plain table of results, read as a scorecard."""

import re
from collections import Counter
from contextlib import suppress
from fractions import Fraction

from benchgate import BadInput, Outcome, Reader, Scorecard, Source, Status, digest
from benchgate.text import one_line, quoted
from benchgate.units import exact

from ._cases import INPUT_NAMES, Ids, canonical, made_up_id, with_whole_ids
from ._cells import structured, truth, without_point
from ._header import Header
from ._row import Row
from ._table import rows
from ._totals import label_of

_USUAL = {
    **{
        name: (name,)
        for name in ("id", "passed", "error", "must_pass", "skipped", "group", "repeat")
    },
    "input": INPUT_NAMES,
}
_OPTIONAL = frozenset(_USUAL) - {"id", "passed"}
_OTHER_NAMES = {
    "id": (
        *("case_id", "test_id", "task_id", "instance_id", "sample_id", "question_id", "example_id"),
        *("case", "test", "test_name", "name"),
    ),
    "passed": (
        "pass",
        "correct",
        "is_correct",
        "success",
        "resolved",
        "status",
        "result",
        "outcome",
    ),
    "input": ("question",),
    "error": ("errors", "error_message", "exception"),
}
_HINT = (
    "Give a scorecard, or a table of results. To name a column, write FILE#passed=COLUMN, "
    "#id=COLUMN or #input=COLUMN."
)
_STATUSES = {
    **dict.fromkeys(("error", "errored"), Status.ERROR),
    **dict.fromkeys(("skip", "skipped"), Status.SKIPPED),
    "pending": Status.PENDING,
}


class ResultsTable(Reader):
    """Any table with `passed`, and an `id` or an `input`: CSV, JSON, Excel, Parquet or Markdown."""

    name = "table"
    fallback = True
    choices = (*_USUAL, "sheet")

    def knows(self, source: Source) -> bool:
        return True

    def read(self, source: Source) -> Scorecard:
        chosen = {column: (name,) for column, name in source.choices.items() if column in _USUAL}
        named = _USUAL | chosen
        others = {column: names for column, names in _OTHER_NAMES.items() if column not in chosen}
        key = (*named["id"], *others.get("id", ()), *named["input"], *others.get("input", ()))
        header = Header({"key": key, **chosen, "passed": named["passed"]}, named, _HINT, others)
        results = _Results()
        for row in rows(source, header, results.is_total):
            results.add(row)
        notes = [
            f"The column {quoted(name)} was read as `{to}`."
            for to, name in header.stand_ins.items()
        ]
        notes += results.notes
        parts = (
            f"#{key}={source.choices[key]}" for key in ("sheet", "passed") if key in source.choices
        )
        subject = source.path.absolute().name + "".join(parts)
        origin = {"notes": notes} if notes else {}
        return Scorecard("results", subject, with_whole_ids(results.outcomes), provenance=origin)


class _Results:
    def __init__(self) -> None:
        self.outcomes: list[Outcome] = []
        # A spreadsheet sums these too: rows that say `passed`, but errored or were skipped.
        self._overruled: set[int] = set()
        self._ids, self._unnamed = Ids(), Counter[str]()
        # The index of the first outcome under the last header, and after the last total.
        self._table_start = self._part_start = 0
        self.notes: list[str] = []

    def add(self, row: Row) -> None:
        if row.is_first:
            self._table_start = self._part_start = len(self.outcomes)
        if _says_only_id_and_passed(row):
            self.outcomes.append(Outcome(self._ids.claim(row), _passed(row)))
            return
        error, content = row.failure, _content(row)
        status = Status.ERROR if error else Status.SKIPPED if row.flag("skipped") else _passed(row)
        if row.maybe_cut and status is Status.FAILED:
            # The missing cell could have been this case's error, or its `must_pass`.
            raise row.error("the file may have been cut off here; if it is whole, add a line end")
        if status is not Status.PASSED and truth(str(row.cells.get("passed"))):
            self._overruled.add(len(self.outcomes))
        detail = "" if not error or (len(error) < 20 and truth(error)) else one_line(error)
        name, repeat = self._key(row, content)
        self.outcomes.append(
            Outcome(
                name, status, repeat, row.group, content, detail, must_pass=row.flag("must_pass")
            )
        )

    def _key(self, row: Row, content: str | None) -> tuple[str, int]:
        """Without ids, a case is named by its input, and each further row of it is a repeat."""
        if "id" in row.cells:
            repeat = row.repeat
            return self._ids.claim(row, repeat), repeat
        if not (given := row.cells["input"]) or content is None:
            raise row.error("has neither an `id` nor an `input` to be known by")
        name = made_up_id(row.text("input") if isinstance(given, str) else "", content)
        self._unnamed[name] += 1
        return name, row.repeat if "repeat" in row.cells else self._unnamed[name] - 1

    def _ticks(self, start: int) -> list[bool]:
        rest = enumerate(self.outcomes[start:], start)
        return [outcome.status is Status.PASSED or n in self._overruled for n, outcome in rest]

    def is_total(self, row: Row) -> bool:
        """Raises `BadInput` for a total that the rows above it do not come to."""
        figure, label = row.text("passed"), label_of(row)
        is_typed = label.lstrip(" *")[0].isupper()
        starts = (self._part_start, self._table_start, 0)
        agrees = any(_agrees(figure, self._ticks(start), only_sum=not is_typed) for start in starts)
        if agrees:
            self._part_start = len(self.outcomes)
            self.notes.append(f"In {row.path.name}, {row.place} is a total, and no case.")
            return True
        # It can then be a case of that name.
        if truth(figure) is False or (truth(figure) and not is_typed):
            return False
        passed = sum(self._ticks(self._table_start))
        raise row.error(
            f"{label.strip()} is {figure}, but the rows above it hold {passed:,} passes of "
            f"{len(self.outcomes) - self._table_start:,}. Are some missing? Mend or remove it."
        )


def _says_only_id_and_passed(row: Row) -> bool:
    """Most rows do, and are read in half the time."""
    could_lack_more = row.maybe_cut and len(row.cells) > 2
    return "id" in row.cells and _OPTIONAL.isdisjoint(row.cells) and not could_lack_more


def _agrees(figure: str, ticks: list[bool], *, only_sum: bool) -> bool:
    """Whether it is their number of passes, their pass rate, or both numbers, as in `3/4`."""
    passed, cases = sum(ticks), len(ticks)
    if both := re.match(r"(\d+) ?(?:/|of) ?(\d+)", figure):
        return (int(both[1]), int(both[2])) == (passed, cases)
    if (
        not figure
        or figure[0] == "="
        or re.sub(r"[\s,.]", "", without_point(figure)) == str(passed)
    ):
        return True
    with suppress(BadInput, ZeroDivisionError):
        digits = figure.removesuffix("%").strip().replace(",", ".")
        number, rounding = exact(digits), Fraction(1, 2 * 10 ** len(digits.partition(".")[2]))
        scale = 100 if figure.endswith("%") or number > 1 else 1
        # A bare 1 or 0 is no rate that was rounded.
        rounding *= digits not in ("0", "1")
        is_rate = abs(Fraction(passed * scale, cases) - number) <= rounding
        return is_rate and not (only_sum and truth(figure) is not None)
    return False


def _passed(row: Row) -> Status:
    found = row.cells.get("passed")
    if type(found) is not bool:
        word = found if type(found) is str and found else row.required("passed")
        if (found := truth(word)) is None:
            word = row.required("passed")
            if status := _STATUSES.get(word.lower()):
                return status
            raise row.error(f"`passed` must be true or false (or 1 or 0), not {quoted(word)}")
    return Status.PASSED if found else Status.FAILED


def _content(row: Row) -> str | None:
    if "input" not in row.cells:
        return None
    value = row.cells["input"]
    value = structured(value) if isinstance(value, str) else value
    if not isinstance(value, list | dict):
        return digest(canonical(row.raw("input")))
    try:
        return digest(value)
    except (TypeError, ValueError):
        raise row.error("`input` must be text, or hold only what JSON can") from None
