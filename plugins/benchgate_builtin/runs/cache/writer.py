"""In the runner: work out what a run's answers rest on, and store them as they come."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import frozen

from benchgate import Job, Spec, digest
from benchgate._records.origin import Provenance
from benchgate.text import count
from benchgate_builtin.git import tracked_digest
from benchgate_builtin.subjects import Model, Python, StoredAnswers

from ..identity.files import is_setting, sha256_of, top_of
from ..identity.record import DATA, OUTPUT, SUBJECT, Identity
from ..identity.subject import declared_files, declared_terms
from .needs import Needs, libraries, portable
from .reader import GRADE
from .store import Row, Store
from .terms import Terms

# A client library reads these by itself, so the subject's code need not name them.
_OF_A_CLIENT = re.compile(r"\w+_(BASE_URL|API_BASE|API_VERSION|ENDPOINT|MODEL)|OLLAMA_HOST")


@frozen
class Caching:
    """How one side of a gate is cached.

    `spec` is its subject as its own commit writes it, and `tree` the change's working tree. `vet`
    raises if what the subject has answered so far is not its own. `moved_pins` are those by which
    a baseline differs from the change, though both may run in one environment.
    """

    path: Path
    spec: str
    tree: Path
    setup: str | None = None
    moved_pins: tuple[str, ...] = ()
    replays_answers: bool = True
    replays_grades: bool = True
    vet: Callable[[], None] = lambda: None


class CacheWriter:
    """`identity` is the run's own, which grows as the subject reads files.

    `graders` has a digest of each of the suite's.
    """

    def __init__(
        self,
        caching: Caching,
        job: Job,
        depends: Sequence[str],
        identity: Identity,
        graders: Mapping[str, str],
    ) -> None:
        self._depends, self._graders = depends, graders
        self._caching, self._job, self._identity = caching, job, identity
        self._root = (job.subject.root if isinstance(job.subject, Spec) else Path()).resolve()
        self._top = top_of(self._root)
        self._store: Store | None = None
        self._used: list[tuple[str, str]] = []
        self._adopted = {""}
        # A command's reading cannot be seen, and what `setup` builds may come from any file.
        is_command = not issubclass(job.kind, Python | Model)
        self._names_its_files = not all(entry.startswith("$") for entry in depends)
        self._is_opaque = (is_command or caching.setup is not None) and not self._names_its_files
        self._probed: dict[str, str] = {}
        self.replayed = self.replayed_grades = self.uncached = 0

    @cached_property
    def terms(self) -> Terms:
        caching, graders = self._caching, self._job.suite.graders().items()
        return Terms(
            caching.path,
            self._subject(),
            {name: self._graders[name] for name, grader in graders if grader.is_cached},
            self._named,
            self._tracked,
            caching.replays_answers,
            caching.replays_grades,
            time.time(),
        )

    def _subject(self) -> str | None:
        """All of the subject that is no file of its own. Never the commit."""
        job, caching = self._job, self._caching
        if not isinstance(spec := job.subject, Spec) or issubclass(job.kind, StoredAnswers):
            return None
        files = declared_files(self._depends, self._root)
        added = digest(*declared_terms(self._depends), *map(sha256_of, files))
        if issubclass(job.kind, Model):
            return digest(job.kind.name, added)
        variables = {k: v for k, v in self._identity.named[SUBJECT].items() if k.startswith("$")}
        variables |= _of_clients()
        installed = libraries(top_of(caching.tree.resolve()))
        own = [caching.spec, caching.setup, os.path.relpath(self._root, self._top)]
        if job.batch:
            own.append("in batches")
        # A replay imports nothing, so only answers that were vetted against these pins will do.
        own += caching.moved_pins
        return digest(own, job.kind.depends_on(spec), variables, installed, added)

    @cached_property
    def _named(self) -> dict[str, str]:
        """A remote model has none, since its prompt is in each request."""
        spec = self._job.subject
        if not isinstance(spec, Spec) or issubclass(self._job.kind, Model):
            return {}
        return self._portable(self._identity.named[SUBJECT])

    @cached_property
    def _tracked(self) -> str | None:
        # A clone's only edits are our own, which lead its paths into the clone.
        is_the_tree = self._top == top_of(self._caching.tree.resolve())
        return tracked_digest(self._root, with_edits=is_the_tree)

    def _portable(self, files: Mapping[str, str]) -> dict[str, str]:
        listed = ((name, content) for name, content in files.items() if not name.startswith("$"))
        return {portable(name, self._root, self._top): content for name, content in listed}

    def _needs(self) -> Needs:
        touched = self._identity.touched
        writes = self._portable(touched[OUTPUT])
        reads = self._portable({**touched[DATA], **touched[SUBJECT]}) | self._named
        reads = {name: content for name, content in reads.items() if name not in writes}
        probed = {name: found for name, found in self._probed.items() if name not in writes}
        return Needs(reads, sorted(writes), self._tracked if self._is_opaque else None, probed)

    def take(self, news: Mapping[str, Any]) -> None:
        """What one case's monitor reports."""
        self._store = store = self._store or Store(self._caching.path)
        self._is_opaque |= "starts_programs" in news and not self._names_its_files
        self._probed = news.get("probed", {}) | self._probed
        self.uncached += len(news.get("uncached", ()))
        answers, grades = news.get("answers", []), news.get("grades", [])
        self.replayed += len(answers)
        self.replayed_grades += len(grades)
        for key, needs, _ in answers + grades:
            self._used.append((key, needs))
            self._adopt(needs, store)
        if "new" not in news or self._identity.torn:
            return
        self._caching.vet()
        files = self._needs().text
        needs = digest(files)
        rows = [
            Row(key, "" if key.startswith(GRADE) else needs, text, expires)
            for key, text, expires in news["new"]
        ]
        store.add(rows, [(needs, files)], replace=not self._caching.replays_answers)

    def _adopt(self, needs: str, store: Store) -> None:
        """What a replayed answer read, this run has read too, for all that is checked of that."""
        if needs not in self._adopted and (text := store.files(needs)):
            self._adopted.add(needs)
            found = Needs.from_text(text)
            self._probed = {**found.probed, **self._probed}
            own = {
                name: content for name, content in found.reads.items() if name not in self._named
            }
            self._identity.note({DATA: own, OUTPUT: dict.fromkeys(found.writes, "")})

    @property
    def report(self) -> Provenance:
        """For the run's provenance."""
        found = Provenance(replayed=self.replayed, replayed_grades=self.replayed_grades)
        if self.uncached:
            replies = count(self.uncached, "answer")
            found["notes"] = [f"{replies} could not be cached: only plain data without secrets is."]
        return found

    def close(self) -> None:
        if store := self._store:
            self._store = None
            store.mark_used(self._used)
            store.trim()
            store.close()


def _of_clients() -> dict[str, str]:
    settings = ((name, value) for name, value in os.environ.items() if is_setting(name, value))
    return {name: value for name, value in settings if _OF_A_CLIENT.fullmatch(name)}
