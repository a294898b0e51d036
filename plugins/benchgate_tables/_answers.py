"""The `file:` subject."""

from typing import Any

from benchgate import BadInput, Case, Reply, Source, Spec, Subject, SubjectError

from ._cases import INPUT_NAMES, Ids, canonical
from ._header import Header
from ._row import Row
from ._table import rows

_KEYS = {"id": ("id",), "input": INPUT_NAMES, "repeat": ("repeat",)}


class Answers(Subject):
    """`file:PATH`: a table of answers made elsewhere, found by `id` or by the input's text."""

    name = "file"

    def __init__(self, spec: Spec) -> None:
        self._source = Source(spec.root / spec.target)
        self._own_ids = spec.ids
        self._by_id: dict[tuple[str, int], Row] = {}
        self._by_text: dict[tuple[str | None, int], list[Row]] = {}
        ids, repeats = Ids(), set()
        for row in rows(self._source, Header({"either": ("id", *INPUT_NAMES)}, _KEYS)):
            repeats.add(repeat := row.repeat)
            if "id" in row.cells:
                self._by_id[ids.claim(row, repeat), repeat] = row
            if "input" in row.cells:
                self._by_text.setdefault((canonical(row.raw("input")), repeat), []).append(row)
        if not self._by_id and not self._by_text:
            raise BadInput(f"{self._source.path}: there are no answers")
        if not repeats >= set(range(spec.repeats)):
            raise BadInput(
                f"{self._source.path}: one stored answer is not {spec.repeats} repeats. Give each "
                f"its own row, with a column `repeat` from 0 to {spec.repeats - 1}."
            )

    def ask(self, case: Case, *inputs: Any) -> Reply:
        text = canonical(case.input) if isinstance(case.input, str) else None
        key = self._own_ids.get(case.id, case.id), case.repeat
        found = [self._by_id[key]] if key in self._by_id else self._by_text.get((text, case.repeat))
        if not found:
            raise SubjectError(f"{self._source.path.name} has no answer for this case")
        row, *others = found
        for other in others:
            if (other.failure, _answer(other)) != (row.failure, _answer(row)):
                raise SubjectError(f"{row.place} and {other.place} give different answers")
        if text is not None and "input" in row.cells and canonical(row.raw("input")) != text:
            raise SubjectError(f"{self._source.path.name} answers another text under this id")
        if row.failure:
            raise SubjectError(row.failure)
        return Reply(_answer(row))


def _answer(row: Row) -> Any:
    """The other columns; or the cell itself, if there is just one."""
    rest = {k: v for k, v in row.cells.items() if k and k not in _KEYS and k != "error"}
    return next(iter(rest.values())) if len(rest) == 1 else rest
