"""Scorecards to and from files. The format is imported late, to keep `--help` quick."""

from collections.abc import Mapping
from pathlib import Path

from ._errors import BadInput, blamed_on
from ._files import Source, StrPath, write_text
from ._outdated import journal_path, vouch_for
from ._registry import plugins
from ._scorecard import Scorecard
from ._secrets import redactor
from .text import unknown


def load(path: StrPath, **choices: object) -> Scorecard:
    """Read a scorecard, or any file of results that a reader knows.

    `choices`, such as `scorer` or `threshold`, apply where the file's reader has a use for them.
    """
    return read(path, choices)[0]


def read(path: StrPath, choices: Mapping[str, object]) -> tuple[Scorecard, tuple[str, ...]]:
    """The card, and the choices that its reader declares."""
    redactor()
    source = Source.named(path)
    own = set(source.choices)
    source.choices = {key: str(value) for key, value in choices.items()} | source.choices
    if (journal := journal_path(source.path)).exists():
        raise BadInput(
            f"{path}: the run that is to replace it has not finished, or could not start. "
            f"Run or --resume it; or delete {journal.name} to use the earlier scorecard."
        )
    if is_scorecard(source):
        with blamed_on(path):
            text = source.text
            # Or its bytes would be held beside the text and the card.
            del source
            return loads(text), ()
    for kind in sorted(plugins().readers.values(), key=lambda kind: kind.fallback):
        if (reader := kind()).knows(source):
            for key in own - set(kind.choices):
                raise BadInput(
                    f"{source.path}: {unknown(f'choice for {kind.name}', key, kind.choices)}"
                )
            return reader.read(source), kind.choices
    raise BadInput(f"{path}: is not a scorecard, and no reader knows it.{plugins().trouble}")


def is_scorecard(source: Source) -> bool:
    return bool(source.keys & {"outcomes", "definition"})


def loads(text: str) -> Scorecard:
    """The scorecard in this JSON, of any format so far. Raises `BadInput` if it is damaged."""
    from ._format import decode

    return decode(text)


def dumps(card: Scorecard) -> str:
    """The scorecard as JSON, with secrets redacted."""
    from ._format import encode

    redactor()
    return encode(card)


def save(card: Scorecard, path: StrPath) -> None:
    """Write the scorecard in one step, so that a failure leaves the old file as it was."""
    write_text(path, dumps(card))
    vouch_for(Path(path))


def would_lose(out: Path, card: Scorecard) -> bool:
    """Whether this card scored nothing, and `out` holds one that did."""
    if card.passed + card.failed or not out.is_file():
        return False
    try:
        earlier = loads(Source(out).text)
    except BadInput:
        return False
    return earlier.passed + earlier.failed > 0
