"""A scorecard is out of date for as long as a file `CARD.journal` lies beside it."""

from contextlib import suppress
from pathlib import Path

from ._errors import BadInput


def journal_path(card: Path) -> Path:
    """The file in which an unfinished run keeps the outcomes for this scorecard."""
    return Path(f"{card.resolve()}.journal")


def outdate(card: Path) -> None:
    """Keep an earlier scorecard from standing in for a run that may never start."""
    if card.is_file():
        try:
            journal_path(card).open("ab").close()
        except OSError as error:
            raise BadInput(f"{card}: cannot be written: {error.strerror}") from None


def vouch_for(card: Path) -> None:
    """Undo `outdate`."""
    with suppress(OSError):
        if not (path := journal_path(card)).stat().st_size:
            path.unlink()
