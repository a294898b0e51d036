"""In the subject's own process: note the files that it touches, and journal each result."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from benchgate import Case, Job, Monitor, Result, Spec
from benchgate.text import encodable

from ._entry import Entry
from ._identity import DATA
from ._journal import Appender
from ._touched import Touched


class JournalMonitor(Monitor):
    """`named` are the files that the subject is known to use before it runs."""

    def __init__(self, journal: Path | None, named: Sequence[Path], job: Job) -> None:
        root = job.subject.root if isinstance(job.subject, Spec) else Path()
        self._touched = Touched(root, named, audits=job.needs_isolation)
        self._journal = Appender(journal)

    def watching(self) -> AbstractContextManager[None]:
        return self._touched

    def opened(self) -> None:
        self._touched.part = DATA

    def scored(self, case: Case, result: Result) -> Mapping[str, Any]:
        touched = self._touched.news()
        is_journalled = self._journal.add(Entry(encodable(case.id), case.repeat, result, touched))
        return {"touched": touched, "is_journalled": is_journalled}

    def close(self) -> None:
        self._journal.close()
