"""Whole answers, which are replayed only where all that decides them is known."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from attrs import frozen

from benchgate import Case, Job, Reply, Spec, Subject, digest

from ..identity.local import is_ours
from .calls import Question
from .literals import decoded

if TYPE_CHECKING:
    from benchgate_builtin.models.cache import Cache, CacheTerms

Requests = Callable[[Case, tuple[Any, ...]], object]


@frozen
class Caching:
    """How a job uses the cache. Judges always do, and the subject unless it `is_timed`.

    `baseline` is a digest of all that decides the answers of a `git:` baseline that runs code.
    """

    terms: "CacheTerms"
    is_timed: bool = False
    baseline: str | None = None


class CachedAnswers:
    """Those of a `git:` baseline, and of a plugin's kind that gives its whole request."""

    def __init__(self, caching: Caching, job: Job) -> None:
        self._terms = caching.terms
        # For the subject, which is None, and for each grader: what it is, and what it is sent.
        self._parties = dict(_parties(caching, job))

    @cached_property
    def _cache(self) -> "Cache | None":
        from benchgate_builtin.models.cache import Cache

        return Cache.if_there(self._terms)

    def key_of(self, question: Question) -> str | None:
        if question.grader not in self._parties:
            return None
        party, requests = self._parties[question.grader]
        try:
            return digest(party, requests(question.case, question.inputs), question.draw)
        except (TypeError, ValueError, RecursionError):
            return None

    def recall(self, key: str) -> Reply | None:
        entry = self._cache.get(key) if self._cache else None
        return decoded(entry.data.decode()) if entry else None

    def close(self) -> None:
        if cache := vars(self).get("_cache"):
            cache.close()


def _parties(caching: Caching, job: Job) -> Iterator[tuple[str | None, tuple[str, Requests]]]:
    if isinstance(job.subject, Spec) and not caching.is_timed and not job.suite.keeps_time:
        if caching.baseline:
            yield None, (caching.baseline, _all_of_the_case)
        elif _gives_its_request(job.kind):
            yield None, _of_a_plugin(job.kind, job.subject)
    for name, grader in job.suite.graders().items():
        if _gives_its_request(grader.kind):
            yield name, _of_a_plugin(grader.kind, grader.spec)


def _all_of_the_case(case: Case, inputs: tuple[Any, ...]) -> object:
    """An input may only name a file, whose content the case's own digest covers."""
    return [inputs, dict(case.variables), case.digest]


def _gives_its_request(kind: type[Subject]) -> bool:
    return not is_ours(kind.requests.__module__)


def _of_a_plugin(kind: type[Subject], spec: Spec) -> tuple[str, Requests]:
    return digest(kind.name, spec.target, kind.depends_on(spec)), kind.requests(spec)
