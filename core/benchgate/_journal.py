"""The journal of an unfinished run: a header, then one outcome a line, as each finishes."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import FileIO
from itertools import count
from pathlib import Path

from ._errors import BadInput, Refused, blamed_on
from ._files import Source
from ._scorecard import Outcome, Status

VERSION = 1


def journal_path(card: Path) -> Path:
    return Path(f"{card.resolve()}.journal")


class Journal:
    def __init__(self, file: FileIO, terms: Mapping[str, str]) -> None:
        from . import _format

        self._file, self._terms, self._format = file, terms, _format
        self._is_ours = False
        self.kept: list[Outcome] = []

    def resume(self, card: Path, *, was_begun: bool) -> None:
        """Keep what this journal holds, or else what a finished run left in `card`."""
        self._file.seek(0)
        # A kill or a full disk may have cut the last line.
        *lines, cut = self._file.readall().split(b"\n")
        if lines:
            with blamed_on(self._file.name):
                self._require_same(_header(lines[0]))
                self.kept = [self._format.decode_outcome(line) for line in lines[1:]]
            self._file.truncate(self._file.tell() - len(cut))
            self._is_ours = True
        elif card.exists():
            with blamed_on(card):
                found = self._format.decode(Source(card).text)
                shard = found.provenance.get("shard")
                terms = {
                    **found.provenance.get("fingerprint", {}),
                    "shard": str(shard and tuple(shard)),
                }
                # A run that stopped before its first outcome was to replace this card.
                if was_begun and terms != self._terms:
                    return
                self._require_same(terms)
            self.kept = [o for o in found.outcomes if o.status is not Status.PENDING]

    def _require_same(self, terms: Mapping[str, object]) -> None:
        if changed := [part for part in self._terms if terms.get(part) != self._terms[part]]:
            raise BadInput(
                f"cannot be resumed, since the {' and the '.join(changed)} changed. "
                "Undo that, or run afresh without --resume."
            )

    def add(self, outcome: Outcome) -> None:
        data = self._format.encode_outcome(outcome) + b"\n"
        try:
            if not self._is_ours:
                data = self._begun() + data
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise BadInput(
                f"{self._file.name}: cannot be written: {error.strerror}. "
                "Mend that, and run again with --resume."
            ) from None

    def _begun(self) -> bytes:
        """Only now, so that a run which cannot start leaves an earlier journal as it was."""
        self._file.seek(0)
        if earlier := self._file.readall():
            names = (Path(f"{self._file.name}.previous{n or ''}") for n in count())
            next(name for name in names if not name.exists()).write_bytes(earlier)
        self._file.truncate(0)
        self._is_ours = True
        header = json.dumps({"journal": VERSION, **self._terms}).encode()
        return b"\n".join([header, *map(self._format.encode_outcome, self.kept), b""])


def _header(line: bytes) -> Mapping[str, object]:
    try:
        header = dict(json.loads(line))
    except (ValueError, TypeError, RecursionError):
        header = {}
    if header.get("journal") != VERSION:
        raise BadInput("is not a journal that this release can read; upgrade, or run afresh")
    return header


@contextmanager
def journal_for(card: Path, terms: Mapping[str, str], *, resume: bool) -> Iterator[Journal]:
    """Locked while the block lasts, and removed if it ends well."""
    path = journal_path(card)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new, file = not path.exists(), FileIO(str(path), "a+")
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The run that held the lock may have finished, and removed this file.
            if not os.fstat(file.fileno()).st_nlink:
                raise BlockingIOError
        except BlockingIOError:
            raise BadInput(
                f"{card}: another run is writing it; wait, or choose another file"
            ) from None
        try:
            journal = Journal(file, terms)
            if resume:
                journal.resume(card, was_begun=not is_new)
            yield journal
        except Refused:
            # These outcomes are not the subject's own, and must be neither resumed nor replaced
            # by those of an earlier run.
            card.unlink(missing_ok=True)
            path.unlink()
            raise
        except BadInput:
            if is_new and not path.stat().st_size:
                path.unlink()
            raise
        path.unlink()
