"""The `file:` subject."""

from typing import Any

from benchgate import BadInput, Case, Reply, Source, Spec, Subject, SubjectError
from benchgate.text import quoted

from ._cases import INPUT_NAMES, canonical
from ._header import Header
from ._row import Row
from ._table import rows

_KEYS = {"id": ("id",), "input": INPUT_NAMES}


class Answers(Subject):
    """`file:PATH`: a table of answers made elsewhere, found by `id` or by the input's text."""

    name = "file"

    def __init__(self, spec: Spec) -> None:
        self._source = Source(spec.root / spec.target)
        self._rows: dict[tuple[str, str], Row] = {}
        for row in rows(self._source, Header({"either": ("id", *INPUT_NAMES)}, _KEYS)):
            key = ("id", row.required("id")) if "id" in row.cells else ("input", _input(row))
            first = self._rows.setdefault(key, row)
            if first is not row and ("id" in row.cells or _answer(first) != _answer(row)):
                raise row.error(f"{quoted(key[1])} is also answered on {first.place}; keep one")
        if not self._rows:
            raise BadInput(f"{self._source.path}: there are no answers")

    def ask(self, case: Case, *inputs: Any) -> Reply:
        text = canonical(case.input) if isinstance(case.input, str) else None
        row = self._rows.get(("id", case.id)) or self._rows.get(("input", text or ""))
        if row is None:
            raise SubjectError(f"{self._source.path.name} has no answer for this case")
        if text is not None and "input" in row.cells and _input(row) != text:
            raise SubjectError(f"{self._source.path.name} answers another text under this id")
        if error := row.cells.get("error"):
            raise SubjectError(str(error))
        return Reply(_answer(row))


def _input(row: Row) -> str:
    return canonical(row.raw("input"))


def _answer(row: Row) -> Any:
    """The other columns; or the cell itself, if there is just one."""
    rest = {k: v for k, v in row.cells.items() if k and k not in _KEYS and k != "error"}
    return next(iter(rest.values())) if len(rest) == 1 else rest
