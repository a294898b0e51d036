"""Subjects: the picklable spec that names one, and Python callables."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from attrs import field, frozen

from .._loop import EventLoop
from .suite import Case, Prompt, Reply


@frozen
class Spec:
    """A subject that is not yet open, and what the run tells it.

    `target` is what follows the kind's name. Paths in it are relative to `root`.
    """

    target: str
    root: Path
    timeout: float
    # Variables to add for its processes.
    env: Mapping[str, str] = field(factory=dict)
    prompt: Prompt | None = None
    repeats: int = 1
    answer_columns: Mapping[str, Sequence[str]] = field(factory=dict)
    # In a gate: from the top of each other copy of the project to that of the subject's own.
    copies: Mapping[Path, Path] = field(factory=dict)
    # In a gate: the id that a case has in the subject's own commit, where that is another or none.
    ids: Mapping[str, str] = field(factory=dict)


class Endpoint(NamedTuple):
    """`address` and `key_variable` are None where the spec leaves them to the environment."""

    model: str
    address: str | None
    key_variable: str | None


@frozen
class Grader:
    """A subject that helps to score. Unless it `is_cached`, it is asked anew each time."""

    kind: "type[Subject]"
    spec: Spec
    is_cached: bool = True


class Subject(ABC):
    """A kind of subject, written `NAME:TARGET`. It is opened in the process that will call it."""

    name: ClassVar[str]
    # A language model, which gets the suite's prompt in its spec.
    needs_prompt: ClassVar[bool] = False
    # False where answers are only looked up, so that the time it takes says nothing of them.
    is_timed: ClassVar[bool] = True

    @classmethod
    def form(cls) -> str:
        """How a user writes it, for messages."""
        return f"{cls.name}:..."

    @classmethod
    def target_in(cls, spec: str) -> str | None:
        """The target, if this spec is of this kind."""
        prefix, colon, target = spec.partition(":")
        return target if colon and prefix == cls.name else None

    @classmethod
    def depends_on(cls, spec: Spec) -> list[str]:
        """What must not change before a run is resumed, beside the files that the spec names."""
        return []

    @classmethod
    def request(cls, spec: Spec) -> str | None:
        """For a remote model: a digest of all that is sent beside a case's input.

        If that is the same for both sides of a gate, they share one answer.
        """
        return None

    @classmethod
    def requests(cls, spec: Spec) -> Callable[[Case, tuple[Any, ...]], object]:
        """Gives, as JSON data, all of a case and its inputs that can reach this subject."""
        return lambda case, inputs: [inputs, dict(case.variables)]

    @classmethod
    def endpoint(cls, spec: Spec) -> "Endpoint | None":
        """For a remote model: which, where, and with whose key."""
        return None

    @abstractmethod
    def __init__(self, spec: Spec) -> None:
        """Raise `BadInput` if no case could succeed."""

    @abstractmethod
    def ask(self, case: Case, *inputs: Any) -> Reply:
        """Answer `inputs`. Of the case, only its `variables` may be handed on."""

    def close(self) -> None:  # noqa: B027
        """Release what was opened."""


class Function(Subject):
    """A Python callable, plain or async."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._loop: EventLoop | None = None
        # Seconds for an async callable. A plain one cannot be stopped from within its process.
        self.timeout: float | None = None
        # Set where several threads ask it. Whoever sets it closes it.
        self.shared_loop: EventLoop | None = None

    @property
    def is_async(self) -> bool:
        """Whether one event loop can await several of its answers at a time."""
        callables = (self._function, type(self._function).__call__)
        return any(map(inspect.iscoroutinefunction, callables))

    def ask(self, case: Case, *inputs: Any) -> Reply:
        if case.variables:
            wanted = self._keywords(len(inputs))
            answer = self._function(
                *inputs, **{k: v for k, v in case.variables.items() if k in wanted}
            )
        else:
            answer = self._function(*inputs)
        if hasattr(answer, "__await__"):
            answer = (self.shared_loop or self._own_loop()).wait(answer, self.timeout)
        return answer if isinstance(answer, Reply) else Reply(answer)

    def _own_loop(self) -> EventLoop:
        self._loop = self._loop or EventLoop()
        return self._loop

    def _keywords(self, positional: int) -> set[str]:
        """The names by which it asks for variables: those of its further parameters."""
        return {
            parameter.name
            for number, parameter in enumerate(self._parameters)
            if parameter.kind is parameter.KEYWORD_ONLY
            or (parameter.kind is parameter.POSITIONAL_OR_KEYWORD and number >= positional)
        }

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        try:
            return list(inspect.signature(self._function).parameters.values())
        except (TypeError, ValueError):
            return []

    def close(self) -> None:
        if self._loop:
            self._loop.close()
