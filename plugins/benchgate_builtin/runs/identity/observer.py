"""See which of the project's files a subject and a scorer read and write, as they run."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from threading import local
from typing import Any

from benchgate._hooks.suite import BY_PRODUCTS
from benchgate.text import redact

from .files import WEIGHTS, content_of, key_of, may_be_output, top_of
from .record import OUTPUT, SCORER, SUBJECT

_WRITING = os.O_WRONLY | os.O_APPEND | os.O_TRUNC | os.O_EXCL
_NOT_THE_PROJECTS = {*BY_PRODUCTS, "site-packages", "node_modules"}
_LISTINGS = {"os.listdir", "os.scandir"}
_EVENTS = {"open", "os.rename", "sqlite3.connect", *_LISTINGS}
# One entry for each call of a subject that is under way.
_calls: list["Observer"] = []
# `observer` is the one whose code runs in this thread, or None while that is our own code.
# A thread that has no such attribute was started by a subject.
_thread = local()


class Observer:
    """Notes what one party's code opens, which it hears of by Python's audit events.

    Another program's are not heard, so the files in `named` are checked for changes instead.
    Names are relative to the first of `roots` whose repository holds the file.
    """

    def __init__(
        self, part: str, roots: Iterable[Path], named: Iterable[Path], *, audits: bool
    ) -> None:
        # The part of the identity that what is read falls into.
        self.part = part
        self._roots = [(root.resolve(), top_of(root.resolve())) for root in roots]
        self.root = self._roots[0][0]
        self._audits = audits
        self._states = {file: _state(file) for file in named if may_be_output(file)}
        self._started = time.time_ns()
        self._seen: set[tuple[str, bool]] = set()
        self._listed: set[Path] = set()
        self._of_libraries: dict[str, bool] = {}
        # Each file's part, name and content.
        self._news: deque[tuple[str, str, str]] = deque()
        if audits:
            _listen()

    def watch_this_thread(self) -> None:
        _thread.observer = self if self._audits else None

    def __enter__(self) -> None:
        """A call of the subject, which may go on in threads of its own."""
        self.watch_this_thread()
        if self._audits:
            _calls.append(self)

    def __exit__(self, *_: object) -> None:
        ignore_this_thread()
        if self._audits:
            _calls.remove(self)

    def add_news_to(self, touched: dict[str, dict[str, str]]) -> None:
        """Add what was touched since the last call, by part and by name."""
        for file, state in list(self._states.items()):
            if _state(file) != state:
                self._written(file)
                del self._states[file]
        while self._news:
            part, name, content = self._news.popleft()
            touched.setdefault(part, {})[name] = content

    def heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _LISTINGS:
            # Python's import system lists every folder on its path.
            if "importlib" not in _thread.caller:
                self._listed.add(Path(_name_of(arguments[0] or ".")).absolute())
        elif event == "os.rename":
            self._opened(_name_of(arguments[1]), os.O_WRONLY)
        elif event == "sqlite3.connect":
            self._opened(_name_of(arguments[0]), os.O_RDWR)
        elif event == "open":
            self._opened(_name_of(arguments[0]), arguments[2])

    def _is_within_the_project(self, file: Path) -> bool:
        return self._root_of(file) is not None

    def _root_of(self, file: Path) -> Path | None:
        for root, top in self._roots:
            is_installed = file.is_relative_to(sys.prefix) and top in Path(sys.prefix).parents
            is_within = file.is_relative_to(top) and not is_installed
            if is_within and _NOT_THE_PROJECTS.isdisjoint(file.relative_to(top).parts):
                return root
        return None

    def _opened(self, name: str, flags: int) -> None:
        writes = bool(flags & _WRITING)
        # A name goes into the scorecard, and may be anything that the code tried to open.
        if self._is_a_librarys(name) or (name, writes) in self._seen or redact(name) != name:
            return
        self._seen.add((name, writes))
        if name.endswith(".pyc") and not writes:
            name = source_from_cache(name)
        # By the name that it was asked for, since a link may come to lead elsewhere.
        file = Path(os.path.normpath(Path(name).absolute()))
        if not self._is_within_the_project(file):
            file = file.parent.resolve() / file.name
        if file.is_dir() or not (self._is_within_the_project(file) or file in self._states):
            return
        if writes:
            self._written(file)
            return
        self._read(file)
        # It may only be read, or it may be a cache.
        if flags & os.O_RDWR:
            self._states[file] = _state(file)

    def _is_a_librarys(self, name: str) -> bool:
        """Importing a library opens thousands of modules, so their folders are judged once."""
        folder, _, file = name.rpartition(os.sep)
        if not file.endswith(".pyc"):
            return False
        if folder not in self._of_libraries:
            source = Path(source_from_cache(name)).absolute().parent
            places = Path(os.path.normpath(source)), source.resolve()
            self._of_libraries[folder] = not any(map(self._is_within_the_project, places))
        return self._of_libraries[folder]

    def _written(self, file: Path) -> None:
        self._news.append((OUTPUT, key_of(file, self._root_of(file) or self.root), ""))

    def _read(self, file: Path) -> None:
        state = _state(file)
        is_new = state is not None and state[0] >= self._started
        if is_new and self.part != SUBJECT and may_be_output(file):
            # It is newer than the run, so one of the run's own programs wrote it.
            self._written(file)
            return
        # Of a scorer's modules only what it uses counts, since a subject may live there too.
        if (not state and not file.suffix) or (self.part == SCORER and file.suffix == ".py"):
            return
        files = [file]
        if file.parent in self._listed:
            files.append(file.with_name(f"*{file.suffix}"))
        if file.name == "config.json":
            # A library reads the weights beside it without Python's help.
            files += (each for each in file.parent.iterdir() if each.suffix in WEIGHTS)
        root = self._root_of(file) or self.root
        for name in (key_of(each, root) for each in files):
            self._news.append((self.part, name, content_of(name, root)))


def ignore_this_thread() -> None:
    _thread.observer = None


def _name_of(place: Any) -> str:
    """Raises `TypeError` for a file descriptor."""
    return os.fsdecode(place).removeprefix("file:").partition("?")[0]


def _state(file: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        found = file.stat()
        return found.st_mtime_ns, found.st_size
    return None


@cache
def _listen() -> None:
    """Once, since an audit hook cannot be removed."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or getattr(_thread, "is_busy", False):
        return
    observer = getattr(_thread, "observer", next(reversed(_calls), None))
    if observer is None:
        return
    # Our own reading is not the subject's, and must never be its error.
    _thread.is_busy = True
    _thread.caller = sys._getframe(1).f_code.co_filename
    try:
        with suppress(OSError, ValueError, TypeError, IndexError):
            observer.heard(event, arguments)
    finally:
        _thread.is_busy = False
