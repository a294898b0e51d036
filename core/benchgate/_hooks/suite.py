"""What a suite is: a list of cases, and a way to score one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeVar

import attrs
from attrs import field, frozen

from .._digest import digest
from .._errors import NotAResult
from .._records.outcome import NOTHING, Status, Usage
from .._records.scale import Scale
from .._records.scorecard import Scorecard
from .._records.sections import Section
from ..text import quoted

if TYPE_CHECKING:
    from .job import Job
    from .subject import Grader, Subject

T = TypeVar("T")


@frozen
class Case:
    """One thing to ask a subject.

    `input` and `expected` are the content, which is digested unless `digest` is given.
    `values` go into the outcome whatever becomes of the case.
    """

    id: str
    input: Any
    expected: Any = None
    group: str | None = field(default=None, kw_only=True)
    must_pass: bool = field(default=False, kw_only=True)
    digest: str | None = field(default=None, kw_only=True)
    values: Mapping[str, Any] = field(factory=dict, kw_only=True)
    # Set by the runner: which repeat of the case this is, from 0.
    repeat: int = field(default=0, kw_only=True)
    # Text to slice by. It is no part of the content.
    tags: Mapping[str, str] = field(default=NOTHING, kw_only=True)
    # Text by name, beside the input, for a subject that asks for it. Never what is expected.
    variables: Mapping[str, str] = field(default=NOTHING, kw_only=True)


@frozen
class Reply:
    """A subject's answer. A Python subject returns one only to report its usage, or other costs.

    `costs` are by name, such as `cost` for money or `api_calls`. Its `seconds` there stand in for
    those that the runner measures.
    """

    value: Any
    usage: Usage | None = None
    exit_code: int | None = None
    stderr: str = ""
    costs: Mapping[str, float] = field(default=NOTHING, kw_only=True)


def _status(value: bool | str | None) -> Status | None:
    if type(value) is Status or value is None:
        return value
    # Truthiness would let a partial score, or any message, count as a pass.
    if isinstance(value, str) and value in set(Status):
        return Status(value)
    if isinstance(value, str) or value not in (True, False):
        raise NotAResult(f"a result is True, False or a Status, not {quoted(value)}")
    return Status.PASSED if value else Status.FAILED


@frozen
class Result:
    """How one case went. `status` may be given as True or False, or as None beside `scores`.

    The suite's `ranges` name the scores. The subject's own usage and costs need not be repeated.
    """

    status: Status | None = field(default=None, converter=_status)
    detail: str = ""
    values: Mapping[str, Any] = field(factory=dict)
    usage: Usage | None = None
    scores: Mapping[str, float] = field(factory=dict, kw_only=True)
    costs: Mapping[str, float] = field(factory=dict, kw_only=True)
    # Where answers are kept: the `output` and `more` of an `Exchange`. By default, the answer.
    kept: Mapping[str, Any] = field(factory=dict, kw_only=True, repr=False)
    # Set by the runner: how long the subject took, and what the job's `Monitor` saw.
    seconds: float | None = field(default=None, kw_only=True, eq=False)
    monitored: Mapping[str, Any] = field(factory=dict, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        if self.status is None and not self.scores:
            raise NotAResult("a result is True, False or a Status, not None, unless it has scores")


@frozen
class Prompt:
    """How a language model is to act as a suite's subject. It is then sent each input as text."""

    instructions: str
    # It must answer with one of these, and its reply is that and its confidence in it.
    choices: tuple[str, ...] = ()
    # Or with JSON of this schema. With neither, its reply is its text.
    schema: Mapping[str, Any] | None = None
    # Its own tokens are part of what is measured.
    needs_usage: bool = False
    # The `variables` that may fill `{{name}}` in the instructions. With None, braces are just text.
    variables: tuple[str, ...] | None = None
    # Its reply is its text even beside a schema, which not every server heeds.
    as_text: bool = False
    # An input that is a list of chat messages is sent as those, and not as JSON.
    takes_conversations: bool = False


class Ask(Protocol):
    """The subject, as a suite sees it. It raises if the subject does."""

    def __call__(self, *inputs: Any) -> Reply: ...

    def consult(self, grader: str, read: Callable[[Any], T], *inputs: Any, **more: Any) -> T:
        """What `read` makes of the answer of one of the suite's `graders`, given `more` variables.

        If either raises, the case is an error, and the subject is not to blame.
        """


class Suite(ABC):
    """A list of cases, and a way to score one.

    To take settings, make the subclass an attrs class: its fields are the settings.
    """

    name: ClassVar[str]
    # Raise it when scoring changes, so that older scorecards are refused.
    version: ClassVar[str] = "1"
    rules: ClassVar[tuple[str, ...]] = ("beats",)
    # Against a `git:` baseline, the default is the first of these that an unchanged subject
    # could pass on the cases that there are.
    everyday: ClassVar[tuple[str, ...]] = ("no-worse=2pt", "no-regressions")
    guards: ClassVar[tuple[str, ...]] = ()
    # The range of each score that it gives, worst first: `(1, 10)`, or `(1, 0)` if less is better.
    ranges: ClassVar[Mapping[str, str | Sequence[float]]] = {}
    baselines: ClassVar[Mapping[str, Callable[..., Any]]] = {}
    # For `file:`: the parts of an answer, each with the names of its column. Others are ignored.
    answer_columns: ClassVar[Mapping[str, Sequence[str]]] = {}
    # Seconds for each case, unless the user says otherwise.
    timeout: ClassVar[float] = 60.0
    # The suite isolates its subjects and times them itself, and running out of time is a failure.
    # The timeout then decides scoring, and becomes part of the definition.
    keeps_time: ClassVar[bool] = False
    # Answers are kept beside the scorecard, unless the user says otherwise.
    keeps_answers: ClassVar[bool] = False

    def within(self, root: Path) -> Self:
        """The suite, once it knows the folder to which names in its settings are relative."""
        return self

    @abstractmethod
    def cases(self, source: Path | None) -> Iterable[Case]:
        """The cases at `source`, or the suite's own if it is None."""

    @abstractmethod
    def score(self, case: Case, subject: Ask) -> Result:
        """Score one case. Any exception makes it an `error`."""

    def definition(self) -> Mapping[str, Any]:
        """The settings that decide scoring: by default all, with each file by its content."""
        fields = attrs.fields(kind) if attrs.has(kind := type(self)) else ()
        return {setting.name: _as_defined(getattr(self, setting.name)) for setting in fields}

    def scales(self) -> list[Scale]:
        """Its scores: by default, those of `ranges`. Override it where they depend on settings."""
        return [Scale.of(name, ends) for name, ends in type(self).ranges.items()]

    def graders(self) -> Mapping[str, "Grader"]:
        """The models, programs or functions that `score` may consult, by name."""
        return {}

    def shown(self, case: Case) -> tuple[Any, Any]:
        """The question and what is expected, to keep beside an answer. What is no data is lost."""
        return case.input, case.expected

    def conditions(self) -> Mapping[str, Any]:
        """What else two runs must share. A card that predates one is still compared."""
        return {}

    def input_digest(self, case: Case) -> str | None:
        """Of the input alone, by which a relabelled case is known. None if that cannot be told."""
        # A case with a digest of its own may hold just the name of its input.
        return None if case.digest else digest(case.input)

    def open(self, job: "Job") -> "Subject":
        """Open the job's subject, in the process that will score. No case's time runs yet."""
        opener: Callable[[Any], Subject] = job.kind
        return opener(job.subject)

    def prompt(self, cases: Sequence[Case]) -> Prompt:
        """What tells a language model how to be the subject."""
        return Prompt("Reply with the answer and nothing else.")

    def accepts_exit(self, reply: Reply) -> bool:
        """Whether a process that exited with a code other than 0 has answered all the same."""
        return False

    def metrics(self, card: Scorecard) -> Mapping[str, float]:
        """Figures to store in the scorecard. No rule relies on them."""
        return {}

    @classmethod
    def reread(cls, source: Path | None, columns: Mapping[str, str]) -> Iterable[Case]:
        """A stored card's cases, each with its `digest`, for a report to show their inputs.

        `columns` are the run's settings that end in `_column`. Since any card may ask for this, it
        must run no code that those name.
        """
        return ()

    @classmethod
    def sections(
        cls, card: Scorecard, base: Scorecard | None, settings: Mapping[str, Any]
    ) -> Sequence[Section]:
        """What to show of a card, given the judge's settings."""
        return ()


def _as_defined(setting: Any) -> Any:
    """Where a file lies differs from one machine to the next, and decides nothing."""
    if not isinstance(setting, Path):
        return setting
    return digest(setting.read_bytes()) if setting.is_file() else setting.name
