"""A page of text, on which users' words are never markup, and no word is broken."""

import re
import shutil
import textwrap
from collections.abc import Container, Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple
from unicodedata import combining, east_asian_width

import click

from benchgate import Section, Table
from benchgate.text import printable

from .._shared import is_numeric

_WIDTH, _NARROWEST = 100, 24
_GAP = "  "
_STYLE_CODE = re.compile(r"(\x1b\[[\d;]*m)")


class Words(NamedTuple):
    text: str
    style: dict[str, Any]


def words(text: object, **style: Any) -> Words:
    """`style` is as for `click.style`."""
    return Words(printable(str(text)).replace("\n", "\\n"), style)


def _width(text: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _wrapped(text: str, width: int) -> list[str]:
    if _width(text) <= width:
        return [text]
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


class Page:
    def __init__(self, terminal: bool) -> None:
        self.width = min(shutil.get_terminal_size().columns, 120) if terminal else _WIDTH
        self._is_terminal = terminal
        self._lines: list[str] = []

    def _styled(self, text: str, style: dict[str, Any]) -> str:
        return click.style(text, **style) if self._is_terminal and text and style else text

    def line(self, *parts: Words) -> None:
        self._lines.append("".join(self._styled(*part) for part in parts))

    def grid(self, rows: Iterable[Sequence[Words]], right: Container[int] = ()) -> None:
        """Indented columns, which wrap where the page is too narrow."""
        listed = list(rows)
        widths = self._widths(listed)
        for row in listed:
            cells = [_wrapped(cell.text, width) for cell, width in zip(row, widths, strict=False)]
            for texts in zip_longest(*cells, fillvalue=""):
                line = ""
                for index, text in enumerate(texts):
                    styled = self._styled(text, row[index].style)
                    space = " " * (widths[index] - _width(text))
                    line += _GAP + (space + styled if index in right else styled + space)
                self._lines.append(line.rstrip())

    def _widths(self, rows: list[Sequence[Words]]) -> list[int]:
        """The last column gives way first and then the widest, as far as their words allow."""
        columns = [[cell.text for cell in cells if cell] for cells in zip_longest(*rows)]
        widths = [max(map(_width, column)) for column in columns]
        last = len(widths) - 1
        for index in sorted(range(len(widths)), key=lambda n: (n != last, -widths[n])):
            excess = sum(widths) + len(_GAP) * len(widths) - self.width
            longest = max(map(_width, " ".join(columns[index]).split()), default=0)
            # What sticks out of the last column pushes nothing aside.
            least = _NARROWEST if index == last else max(longest, _NARROWEST)
            widths[index] = min(widths[index], max(widths[index] - excess, least))
        return widths

    def table(self, table: Section) -> None:
        """Figures are left to the writers that can draw them."""
        if not isinstance(table, Table) or not (rows := table.rows[: table.brief]):
            return
        self.line()
        if table.title:
            self.line(words(f"  {table.title}", bold=True))
        header = [[words(name, dim=True) for name in table.columns]] if any(table.columns) else []
        numeric = [n for n, cells in enumerate(zip(*rows, strict=True)) if is_numeric(cells)]
        self.grid([*header, *([words(cell) for cell in row] for row in rows)], numeric)
        if more := len(table.rows) - len(rows):
            self.line(words(f"  and {more:,} more, in HTML and JSON", dim=True))

    def text(self) -> str:
        # Wrapping can bring a user's "::" to the start of a line, so escape once more.
        parts = _STYLE_CODE.split("".join(f"{line.rstrip()}\n" for line in self._lines))
        parts[::2] = map(printable, parts[::2])
        return "".join(parts)
