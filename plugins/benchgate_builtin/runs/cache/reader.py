"""In the subject's own process: find earlier replies, and hand new ones to the runner."""

from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from attrs import asdict

from benchgate import Case, Job, Reply, Spec, digest
from benchgate_builtin.subjects import Model

from .needs import Needs
from .probes import Probes
from .replies import decoded, encoded
from .store import Store
from .terms import Terms

_WEEK = 7 * 86_400
# How the key of a grade starts. A grade rests on its grader alone, which the key names.
GRADE = "grade:"


class CacheReader:
    """`probes` is what observes the subject, if that is asked."""

    def __init__(self, terms: Terms, job: Job, probes: Probes | None = None) -> None:
        self._terms, self._probes = terms, probes
        # A worker on another machine has no cache to read.
        self._store = Store(terms.path) if terms.path.is_file() else None
        self._requests: dict[str | None, Callable[[Case, tuple[Any, ...]], object]] = {}
        self._root = job.subject.root if isinstance(job.subject, Spec) else Path()
        if terms.subject and isinstance(job.subject, Spec):
            self._requests[None] = job.kind.requests(job.subject)
        graders = job.suite.graders()
        for name in terms.graders:
            self._requests[name] = graders[name].kind.requests(graders[name].spec)
        self._asks_a_model = issubclass(job.kind, Model)
        self._grades_by_model = any(issubclass(each.kind, Model) for each in graders.values())
        self._hold: dict[str, bool] = {"": True}
        # Of the case that is being scored, while others may be under way.
        self._news: ContextVar[dict[str, list[Any]] | None] = ContextVar("news", default=None)

    def key_of(self, case: Case, inputs: tuple[Any, ...], grader: str | None) -> str | None:
        if grader not in self._requests:
            return None
        try:
            request = self._requests[grader](case, inputs)
            if grader is None:
                return digest(self._terms.subject, request, case.repeat)
            return GRADE + digest(self._terms.graders[grader], request, case.repeat)
        except (TypeError, ValueError, RecursionError):
            self._report("uncached", case.id)
            return None

    def recall(self, key: str) -> Reply | None:
        terms = self._terms
        may_replay = terms.replays_grades if key.startswith(GRADE) else terms.replays_answers
        if not (self._store and may_replay):
            return None
        replies = self._store.replies(key, terms.started)
        found = next(((needs, text) for needs, text in replies if self._holds(needs)), None)
        if found is None:
            return None
        needs, text = found
        reply = decoded(text)
        usage = asdict(reply.usage) if reply.usage else None
        self._report("grades" if key.startswith(GRADE) else "answers", [key, needs, usage])
        return reply

    def _holds(self, needs: str) -> bool:
        if needs not in self._hold:
            assert self._store is not None
            terms, text = self._terms, self._store.files(needs)
            found = text is not None and Needs.from_text(text).hold(
                terms.named, terms.tracked, self._root
            )
            self._hold[needs] = found
        return self._hold[needs]

    def remember(self, key: str, reply: Reply) -> None:
        if (text := encoded(reply)) is None:
            self._report("uncached", key)
            return
        # What a server's name stands for changes without notice.
        is_a_model = self._grades_by_model if key.startswith(GRADE) else self._asks_a_model
        is_remote = is_a_model or (self._probes is not None and self._probes.connects)
        expires = self._terms.started + _WEEK if is_remote or reply.usage else None
        self._report("new", [key, text, expires])

    def news(self) -> dict[str, Any]:
        """Since the last case: replayed `answers` and `grades`; `new` and `uncached` replies."""
        news: dict[str, Any] = self._news.get() or {}
        self._news.set(None)
        if self._probes:
            news |= self._probes.news()
        return news

    def _report(self, kind: str, entry: Any) -> None:
        news = self._news.get() or {}
        news.setdefault(kind, []).append(entry)
        self._news.set(news)

    def close(self) -> None:
        if self._store:
            self._store.close()
