"""A spreadsheet's `Total` row is no case."""

import re
from collections.abc import Callable, Iterable, Iterator

from ._row import Row

# These sum up wherever they stand.
_ALWAYS = {
    "subtotal",
    "sub-total",
    "grand total",
    "zwischensumme",
    "gesamtergebnis",
    "total général",
}
_LABELS = _ALWAYS | {
    *(
        "total",
        "totals",
        "sum",
        "summe",
        "gesamt",
        "ergebnis",
        "totaal",
        "totale",
        "somme",
        "итого",
    ),
    *("average", "avg", "mean", "mittelwert", "moyenne", "overall", "pass rate", "accuracy"),
}
_LONGEST_LABEL = 20
_FIGURE = re.compile(r"[-+$€£\d.,%/()\s]*(of[\d.,%()\s]+)?|=.*")


def label_of(row: Row) -> str:
    """Its first filled cell, if that could head a total."""
    for cell in row.cells.values():
        if cell:
            # Most ids end in a digit, and are passed over at once.
            if type(cell) is not str or cell[-1].isdigit() or len(cell) > _LONGEST_LABEL:
                return ""
            return cell if cell.strip(" :*").lower() in _LABELS else ""
    return ""


def without_totals(rows: Iterable[Row], is_total: Callable[[Row], bool]) -> Iterator[Row]:
    """Ask about each row of a label and figures that stands at the end of its table.

    It is asked once all the rows above have been taken, so that it can check the figures.
    """
    held: list[Row] = []
    for row in rows:
        label = label_of(row)
        if not label and not held:
            yield row
            continue
        is_summary = bool(label) and _has_only_figures(row, label)
        if held and (row.is_first or not is_summary):
            yield from _cases_among(held, is_total, is_last=row.is_first)
            held = []
        if is_summary:
            held.append(row)
        else:
            yield row
    yield from _cases_among(held, is_total, is_last=True)


def _has_only_figures(row: Row, label: str) -> bool:
    others = (cell for cell in row.cells.values() if cell is not None and cell != label)
    return all(_FIGURE.fullmatch(str(cell)) for cell in others)


def _cases_among(
    held: list[Row], is_total: Callable[[Row], bool], *, is_last: bool
) -> Iterator[Row]:
    for row in held:
        may_be_total = is_last or label_of(row).strip(" :*").lower() in _ALWAYS
        if not (may_be_total and is_total(row)):
            yield row
