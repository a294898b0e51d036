"""Rows from CSV and its kin. The header decides the separator, and may stand under a title."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from benchgate import BadInput, Source, blamed_on

from ._header import Header
from ._row import Row

if TYPE_CHECKING:
    from _csv import Reader

CELL_LIMIT = 2**26
HEADER_LIMIT = 30
_SEPARATORS = ",;\t|"
_JSON = re.compile(r'\s*[\[{]+\s*("|$)')
_STRAY_QUOTE = re.compile(r"""(?:^|\t)"(?!(?:[^"]|"")*+"(?:[\t\r\n]|$))""")


@frozen
class _Layout:
    line: int
    text: str
    separator: str
    quoting: bool = True

    def reader(self, lines: Iterable[str], *, strict: bool) -> "Reader":
        # White space is part of a cell, unless the header is padded too.
        padded = f"{self.separator} " in self.text
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar='"' if self.quoting else None,
            skipinitialspace=padded,
            strict=strict,
        )

    def split(self, line: str) -> list[str]:
        return next(self.reader([line[:CELL_LIMIT]], strict=False), [])


def delimited_rows(source: Source, header: Header) -> Iterator[Row]:
    # This holds for the whole process. The default, 128 kB, is less than one log.
    csv.field_size_limit(max(csv.field_size_limit(), CELL_LIMIT))
    lines = io.StringIO(source.text, newline="").readlines()
    layout = _find_header(lines, header)
    if layout.separator == "\t" and _quotes_are_text(lines[layout.line - 1 :]):
        layout = evolve(layout, quoting=False)
    names = layout.split(layout.text)
    for number, text in enumerate(lines[:HEADER_LIMIT] if header.missing(names) else (), 1):
        if _JSON.match(text):
            raise BadInput(f"{source.path}, line {number}: JSON starts here; remove all around it")
    with blamed_on(f"{source.path}, line {layout.line}"):
        columns = header.columns(names)
    titles = _title_cells(lines, layout, columns, header)
    reader = layout.reader(islice(lines, layout.line, None), strict=True)
    number = layout.line + 1
    try:
        for cells in reader:
            row = Row(source.path, f"line {number}", dict(zip(columns, cells, strict=False)))
            number = layout.line + reader.line_num + 1
            if cells == names or not "".join(cells).strip():
                continue
            if "".join(cells[len(names) :]).strip():
                raise row.error(
                    f"has {len(cells)} cells, and the header {len(names)}; "
                    f"put a cell that holds {layout.separator!r} in double quotes"
                )
            if number > len(lines) and not lines[-1].endswith(("\n", "\r")):
                if len(cells) < len(names):
                    raise row.error("the last row stops short; was the file cut off?")
                row.maybe_cut = not cells[-1]
            for line, column, cell in titles:
                if row.cells.get(column) == cell:
                    raise BadInput(
                        f"{source.path}, line {line}: looks like a row, but stands above the "
                        f"header (line {layout.line}); move the header to the top"
                    )
            yield row
    except csv.Error as error:
        cause = str(error)
        if "end of data" in cause or "expected after" in cause:
            cause = 'a quoted cell does not close properly; inside quotes, write " as ""'
        raise BadInput(f"{source.path}, line {number}: {cause}") from None


def _find_header(lines: list[str], header: Header) -> _Layout:
    """The first line that names the required columns; failing that, the one that comes nearest."""
    filled = ((n, text) for n, text in enumerate(lines, 1) if text.strip(_SEPARATORS + " \r\n"))
    best, best_fit = _Layout(1, lines[0], ","), (-len(header.required) - 1, 0, False)
    for number, text in islice(filled, HEADER_LIMIT):
        for separator in _SEPARATORS:
            layout = _Layout(number, text, separator)
            names = layout.split(text)
            fit = (-len(header.missing(names)), header.recognised(names), len(names) > 1)
            if fit > best_fit:
                best, best_fit = layout, fit
        if best_fit[0] == 0 and best_fit[2]:
            break
    return best


def _quotes_are_text(lines: list[str]) -> bool:
    """Spreadsheets quote cells in TSV, but most programs just join them with tabs."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    return len(tabs) == 1 and any(map(_STRAY_QUOTE.search, lines))


def _title_cells(
    lines: list[str], layout: _Layout, columns: list[str], header: Header
) -> list[tuple[int, str, str]]:
    """What stands above each required column. If it recurs below, sorting has sunk the header."""
    above = [(n, layout.split(text)) for n, text in enumerate(lines[: layout.line - 1], 1)]
    return [
        (number, column, cell)
        for number, cells in above
        if len(cells) == len(columns)
        for column, cell in zip(columns, cells, strict=True)
        if column in header.required and cell.strip()
    ]
