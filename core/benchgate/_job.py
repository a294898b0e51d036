"""Score cases against a subject, in whichever process an executor chooses."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, ClassVar

from attrs import frozen

from ._errors import Hopeless, SubjectError, explain
from ._scorecard import Status, Usage
from ._sources import declared
from ._subject import Function, Spec, Subject
from ._suite import Case, Reply, Result, Suite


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

    @property
    def is_imported(self) -> bool:
        """Whether opening the subject runs a user's Python code."""
        return self.kind is Function and isinstance(self.subject, Spec)

    @property
    def usual_executor(self) -> str:
        """Code that we import could hang, or end our process with exit code 0: keep it apart."""
        return "process" if self.is_imported and not self.suite.keeps_time else "inline"

    def sources(self) -> list[str | bytes]:
        """What the subject is made of, as far as can be told without running it."""
        if not isinstance(self.subject, Spec):
            return []
        return [*self.kind.sources(self.subject), *declared(self.depends, self.subject.root)]

    @contextmanager
    def open(self) -> Iterator[Callable[[Case], Result]]:
        """Give a function that scores a case. Only Ctrl-C and `Hopeless` get past it."""
        with closing(self.suite.open(self)) as subject:
            yield partial(self._score, subject)

    def _score(self, subject: Subject, case: Case) -> Result:
        spent: list[Usage] = []

        def ask(*inputs: Any) -> Reply:
            reply = subject.ask(case, *inputs)
            if reply.usage:
                spent.append(reply.usage)
            if reply.exit_code and not self.suite.accepts_exit(reply):
                raise SubjectError(f"exit code {reply.exit_code}: {reply.stderr}".rstrip(": "))
            return reply

        try:
            result = self.suite.score(case, ask)
            if not isinstance(result, Result):
                raise TypeError(f"{self.suite.name} must score a case as a Result")
            if not (result.detail or result.values or spent):
                return result
            detail, usage = plain(str(result.detail)), result.usage or _total(spent)
            return Result(result.status, detail, plain(result.values), usage)
        except (KeyboardInterrupt, Hopeless):
            raise
        except BaseException as error:
            spent += [error.usage] if isinstance(error, SubjectError) and error.usage else []
            return Result(Status.ERROR, plain(explain(error)), usage=_total(spent))


class Executor(ABC):
    """Decides where cases run, up to `jobs` of them at a time."""

    name: ClassVar[str]

    def __init__(self, jobs: int = 1, *, paced: bool = False) -> None:
        """If `paced`, the run may stop at any result, so start no case before it is needed."""
        self.jobs, self.paced = jobs, paced

    @abstractmethod
    def run(self, job: Job, cases: Sequence[Case]) -> Generator[tuple[int, Result], None, None]:
        """Yield each case's index with its result, in any order. One left out is `pending`."""


def plain(value: Any) -> Any:
    """`value` as JSON will give it back. Checked case by case, so that one NaN costs one case."""
    if type(value) is str:
        # A lone surrogate, as in an undecodable file name, is not valid in UTF-8.
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if value is None or type(value) in (int, bool):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"a scorecard cannot hold {value}")
        return float(value)
    if isinstance(value, (dict, Mapping)):
        return {plain(str(key)): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, str | os.PathLike):
        return plain(str(value))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    raise TypeError(f"a scorecard cannot hold a value of type {type(value).__name__}")


def _total(spent: list[Usage]) -> Usage | None:
    if not spent:
        return None
    inputs, outputs = sum(u.input_tokens for u in spent), sum(u.output_tokens for u in spent)
    return Usage(inputs, outputs, spent[-1].model)
