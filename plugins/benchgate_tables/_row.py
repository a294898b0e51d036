"""A row that knows where it stands, so that every error can say so."""

from pathlib import Path
from typing import Any

from attrs import define

from benchgate import BadInput
from benchgate.text import quoted

YES = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "pass", "passed"}
NO = {"0", "0.0", "0,0", "false", "f", "no", "n", "fail", "failed"}
_NO_ERROR = NO - {"fail", "failed"} | {"none", "null", "-", "n/a", "na"}


@define
class Row:
    """Cells by column. Those asked for are under the name they were asked by."""

    path: Path
    place: str
    cells: dict[str, Any]
    # The file ends in this row with no line end, and its last cell is empty.
    maybe_cut: bool = False

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.path}, {self.place}: {cause}")

    def raw(self, column: str) -> str:
        """The cell as text, with its white space; "" if there is none."""
        value = self.cells.get(column)
        if type(value) is str:
            return value
        if isinstance(value, (list, dict)):
            raise self.error(f"`{column}` must be text, not {quoted(value)}")
        return "" if value is None else str(value)

    def text(self, column: str) -> str:
        return self.raw(column).strip()

    def required(self, column: str) -> str:
        value = self.cells.get(column)
        if not (text := value.strip() if type(value) is str else self.text(column)):
            raise self.error(f"`{column}` is empty")
        return text

    @property
    def failure(self) -> str:
        """The `error` cell, unless it says that there was none."""
        error = str(self.cells.get("error") or "").strip()
        return "" if error.lower() in _NO_ERROR else error

    @property
    def repeat(self) -> int:
        repeat = self.text("repeat") or "0"
        if not (repeat.isdecimal() and len(repeat) < 10):
            raise self.error(f"`repeat` must be a whole number, not {quoted(repeat)}")
        return int(repeat)

    def flag(self, column: str) -> bool:
        """Yes or no, however it is spelled. An empty cell is no."""
        if column not in self.cells:
            return False
        word = self.text(column).lower()
        if word and word not in YES and word not in NO:
            raise self.error(f"`{column}` must be true or false (or 1 or 0), not {quoted(word)}")
        return word in YES
