"""Scorecards to and from files. The format is imported late, to keep `--help` quick."""

from ._errors import BadInput, blamed_on
from ._files import Source, StrPath, write_text
from ._journal import journal_path
from ._registry import plugins
from ._scorecard import Scorecard
from .text import unknown


def load(path: StrPath, **choices: object) -> Scorecard:
    """Read a scorecard, or any file of results that a reader knows.

    `choices`, such as `scorer` or `threshold`, apply where the file's reader has a use for them.
    """
    from ._format import decode

    source = Source.named(path)
    own = set(source.choices)
    source.choices = {key: str(value) for key, value in choices.items()} | source.choices
    if (journal := journal_path(source.path)).exists():
        raise BadInput(
            f"{path}: the run that is to replace it has not finished. "
            f"Finish it with --resume, or delete {journal.name} to use an earlier scorecard."
        )
    if source.keys & {"outcomes", "definition"}:
        with blamed_on(path):
            return decode(source.text)
    for kind in sorted(plugins().readers.values(), key=lambda kind: kind.fallback):
        if (reader := kind()).knows(source):
            for key in own - set(kind.choices):
                raise BadInput(
                    f"{source.path}: {unknown(f'choice for {kind.name}', key, kind.choices)}"
                )
            return reader.read(source)
    raise BadInput(f"{path}: is not a scorecard, and no reader knows it.{plugins().trouble}")


def dumps(card: Scorecard) -> str:
    from ._format import encode

    return encode(card)


def save(card: Scorecard, path: StrPath) -> None:
    write_text(path, dumps(card))
