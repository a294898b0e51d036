"""What a subject learns from the project without opening a file: what exists, and what is where.

A probe is a name, or a folder's with a `/` at its end.
"""

import os
import sys
from collections.abc import Callable, Iterable
from functools import cache, wraps
from pathlib import Path
from typing import Any

from benchgate import digest
from benchgate.text import redact

from ..identity.files import key_of
from ..identity.observer import NOT_THE_PROJECTS, STAT_EVENT, Observer
from ..identity.record import SUBJECT

_CAPABILITIES = (
    os.supports_dir_fd,
    os.supports_effective_ids,
    os.supports_fd,
    os.supports_follow_symlinks,
)


def answer_to(probe: str, root: Path) -> str:
    path = root / probe
    if not probe.endswith("/"):
        return str(path.exists())
    names: Iterable[str] = (each.name for each in path.iterdir()) if path.is_dir() else ()
    return digest(sorted(name for name in names if name not in NOT_THE_PROJECTS))


class Probes(Observer):
    """It also notes whether the subject reaches the network."""

    def __init__(self, root: Path, named: Iterable[Path], *, audits: bool) -> None:
        super().__init__(SUBJECT, [root], named, audits=audits)
        if audits:
            _audit_stat()
        self._asked: set[str] = set()
        self._probed: dict[str, str] = {}
        self.connects = False

    def news(self) -> dict[str, Any]:
        """What was `probed` since the last call, and whether the subject `starts_programs`."""
        probed, self._probed = self._probed, {}
        news = {"probed": probed, "starts_programs": self.starts_programs}
        return {key: found for key, found in news.items() if found}

    def heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect":
            self.connects = True
        elif event == STAT_EVENT:
            self._note(arguments[0], "")
        else:
            super().heard(event, arguments)

    def listed(self, folder: str) -> None:
        super().listed(folder)
        self._note(folder, "/")

    def _note(self, place: object, ending: str) -> None:
        if not isinstance(place, str | bytes | os.PathLike):
            return
        name = os.fsdecode(place)
        if name + ending in self._asked or redact(name) != name:
            return
        self._asked.add(name + ending)
        path = Path(name).resolve()
        if self.is_within_the_project(path):
            probe = key_of(path, self.root) + ending
            self._probed[probe] = answer_to(probe, self.root)


@cache
def _audit_stat() -> None:
    """Python raises no event for these, on which `exists` and `is_file` rest."""
    for name in ("stat", "lstat", "access"):
        plain = getattr(os, name)
        setattr(os, name, audited := _audited(plain))
        for functions in _CAPABILITIES:
            if plain in functions:
                functions.add(audited)


def _audited(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def audited(path: Any, *more: Any, **options: Any) -> Any:
        sys.audit(STAT_EVENT, path)
        return function(path, *more, **options)

    return audited
