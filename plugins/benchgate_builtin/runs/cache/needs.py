"""The files on which a cached answer rests, and whether they are still as they were."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Self

from attrs import field, frozen

from benchgate import digest

from ..identity.files import content_of
from .probes import answer_to


@frozen
class Needs:
    """`reads` has the digest of each file that the subject names or read, and does not write.

    `tracked` is that of all of the repository's files, for a subject whose reading cannot be seen.
    `probed` has what it found of the names that it looked for, and the folders that it listed.
    """

    reads: Mapping[str, str]
    writes: Sequence[str]
    tracked: str | None = None
    probed: Mapping[str, str] = field(factory=dict)

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(*json.loads(text))

    @property
    def text(self) -> str:
        return json.dumps([self.reads, self.writes, self.tracked, self.probed], sort_keys=True)

    def hold(self, named: Mapping[str, str], tracked: str | None, root: Path) -> bool:
        """Whether the subject in `root`, which names these files, is the one that had them."""
        if self.tracked not in (None, tracked) or named.keys() - {*self.writes, *self.reads}:
            return False
        if any(answer_to(probe, root) != found for probe, found in self.probed.items()):
            return False
        now = (named.get(name) or content_of(name, root) for name in self.reads)
        return all(found == then for found, then in zip(now, self.reads.values(), strict=True))


def portable(name: str, root: Path, top: Path) -> str:
    """A file outside the repository is the same one from every clone, by its whole path."""
    whole = os.path.normpath(root / name)
    return name if Path(whole).is_relative_to(top) else whole


@cache
def libraries(top: Path) -> str:
    """A digest of Python and all that is installed, but for the project itself."""
    return digest(sys.version, sorted(_installed(top)))


def _installed(top: Path) -> Iterator[str]:
    for entry in sys.path:
        for folder in Path(entry).glob("*.dist-info"):
            origin = folder / "direct_url.json"
            source = origin.read_text("utf-8") if origin.is_file() else ""
            if top.as_uri() in source:
                continue
            record = folder / "RECORD"
            # What comes from a folder or a branch changes without a new version.
            is_loose = source and record.is_file() and not folder.name.startswith("benchgate-")
            yield folder.name + (digest(record.read_bytes()) if is_loose else "")
