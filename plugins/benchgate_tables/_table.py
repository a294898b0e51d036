"""One reader for CSV, TSV, JSON and JSON Lines."""

from collections.abc import Iterator
from pathlib import Path

from benchgate import BadInput, Source

from ._delimited import delimited_rows
from ._header import Columns, Header
from ._json import json_rows
from ._row import Row


def read_table(
    file: Path | Source, required: Columns, optional: Columns | None = None, *, hint: str = ""
) -> Iterator[Row]:
    """The rows that are not blank. Each column is given with the names that it may go by.

    `hint` is added to an error about the columns, to say how the user can name them.
    """
    return rows(file, Header(required, {**(optional or {}), **required}, hint))


def rows(file: Path | Source, header: Header) -> Iterator[Row]:
    source = file if isinstance(file, Source) else Source(file)
    if not source.text.strip():
        raise BadInput(f"{source.path}: the file is empty")
    return json_rows(source, header) if source.is_json else delimited_rows(source, header)
