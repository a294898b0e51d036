"""The suite."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from attrs import frozen

from benchgate import (
    Ask,
    BadInput,
    Case,
    Job,
    Prompt,
    Refused,
    Reply,
    Report,
    Result,
    Scorecard,
    Section,
    Status,
    Subject,
    SubjectError,
    Suite,
    digest,
)
from benchgate.text import one_line, quoted, replacing_surrogates
from benchgate_suites import __file__ as _suites

from . import _reducers
from ._cases import VARIABLES, read_cases
from ._facts import Output, normalised
from ._money import NEEDED, Bill, summary
from ._tokens import BUNDLED, counter, tokenizer_name

_CASES = Path(_suites).with_name("reduce-bench") / "cases.jsonl"


@frozen(slots=False)
class ReduceBench(Suite):
    """Reducers of tool output: text in, less text out. Its own facts are model-labelled."""

    name = "reduce-bench"
    rules = ("cheaper=25%",)
    everyday = ("cost-no-worse=5%",)
    guards = ("regressions",)
    ranges: ClassVar = {"facts": (0, 1)}
    baselines: ClassVar = {
        "identity": _reducers.identity,
        "head-tail": _reducers.head_tail,
        "errors": _reducers.errors,
    }

    answer_columns: ClassVar = {"output": ("output",)}

    tokenizer: Path = Path(BUNDLED[0])
    # The characters of a plain cap on length, which is shown for comparison and decides nothing.
    cap: int = 10_000

    def __attrs_post_init__(self) -> None:
        if self.cap < 1:
            raise BadInput("cap must be 1 or more")

    @cached_property
    def _tokenizer_name(self) -> str:
        return tokenizer_name(self.tokenizer)

    @property
    def _count(self) -> Callable[[str], int]:
        return counter(self.tokenizer, self._tokenizer_name)

    def definition(self) -> Mapping[str, Any]:
        return {"tokenizer": self._tokenizer_name}

    def conditions(self) -> Mapping[str, Any]:
        return {"how facts are matched": "whole"}

    def cases(self, source: Path | None) -> Iterable[Case]:
        return read_cases(source or _CASES, self._count, self.cap)

    def input_digest(self, case: Case) -> str:
        return digest(_raw(case), *filter(None, case.variables.values()))

    def prompt(self, cases: Sequence[Case]) -> Prompt:
        task = (
            "Shorten this output of a tool for a developer. Keep, word for word, each line that "
            "says what failed, where and why, and the final summary. Reply with that text alone."
        )
        return Prompt(task, needs_usage=True, variables=VARIABLES)

    def shown(self, case: Case) -> tuple[Any, Any]:
        """A log may be megabytes, so only its name or its start is kept."""
        source = case.input if isinstance(case.input, str) else case.input.path.name
        return one_line(source, 2000), [fact.text for fact in case.expected.needed]

    def open(self, job: Job) -> Subject:
        # Loading the tokenizer must not count against the first case's time.
        self._count("")
        return super().open(job)

    def accepts_exit(self, reply: Reply) -> bool:
        """This is how grep says that it kept nothing."""
        return reply.exit_code == 1 and not reply.value and not reply.stderr

    def score(self, case: Case, subject: Ask) -> Result:
        if case.expected.absent:
            return Result(Status.SKIPPED, f"the raw text lacks {_listed(case.expected.absent)}")
        kept = subject(_raw(case)).value
        if not isinstance(kept, str):
            raise SubjectError(f"expected text, not {quoted(kept)}")
        kept = replacing_surrogates(kept)
        values: dict[str, Any] = {"kept_tokens": self._count(kept)}
        output = Output(kept)
        if lost := [fact.text for fact in case.expected.needed if not output.holds(fact)]:
            values["lost_facts"] = [one_line(normalised(fact)) for fact in lost]
        scores = {"facts": 1 - len(lost) / len(case.expected.needed)}
        return Result(not lost, f"lost {_listed(lost)}" if lost else "", values, scores=scores)

    def metrics(self, card: Scorecard) -> Mapping[str, float]:
        report = Report.of(card)
        return {
            "success_rate": card.passed / max(card.counted, 1),
            "regressions": len(report.regressions),
            "raw_tokens": report.raw_tokens,
            "kept_tokens": report.kept_tokens,
            "token_ratio": report.kept_tokens / max(report.raw_tokens, 1),
        }

    @classmethod
    def sections(
        cls, card: Scorecard, base: Scorecard | None, settings: Mapping[str, Any]
    ) -> Sequence[Section]:
        bill = None
        with suppress(Refused):
            bill = Bill.of(card, base, settings) if settings.keys() >= set(NEEDED) else None
        return [summary(Report.of(card), bill), *([bill.chart(settings)] if bill else [])]


def _raw(case: Case) -> str:
    return case.input if isinstance(case.input, str) else str(case.input.read())


def _listed(facts: Sequence[str]) -> str:
    return ", ".join(f'"{one_line(normalised(fact), 120)}"' for fact in facts)
