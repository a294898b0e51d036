"""`gate --dry-run`: how many calls a gate would make, and about what they would cost."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from attrs import asdict, evolve, frozen

from benchgate import BadInput, Case, Prices, Reply, Spec, Subject, Usage, stored_at
from benchgate.text import count, figure
from benchgate_builtin.runs.cache.reader import CacheReader
from benchgate_builtin.runs.run import Run
from benchgate_builtin.subjects import Model, StoredAnswers

T = TypeVar("T")
_LETTERS_A_TOKEN = 4
# For a reply of whose length nothing is known.
_TOKENS_A_REPLY = 250


@frozen
class Forecast:
    """The calls of one side's subject, or of a grader. `cost` is None where it is unknown."""

    of: str
    calls: int
    replayed: int
    cost: float | None
    # What the cost rests on.
    basis: str


class _Missed(BaseException):
    """Scoring ends at the first call that would be made."""


class _Rehearsal:
    """An `Ask` that answers only from the cache, and counts what is not there."""

    def __init__(self, cache: CacheReader, case: Case, goes_on: bool) -> None:
        self._cache, self._case, self._goes_on = cache, case, goes_on
        self.replayed: set[str | None] = set()

    def __call__(self, *inputs: Any) -> Reply:
        reply = self._found(None, inputs)
        # A scorer that has no graders may make calls of its own.
        if not self._goes_on:
            raise _Missed
        return reply

    def consult(self, grader: str, read: Callable[[Any], T], *inputs: Any, **more: Any) -> T:
        return read(self._found(grader, inputs).value)

    def _found(self, grader: str | None, inputs: tuple[Any, ...]) -> Reply:
        key = self._cache.key_of(self._case, inputs, grader)
        if key is None or (reply := self._cache.recall(key)) is None:
            raise _Missed
        self.replayed.add(grader)
        return reply


def forecasts(side: str, run: Run, prices: Prices, earlier: Path) -> Iterator[Forecast]:
    """Forecast a side's calls. The usage in its last scorecard, `earlier`, is the best guide."""
    job, replayed, cases = run.job, _replayed(run), run.plan.cases
    spec = job.subject if isinstance(job.subject, Spec) else None
    calls = 0 if issubclass(job.kind, StoredAnswers) else len(run.cases) - replayed[None]
    answers, grades = _usage_in(earlier)
    guess = _guess(job.kind, spec, cases) if spec else None
    yield Forecast(side, calls, replayed[None], *_cost(calls, answers, guess, prices))
    for name, grader in job.suite.graders().items():
        if grader.is_cached:
            calls = len(run.cases) - replayed[name]
            guess = _guess(grader.kind, grader.spec, cases)
            if guess:
                guess = evolve(guess, input_tokens=guess.input_tokens + _TOKENS_A_REPLY)
            cost = _cost(calls, grades, guess, prices)
            yield Forecast(f"{side}'s judge of {name}", calls, replayed[name], *cost)


def _replayed(run: Run) -> Counter[str | None]:
    replayed: Counter[str | None] = Counter()
    suite = run.job.suite
    if run.cache is None or suite.keeps_time:
        return replayed
    with closing(CacheReader(run.cache.terms, run.job)) as cache:
        for case in run.cases:
            rehearsal = _Rehearsal(cache, case, goes_on=bool(suite.graders()))
            with suppress(_Missed, Exception):
                suite.score(case, rehearsal)
            replayed.update(rehearsal.replayed)
            cache.news()
    return replayed


def _usage_in(card: Path) -> tuple[list[Usage], list[Usage]]:
    """The usage that a stored card has of its subject, and of its graders."""
    with suppress(BadInput):
        outcomes = stored_at(card).outcomes
        graders = [usage for outcome in outcomes for usage in outcome.judge_usage]
        return [outcome.usage for outcome in outcomes if outcome.usage], graders
    return [], []


def _guess(kind: type[Subject], spec: Spec, cases: Sequence[Case]) -> Usage | None:
    """A remote model's usage on a case, by the length of what is sent."""
    if not issubclass(kind, Model):
        return None
    endpoint = kind.endpoint(spec)
    request, sample = kind.requests(spec), cases[:: max(len(cases) // 200, 1)]
    sent = (json.dumps(request(case, (_as_text(case),)), ensure_ascii=False) for case in sample)
    return Usage(round(fmean(map(len, sent)) / _LETTERS_A_TOKEN), _TOKENS_A_REPLY, endpoint.model)


def _as_text(case: Case) -> Any:
    is_data = isinstance(case.input, str | list | dict)
    return case.input if is_data else "word" * case.values.get("raw_tokens", 0)


def _cost(
    calls: int, earlier: list[Usage], guess: Usage | None, prices: Prices
) -> tuple[float | None, str]:
    if not calls:
        return 0, ""
    usages, basis = earlier, "by the last run's usage"
    if guess:
        alike = [usage for usage in earlier if (usage.model or "").startswith(guess.model or "")]
        usages = alike
        if not alike:
            usages, basis = [guess], f"at {_TOKENS_A_REPLY} tokens a reply"
    if not usages:
        return None, "it has reported no usage"
    costs = [prices.cost(usage) for usage in usages]
    if None in costs:
        return None, f"{usages[costs.index(None)].model or 'its model'} has no price"
    return calls * fmean(cost or 0 for cost in costs), basis


def report(gates: dict[str, list[Forecast]], *, as_json: bool) -> str:
    listed = [forecast for forecasts in gates.values() for forecast in forecasts]
    calls, costs = sum(each.calls for each in listed), [each.cost for each in listed]
    known = sum(cost or 0 for cost in costs)
    if as_json:
        each = {name: list(map(asdict, forecasts)) for name, forecasts in gates.items()}
        total = None if None in costs else known
        return json.dumps({"calls": calls, "cost": total, "gates": each}, indent=2)
    lines = []
    for name, forecasts in gates.items():
        lines += [f"gate {name}", *(f"  {_line(forecast)}" for forecast in forecasts)]
    summary = f"Nothing was run. A real run would make {count(calls, 'call')}"
    if known:
        summary += f", costing about {figure(known)}"
        if None in costs:
            summary += ", and an unknown sum"
    return "\n".join([*lines, f"{summary}."])


def _line(forecast: Forecast) -> str:
    parts = [count(forecast.calls, "call")]
    if forecast.replayed:
        parts.append(f"{forecast.replayed:,} replayed")
    if forecast.calls:
        cost = "cost unknown" if forecast.cost is None else f"about {figure(forecast.cost)}"
        parts.append(f"{cost} ({forecast.basis})")
    return f"{forecast.of}: {', '.join(parts)}"
