"""The cache's file: SQLite, which survives a kill, and lets several runs use it at once."""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from attrs import field, frozen

from benchgate import BadInput, FatalError, cli, units
from benchgate_builtin.git import is_tracked

T = TypeVar("T")
_SCHEMA = """
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    DROP TABLE IF EXISTS replies;
    DROP TABLE IF EXISTS needs;
    CREATE TABLE IF NOT EXISTS entries (
        key TEXT PRIMARY KEY, data BLOB, seconds REAL, is_streamed, name TEXT, model TEXT,
        made REAL, checksum INTEGER
    );
    CREATE INDEX IF NOT EXISTS by_age ON entries (made);
    CREATE TABLE IF NOT EXISTS served (name TEXT, model TEXT, run REAL, PRIMARY KEY (name, model));
"""
# What a server's name stands for changes without notice, and so does all else that is remote.
_WEEK = 7 * 86_400
_PATIENCE = 60
_TRIM_EVERY = 1000
_setting_aside = threading.Lock()


@frozen
class CacheTerms:
    """How one command uses a cache. If it `is_fresh`, only what it has itself kept counts."""

    path: Path
    is_fresh: bool = False
    # What had not expired by then holds for all of the command.
    started: float = field(factory=lambda: time.time())

    @property
    def oldest(self) -> float:
        return self.started if self.is_fresh else self.started - _WEEK


class Entry(NamedTuple):
    """A reply. For a call, `name` stands for the address and the model that were asked."""

    data: bytes
    seconds: float = 0
    is_streamed: bool = False
    name: str = ""
    model: str = ""
    made: float = 0


def path_in(folder: Path) -> Path:
    """The cache's file, given a project's `.benchgate`. Raises `BadInput` if git has it."""
    path = Path(os.environ.get("BENCHGATE_CACHE") or folder).absolute() / "cache-1.sqlite"
    if is_tracked(path) or (folder.is_symlink() and is_tracked(folder)):
        raise BadInput(f"{path}: is committed, and so could hold any answers; remove it from git")
    return path


def remove_cache(path: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)


class Cache:
    """Opening it makes the file. One that proves to be damaged is set aside."""

    def __init__(self, terms: CacheTerms) -> None:
        self._terms, self._written = terms, 0
        self._limit = units.cost(os.environ.get("BENCHGATE_CACHE_MB") or 1000) * 1e6
        try:
            terms.path.parent.mkdir(parents=True, exist_ok=True)
            with _setting_aside:
                self._link = self._connected()
        except (OSError, sqlite3.OperationalError) as error:
            raise BadInput(f"{terms.path}: the cache cannot be opened: {error}") from None
        self._mending(self._create)

    @classmethod
    def if_there(cls, terms: CacheTerms) -> Self | None:
        """The runner makes the file, so a worker on another machine has none."""
        return cls(terms) if terms.path.is_file() else None

    def _connected(self) -> sqlite3.Connection:
        link = sqlite3.connect(self._terms.path, timeout=_PATIENCE, check_same_thread=False)
        self._file = self._terms.path.stat()
        return link

    def _create(self) -> None:
        # Two runs that switch a new file to WAL at once do not wait for each other.
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                self._link.executescript(_SCHEMA)
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _mending(self, work: Callable[[], T]) -> T:
        path = self._terms.path
        try:
            try:
                return work()
            except sqlite3.DatabaseError as error:
                if _is_the_machines(error):
                    raise
            with _setting_aside:
                self._set_aside()
            return work()
        except (OSError, sqlite3.DatabaseError) as error:
            raise FatalError(
                f"{path}: the cache cannot be used: {error}. Mend that or delete it, and run "
                "again with --resume."
            ) from None

    def _set_aside(self) -> None:
        """Unless another of its users has done so."""
        path = self._terms.path
        self._link.close()
        if path.exists() and os.path.samestat(path.stat(), self._file):
            cli.say(f"benchgate: {path} is damaged, so a new cache takes its place.")
            path.replace(f"{path}.damaged")
            remove_cache(path)
        self._link = self._connected()
        self._create()

    def get(self, key: str) -> Entry | None:
        return self._mending(lambda: self._get(key))

    def _get(self, key: str) -> Entry | None:
        query = "SELECT * FROM entries WHERE key = ? AND made >= ?"
        if not (row := self._link.execute(query, (key, self._terms.oldest)).fetchone()):
            return None
        entry, checksum = Entry(*row[1:-1]), row[-1]
        if not isinstance(entry.data, bytes) or zlib.crc32(entry.data) != checksum:
            raise sqlite3.DatabaseError("an entry has changed")
        is_our_own = entry.made >= self._terms.started
        return entry if is_our_own or not self._is_replaced(entry.name, entry.model) else None

    def has_replaced(self, served: Iterable[tuple[str, str]]) -> bool:
        """Whether another model now answers to any of these names."""
        return self._mending(lambda: any(self._is_replaced(*each) for each in served))

    def _is_replaced(self, name: str, model: str) -> bool:
        """A name may stand for several at once, so all count that the last run met."""
        runs = dict(self._link.execute("SELECT model, run FROM served WHERE name = ?", [name]))
        return bool(runs) and runs.get(model, 0) < max(runs.values())

    def put(self, key: str, entry: Entry) -> None:
        """If another run has just kept a reply, that one stands."""
        self._mending(lambda: self._put(key, entry._replace(made=time.time())))
        self._written += 1
        if not self._written % _TRIM_EVERY:
            self._mending(self._trim)

    def _put(self, key: str, entry: Entry) -> None:
        with self._link as link:
            if entry.name:
                served = entry.name, entry.model, self._terms.started
                link.execute("INSERT OR REPLACE INTO served VALUES (?, ?, ?)", served)
            earlier = key, self._terms.started
            link.execute("DELETE FROM entries WHERE key = ? AND made < ?", earlier)
            row = key, *entry, zlib.crc32(entry.data)
            link.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def _trim(self) -> None:
        """Drop what has expired, and then the oldest until it is within the limit."""
        tenth = "SELECT count(*) / 10 + 1 FROM entries"
        oldest = f"SELECT rowid FROM entries ORDER BY made LIMIT ({tenth})"
        with self._link as link:
            # Another run may have started a while ago.
            link.execute("DELETE FROM entries WHERE made < ?", [time.time() - _WEEK - 86_400])
            while self._size() > self._limit:
                if not link.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount:
                    break
        self._link.executescript("PRAGMA incremental_vacuum")

    def _size(self) -> int:
        names = ("page_count", "freelist_count", "page_size")
        pages, free, size = (self._link.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        return int((pages - free) * size)

    def close(self) -> None:
        try:
            if self._written:
                self._mending(self._trim)
        finally:
            self._link.close()


def _is_the_machines(error: sqlite3.DatabaseError) -> bool:
    """Whether it is a lock, a full disk or the like, and no damage."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
    return isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR
