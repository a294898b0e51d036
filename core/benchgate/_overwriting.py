"""What `--out` may replace: an earlier output of its own kind, and nothing else."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ._errors import BadInput
from ._files import Source, StrPath
from ._outdated import outdate


def same_file(one: Path, other: Path) -> bool:
    """Whether both paths lead to one file that exists."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False


def same_results(one: StrPath, other: StrPath) -> bool:
    """Whether both name one part of one file. With `#KEY=VALUE`, a file may hold several runs."""
    first, second = Source.named(one), Source.named(other)
    return same_file(first.path, second.path) and first.choices == second.choices


def check_out(out: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, a file that could not be written or that is one of the inputs."""
    if out is None:
        return
    for path in filter(None, inputs):
        if same_file(out, path) or out.resolve() == path.resolve():
            raise BadInput(f"{out}: is among the inputs, and would be overwritten; choose another")
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    # The path itself must be a file, and if it does not exist yet, what is above it a folder.
    is_misplaced = nearest.is_dir() if nearest is out else not nearest.is_dir()
    if is_misplaced or not os.access(nearest, os.W_OK):
        raise BadInput(f"{out}: cannot be written; give the path of a file in a writable folder")


def check_kind(out: Path | None, kind: str, is_one: Callable[[Source], bool]) -> None:
    """Refuse a file that holds anything but an earlier output of this kind."""
    if out is None or not out.is_file():
        return
    source = Source(out)
    with suppress(BadInput):
        # A large file is not decoded just to learn that it is not blank.
        is_blank = len(source.data) < 2**16 and source.text.strip() in ("", "{}")
        if is_blank or is_one(source):
            return
    raise BadInput(
        f"{out}: is not {kind} of ours, and would be overwritten; choose another, or delete it"
    )


def is_own_card(source: Source) -> bool:
    return source.keys >= {"outcomes", "definition", "suite"}


def expect_card(out: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Call this first of all: until a new scorecard is saved, the one in `out` is not accepted."""
    check_out(out, inputs)
    check_kind(out, "a scorecard", is_own_card)
    if out is not None:
        outdate(out)
