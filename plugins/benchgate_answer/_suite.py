"""The suite."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from attrs import evolve, field, frozen

from benchgate import (
    Ask,
    BadInput,
    Case,
    Grader,
    Prompt,
    Result,
    Scale,
    SubjectError,
    Suite,
    blamed_on,
    digest,
    plain,
)
from benchgate.text import quoted

from ._cases import AS_WRITTEN, content_of, read_cases
from ._scorer import Answered, Grade, Scorer, as_text
from ._settings import Decider, scores_of

# The key of the scorer that decides, among those of the scores.
_DECIDER = "passes"


# Without slots, so that its scorers go with it to another process.
@frozen(slots=False)
class AnswerBench(Suite):
    """Any prompt or model: your questions in, and answers out, for your scorer."""

    name = "answer-bench"
    keeps_answers = True
    answer_columns: ClassVar = {
        "output": ("output", "response", "completion", "prediction", "answer")
    }

    scorer: Any = "exact"
    scores: Any = field(factory=dict)
    text_column: str | None = None
    expected_column: str | None = None
    id_column: str | None = None

    # `within` sets it.
    root: Path = field(default=Path(), repr=False)

    def within(self, root: Path) -> Self:
        found = evolve(self, root=root)
        if not found._scorers:
            raise BadInput("with no scorer to decide, give at least one of `scores`")
        # For its error, if a judge is no subject.
        found.graders()
        return found

    @cached_property
    def _decider(self) -> Decider | None:
        return Decider.of(self.scorer, self.root)

    @cached_property
    def _scores(self) -> dict[str, Scorer]:
        return scores_of(self.scores, self.root)

    @cached_property
    def _scorers(self) -> dict[str, Scorer]:
        return {**({_DECIDER: self._decider.scorer} if self._decider else {}), **self._scores}

    def definition(self) -> Mapping[str, Any]:
        found = {f"score {name}": _defined(scorer) for name, scorer in self._scores.items()}
        if decider := self._decider:
            found["scorer"] = _defined(decider.scorer) | {"threshold": decider.threshold}
        return found

    def scorer_classes(self) -> Mapping[str, type]:
        """A local plugin's scorer has no version, so the runner has its code count."""
        return {name: type(scorer) for name, scorer in self._scorers.items()}

    def scales(self) -> list[Scale]:
        return [evolve(scorer.scale, name=name) for name, scorer in self._scores.items()]

    def graders(self) -> Mapping[str, Grader]:
        found = {}
        for name, scorer in self._scorers.items():
            with blamed_on("scorer" if name == _DECIDER else f"scores.{name}"):
                found[name] = scorer.grader(self.root)
        return {name: grader for name, grader in found.items() if grader}

    def cases(self, source: Path | None) -> Iterable[Case]:
        if source is None:
            raise BadInput("answer-bench needs your cases: a table with `text` and `expected`")
        given = {"text": self.text_column, "expected": self.expected_column, "id": self.id_column}
        return read_cases(source, {key: name for key, name in given.items() if name}, self._scorers)

    def input_digest(self, case: Case) -> str:
        return digest(content_of(case.input), dict(case.tags))

    def prompt(self, cases: Sequence[Case]) -> Prompt:
        columns = sorted({name for case in cases for name in case.variables})
        return Prompt("", variables=tuple(columns), takes_conversations=True)

    def shown(self, case: Case) -> tuple[Any, Any]:
        return case.input, case.expected[AS_WRITTEN]

    def score(self, case: Case, subject: Ask) -> Result:
        # A subject may well append to a conversation.
        value = subject(case.input if isinstance(case.input, str) else deepcopy(case.input)).value
        text = _text_of(value)
        try:
            grades = {
                name: _as_grade(scorer.grade(Answered(text, value, case, subject, name)))
                for name, scorer in self._scorers.items()
            }
        except SubjectError as error:
            raise type(error)(_without(text, str(error))) from None
        scores = {name: grades[name].value for name in self._scores}
        if self._decider is None:
            return Result(scores=scores)
        grade = grades[_DECIDER]
        if not self._decider.scorer.scale.holds(grade.value):
            raise BadInput(f"the scorer gave {quoted(grade.value)}, which is outside its range")
        return Result(self._decider.passes(grade.value), grade.detail, scores=scores)


def _without(answer: str, message: str) -> str:
    """A message goes into the scorecard, and `float(answer)` quotes the answer in its own."""
    for spelling in (repr(answer), repr(answer.strip()), quoted(answer)):
        message = message.replace(spelling, "the answer")
    return message


def _defined(scorer: Scorer) -> dict[str, Any]:
    return {"name": scorer.name, **scorer.definition()}


def _as_grade(given: Grade | float) -> Grade:
    value, detail = given if isinstance(given, Grade) else (given, "")
    if isinstance(value, str) or value is None:
        raise TypeError(f"a grade is True, False or a number, not {quoted(value)}")
    return Grade(float(value), detail)


def _text_of(answer: Any) -> str:
    if isinstance(answer, str):
        return answer
    try:
        data = plain(answer)
    except (TypeError, ValueError):
        data = None
    if data is None:
        raise SubjectError(f"expected text or JSON data, not {quoted(answer)}")
    return as_text(data)
