"""The cache's file: SQLite, which survives a kill, and lets several runs use it at once."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchgate import BadInput, FatalError, cli, units
from benchgate_builtin.git import is_tracked

_SCHEMA = """
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS replies (
        key TEXT, needs TEXT, reply TEXT, made REAL, expires REAL, used REAL,
        PRIMARY KEY (key, needs)
    );
    CREATE INDEX IF NOT EXISTS by_use ON replies (used);
    CREATE TABLE IF NOT EXISTS needs (id TEXT PRIMARY KEY, files TEXT);
"""
_PATIENCE = 60
_TRIM_EVERY = 1000


class Row(NamedTuple):
    """`needs` is the id of the files that the reply rests on."""

    key: str
    needs: str
    reply: str
    expires: float | None


def path_in(folder: Path) -> Path:
    """The cache's file, given a project's `.benchgate`. Raises `BadInput` if git has it."""
    # The number is that of its format. A cache of another is just not used.
    path = Path(os.environ.get("BENCHGATE_CACHE") or folder).absolute() / "cache-1.sqlite"
    if is_tracked(path) or (folder.is_symlink() and is_tracked(folder)):
        raise BadInput(f"{path}: is committed, and so could hold any answers; remove it from git")
    return path


def _limit() -> float:
    return units.cost(os.environ.get("BENCHGATE_CACHE_MB") or 1000) * 1e6


class Store:
    def __init__(self, path: Path) -> None:
        self._path, self._written = path, 0
        self._link = sqlite3.connect(path, timeout=_PATIENCE, check_same_thread=False)
        self._link.execute("PRAGMA synchronous = NORMAL")

    @staticmethod
    def prepare(path: Path) -> None:
        """Make the file, or set a damaged one aside."""
        _limit()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _create(path)
        except (OSError, sqlite3.OperationalError) as error:
            raise BadInput(f"{path}: the cache cannot be opened: {error}") from None
        except sqlite3.DatabaseError:
            cli.say(f"benchgate: {path} is damaged, so a new cache takes its place.")
            path.replace(f"{path}.damaged")
            for ending in ("-wal", "-shm"):
                Path(f"{path}{ending}").unlink(missing_ok=True)
            _create(path)

    def replies(self, key: str, now: float) -> list[tuple[str, str]]:
        """Each one's needs and text, the latest first."""
        with self._told():
            query = (
                "SELECT needs, reply FROM replies WHERE key = ? AND coalesce(expires > ?, 1) "
                "ORDER BY made DESC"
            )
            return self._link.execute(query, (key, now)).fetchall()

    def files(self, needs: str) -> str | None:
        with self._told():
            found = self._link.execute("SELECT files FROM needs WHERE id = ?", (needs,)).fetchone()
        return found[0] if found else None

    def add(self, rows: Iterable[Row], needs: Iterable[tuple[str, str]], *, replace: bool) -> None:
        """Unless told to `replace` it, the first reply stands for as long as it lasts."""
        now = time.time()
        statement = (
            "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key, needs) DO UPDATE SET "
            "reply = excluded.reply, made = excluded.made, expires = excluded.expires, "
            "used = excluded.used WHERE ? OR expires <= excluded.made"
        )
        values = [(*row[:3], now, row.expires, now, replace) for row in rows]
        with self._told(), self._link:
            self._link.executemany("INSERT OR IGNORE INTO needs VALUES (?, ?)", needs)
            self._link.executemany(statement, values)
        self._written += 1
        if not self._written % _TRIM_EVERY:
            self.trim()

    def mark_used(self, used: Iterable[tuple[str, str]]) -> None:
        now, statement = time.time(), "UPDATE replies SET used = ? WHERE key = ? AND needs = ?"
        with self._told(), self._link:
            self._link.executemany(statement, ((now, *each) for each in used))

    def trim(self) -> None:
        """Within the limit, by dropping what was used longest ago."""
        with self._told():
            if self._size() <= _limit():
                return
            with self._link:
                self._link.execute("DELETE FROM replies WHERE expires <= ?", (time.time(),))
                while self._size() > _limit() and self._drop_oldest():
                    pass
            self._link.executescript("PRAGMA incremental_vacuum")

    def _drop_oldest(self) -> int:
        oldest = (
            "SELECT rowid FROM replies ORDER BY used LIMIT (SELECT count(*) / 10 + 1 FROM replies)"
        )
        dropped = self._link.execute(f"DELETE FROM replies WHERE rowid IN ({oldest})").rowcount
        self._link.execute("DELETE FROM needs WHERE id NOT IN (SELECT needs FROM replies)")
        return dropped

    def _size(self) -> int:
        names = ("page_count", "freelist_count", "page_size")
        pages, free, size = (self._link.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        return int((pages - free) * size)

    @contextmanager
    def _told(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise FatalError(
                f"{self._path}: the cache cannot be used: {error}. Mend that or delete it, and run "
                "again with --resume."
            ) from None

    def close(self) -> None:
        self._link.close()


def _create(path: Path) -> None:
    # Two runs that switch a new file to WAL at once do not wait for each other.
    deadline = time.monotonic() + _PATIENCE
    while True:
        link = sqlite3.connect(path, timeout=_PATIENCE)
        try:
            link.executescript(_SCHEMA)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        finally:
            link.close()
