"""Score cases against a subject, in whichever process an executor chooses."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from attrs import frozen

from ._errors import BadInput, Hopeless, NotAResult, SubjectError, explain
from ._identity import DATA
from ._journal import Appender
from ._plain import plain
from ._scorecard import Status, Usage
from ._secrets import redactor
from ._sources import declared
from ._subject import Function, Spec, Subject
from ._suite import Case, Reply, Result, Suite
from ._touched import Touched
from .text import one_line

# How the detail of an error starts when the subject is not to blame.
SCORER_BROKE = "the scorer broke"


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
    # Set by the runner: where each result goes before the next case is asked, and the files that
    # the subject names, if what it touches is to be reported.
    journal: Path | None = None
    named: Sequence[Path] | None = None

    @property
    def is_imported(self) -> bool:
        """Whether opening the subject runs a user's Python code."""
        return issubclass(self.kind, Function) and isinstance(self.subject, Spec)

    @property
    def is_watched(self) -> bool:
        """Whether that code runs where we can see which files it opens."""
        return self.is_imported and not self.suite.keeps_time

    @property
    def usual_executor(self) -> str:
        """Code that we import could hang, or end our process with exit code 0: keep it apart."""
        return "process" if self.is_watched else "inline"

    def sources(self) -> list[str | bytes]:
        """What the subject is made of, as far as can be told without running it."""
        if not isinstance(self.subject, Spec):
            return []
        return [*self.kind.sources(self.subject), *declared(self.depends, self.subject.root)]

    @contextmanager
    def open(self) -> Iterator[Callable[[Case], Result]]:
        """Give a function that scores a case. Only Ctrl-C and `Hopeless` get past it."""
        with ExitStack() as stack:
            yield _Scorer(self, stack).score


class _Scorer:
    def __init__(self, job: Job, stack: ExitStack) -> None:
        self._suite, self._process = job.suite, os.getpid()
        root = job.subject.root if isinstance(job.subject, Spec) else Path()
        watches = job.named is not None and job.is_watched
        self._touched = Touched(root, job.named or (), audits=watches)
        with self._touched:
            self._subject = stack.enter_context(closing(job.suite.open(job)))
        self._leave_if_forked()
        self._touched.part = DATA
        if isinstance(self._subject, Function):
            self._subject.timeout = job.timeout
        self._variables = len(os.environ)
        redactor()
        self._journal = stack.enter_context(closing(Appender(job.journal)))

    def score(self, case: Case) -> Result:
        spent: list[Usage] = []
        raised: list[BaseException] = []

        def ask(*inputs: Any) -> Reply:
            try:
                with self._touched:
                    reply = self._subject.ask(case, *inputs)
            except BaseException as error:
                self._leave_if_forked(error)
                raised.append(error)
                raise
            finally:
                self._learn_secrets()
            if reply.usage:
                spent.append(reply.usage)
            if reply.exit_code and not self._suite.accepts_exit(reply):
                raise SubjectError(f"exit code {reply.exit_code}: {reply.stderr}".rstrip(": "))
            return reply

        try:
            result = self._suite.score(case, ask)
            if not isinstance(result, Result):
                raise NotAResult(f"{self._suite.name} must score a case as a Result")
            status, detail = result.status, result.detail and str(result.detail)
            values = plain(result.values) if result.values else {}
            usage = result.usage or _total(spent)
        except (KeyboardInterrupt, Hopeless):
            raise
        except NotAResult as error:
            raise Hopeless(
                f"the scorer of {self._suite.name} is broken: {explain(error)}"
            ) from None
        except BaseException as error:
            spent += [error.usage] if isinstance(error, SubjectError) and error.usage else []
            status, detail, values, usage = Status.ERROR, explain(error), {}, _total(spent)
            if not raised and not isinstance(error, SubjectError | BadInput):
                detail = f"{SCORER_BROKE}: {detail}"
        self._leave_if_forked()
        detail = plain(one_line(detail)) if detail else ""
        touched = self._touched.news()
        is_kept = self._journal.add(case, status, detail, values, usage, touched)
        return Result(status, detail, values, usage, touched=touched, is_journalled=is_kept)

    def _learn_secrets(self) -> None:
        """A subject may put its keys in the environment, as from a .env file."""
        if len(os.environ) != self._variables:
            self._variables = len(os.environ)
            redactor()

    def _leave_if_forked(self, ending: BaseException | None = None) -> None:
        """A subject's child that comes back to us would answer its case a second time."""
        if os.getpid() != self._process:
            code = ending.code if isinstance(ending, SystemExit) else ending
            os._exit(code if isinstance(code, int) else int(code is not None))


class Executor(ABC):
    """Decides where cases run, up to `jobs` of them at a time."""

    name: ClassVar[str]

    def __init__(self, jobs: int = 1, *, paced: bool = False) -> None:
        """If `paced`, the run may stop at any result, so start no case before it is needed."""
        self.jobs, self.paced = jobs, paced

    @abstractmethod
    def run(self, job: Job, cases: Sequence[Case]) -> Generator[tuple[int, Result], None, None]:
        """Yield each case's index with its result, in any order. One left out is `pending`."""


def _total(spent: list[Usage]) -> Usage | None:
    if not spent:
        return None
    inputs, outputs = sum(u.input_tokens for u in spent), sum(u.output_tokens for u in spent)
    models = sorted({plain(usage.model) for usage in spent if usage.model})
    return Usage(inputs, outputs, ", ".join(models) or None)
