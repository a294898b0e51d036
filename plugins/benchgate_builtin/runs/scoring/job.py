"""A job with all that the runner adds to it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from attrs import field, frozen

from benchgate import BadInput, Job, Spec, Subject
from benchgate_builtin.git import Redirect
from benchgate_builtin.subjects import Function, Python

from ..identity.local import local_file
from .calls import StandIn
from .isolated_imports import IsolatedPython
from .monitor import Watch
from .open_job import OpenJob
from .timers import Timer

_LARGEST_BATCH = 100_000


@frozen(kw_only=True)
class RunJob(Job):
    # What else makes the subject what it is: patterns of files, and `$NAME` for a variable.
    depends: tuple[str, ...] = ()
    # Whether each result is to bring the subject's answer with it.
    keeps_answers: bool = False
    watch: Watch = field(factory=Watch)
    # In a gate with two commits: the copies of the project from which each imports.
    suite_imports: Redirect | None = None
    subject_imports: Redirect | None = None
    # Whether the runner's process asks the subject and the judges, and another only scores.
    is_asked_elsewhere: bool = False

    def __attrs_post_init__(self) -> None:
        if self.batch is None:
            return
        if not 1 <= self.batch <= _LARGEST_BATCH:
            raise BadInput(f"a batch is from 1 to {_LARGEST_BATCH:,} cases, not {self.batch}")
        if self.suite.keeps_time:
            raise BadInput(f"{self.suite.name} runs each case apart, so it takes no batch")
        if not self.can_batch:
            raise BadInput(f"a batch is for a Python callable of yours, and {self.name} is none")

    @property
    def can_batch(self) -> bool:
        """Whether the subject is a user's own callable, which could be written to take lists."""
        is_built_in = any(self.subject is each for each in self.suite.baselines.values())
        return issubclass(self.kind, Function) and not is_built_in

    @property
    def is_imported(self) -> bool:
        """Whether opening the subject runs a user's Python code."""
        return issubclass(self.kind, Python)

    @property
    def has_python_graders(self) -> bool:
        return any(issubclass(each.kind, Function) for each in self.suite.graders().values())

    @property
    def usual_executor(self) -> str:
        """A subject or a scorer could hang, or end our process with exit code 0: keep them apart.

        A callable lives in this process, and a suite that keeps time does that by itself.
        """
        is_scored_by_us = not (local_file(type(self.suite)) or self.has_python_graders)
        is_a_callable = self.kind is Function and (self.can_batch or is_scored_by_us)
        return "inline" if is_a_callable or self.suite.keeps_time else "process"

    def open_subject(self) -> Subject:
        if self.is_asked_elsewhere:
            return StandIn(None, super().open_subject)
        if self.subject_imports and self.is_imported:
            assert isinstance(self.subject, Spec)
            return IsolatedPython(self.subject, self.subject_imports)
        return super().open_subject()

    @contextmanager
    def open(self, timer: Timer | None = None) -> Iterator[OpenJob]:
        with ExitStack() as stack:
            yield OpenJob(self, timer or Timer(), stack)
