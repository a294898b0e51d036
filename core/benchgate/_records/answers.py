"""Kept answers: what was asked and said, in a file of JSON Lines beside the scorecard."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import asdict, field, frozen

from .._digest import digest
from .._errors import BadInput
from .._files import Source, write_text

if TYPE_CHECKING:
    from .scorecard import Scorecard

VERSION = 1
Key = tuple[str, int]


@frozen
class Exchange:
    """One case's question, what was expected, and the subject's `output`. All are redacted.

    `error` says why there is no output that could be scored again. `asked` is a digest of the
    input, and `more` what else a suite keeps, by the title under which it is shown.
    """

    question: Any = None
    expected: Any = None
    output: Any = None
    error: str = ""
    asked: str | None = None
    more: Mapping[str, str] = field(factory=dict)


class Answers(Mapping[Key, Exchange]):
    """Exchanges by id and repeat. They are made, or read, when the first is needed."""

    def __init__(self, make: Callable[[], Mapping[Key, Exchange]]) -> None:
        self._make = make

    @cached_property
    def _made(self) -> Mapping[Key, Exchange]:
        return self._make()

    def __getitem__(self, key: Key) -> Exchange:
        return self._made[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self._made),)


def digest_of_inputs(inputs: Sequence[Any]) -> str | None:
    """A digest of a call's inputs, or None if they are no data."""
    try:
        return digest(*inputs)
    except (TypeError, ValueError, RecursionError):
        return None


def answers_path(card: Path) -> Path:
    """Where the answers of the scorecard at this path are kept, unless it says otherwise."""
    return card.with_name(f"{card.name.removesuffix('.json')}.answers.jsonl")


def is_answers_file(source: Source) -> bool:
    return source.starts_with(b'{"answers":')


def save_answers(card: "Scorecard", path: Path) -> None:
    import msgspec

    def rows() -> Iterator[dict[str, Any]]:
        for outcome in card.outcomes:
            if (exchange := card.answers.get((outcome.id, outcome.repeat))) is None:
                continue
            costs = {name: cost for name, cost in outcome.costs.items() if name != "judge_tokens"}
            row = {"answers": VERSION, "run": card.origin.run, "id": outcome.id}
            row |= {"repeat": outcome.repeat, "output": exchange.output}
            usage = outcome.usage.as_stored() if outcome.usage else None
            rest = {**asdict(exchange), "usage": usage, "costs": costs}
            rest["seconds"] = outcome.seconds
            yield row | {key: value for key, value in rest.items() if value not in (None, "", {})}

    if path.is_file() and path.stat().st_size and not is_answers_file(Source(path)):
        raise BadInput(f"{path}: is no file of kept answers, and would be overwritten; move it")
    write_text(path, msgspec.json.Encoder().encode_lines(rows()).decode())


def answers_beside(card: "Scorecard", path: Path) -> Answers | None:
    """The answers that the card at `path` kept, if any. They are read when first needed."""
    if card.origin.answers is None:
        return None
    # A card may have been copied under another name, with its answers or without.
    usual, named = answers_path(path.absolute()), path.absolute().parent / card.origin.answers
    return Answers(lambda: _read(usual, card.origin.run) or _read(named, card.origin.run))


def _read(file: Path, run: str | None) -> dict[Key, Exchange]:
    """The answers of this run. They decide nothing, so a file that cannot be read has none."""
    import msgspec

    with suppress(OSError, ValueError, msgspec.DecodeError, LookupError, TypeError):
        if file.is_file():
            rows = msgspec.json.Decoder().decode_lines(Source(file).data)
            ours = (row for row in rows if row["run"] == run)
            return {(row["id"], row["repeat"]): msgspec.convert(row, Exchange) for row in ours}
    return {}
