"""Score cases against a subject, in whichever process an executor chooses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, ClassVar

from attrs import frozen

from .._errors import BadInput
from .._scoring import OpenJob
from .subject import Function, Spec, Subject
from .suite import Case, Reply, Result, Suite

_LARGEST_BATCH = 100_000


class Monitor:
    """Watches a subject from within its own process. This one sees nothing.

    Cases that are under way at once may share it. Each has its own `contextvars.Context`.
    """

    def __init__(self, job: "Job") -> None:
        """Called before the subject is opened."""

    def watching(self) -> AbstractContextManager[None]:
        """The block within which the subject's own code runs, each time that it does."""
        return nullcontext()

    def opened(self) -> None:
        """Called between opening the subject and its first case."""

    def key_of(self, case: Case, inputs: tuple[Any, ...], grader: str | None) -> str | None:
        """What this call of the subject, or of a grader, is remembered by. None if it is not."""
        return None

    def recall(self, key: str) -> Reply | None:
        """An earlier reply, which then stands in for the call."""
        return None

    def remember(self, key: str, reply: Reply) -> None:
        """Called for each new reply that was no error."""

    def scored(self, case: Case, result: Result) -> Mapping[str, Any]:
        """Called before the next case is asked. The runner gets this as `result.monitored`."""
        return {}

    def close(self) -> None:
        """Release what was opened."""


@frozen
class Job:
    """A suite and a subject that is not yet open. It can be pickled."""

    suite: Suite
    name: str
    kind: type[Subject]
    subject: Spec | Callable[..., Any]
    timeout: float
    # What else makes the subject what it is: patterns of files, and `$NAME` for a variable.
    depends: tuple[str, ...] = ()
    # It is made in the process that opens the job.
    monitor: Callable[["Job"], Monitor] = Monitor
    # Whether each result is to bring the subject's answer with it.
    keeps_answers: bool = False
    # The callable takes a list of up to so many inputs, and returns a list of answers.
    batch: int | None = None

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
        return issubclass(self.kind, Function) and isinstance(self.subject, Spec)

    @property
    def needs_isolation(self) -> bool:
        """Whether that code runs in the job's own process, and not in one that the suite starts."""
        return self.is_imported and not self.suite.keeps_time

    @property
    def usual_executor(self) -> str:
        """Code that we import could hang, or end our process with exit code 0: keep it apart."""
        return "process" if self.needs_isolation else "inline"

    @contextmanager
    def open(self) -> Iterator[OpenJob]:
        """Give what scores a case when it is called. Only Ctrl-C and `FatalError` get past it."""
        with ExitStack() as stack:
            yield OpenJob(self, stack)


class Executor(ABC):
    """Decides where cases run, up to `jobs` of them at a time."""

    name: ClassVar[str]

    def __init__(self, jobs: int = 1, *, paced: bool = False) -> None:
        """If `paced`, the run may stop at any result, so start no case before it is needed."""
        self.jobs, self.paced = jobs, paced
        # Set on a paced one when no further case is to start.
        self.is_winding_down = False

    @abstractmethod
    def run(self, job: Job, cases: Sequence[Case]) -> Generator[tuple[int, Result], None, None]:
        """Yield each case's index with its result, in any order. One left out is `pending`."""
