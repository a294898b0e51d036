"""`max_cost`: the most that one command may spend on new calls."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from benchgate import (
    BadInput,
    Endpoint,
    FatalError,
    Job,
    Outcome,
    Prices,
    Spec,
    Status,
    Subject,
    Usage,
)
from benchgate.text import figure, quoted
from benchgate_builtin.subjects import Model, StoredAnswers


class Overspent(FatalError):
    """The run stops, and can be resumed."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}. {advice}")
        self.cause, self.advice = cause, advice


class Budget:
    """Shared by both sides of a gate, and by their graders."""

    def __init__(self, limit: float, prices: Prices) -> None:
        self._limit, self._prices, self._spent = limit, prices, 0.0
        self._unknown: str | None = None

    def charge(self, outcome: Outcome, news: Mapping[str, Any], kind: type[Subject]) -> None:
        """For each of its calls, but those that the cache's `news` say were replayed."""
        is_new = "answers" not in news and not issubclass(kind, StoredAnswers)
        counts_tokens = issubclass(kind, Model) or "lacks_usage" in outcome.values
        usages = Counter(outcome.judge_usage)
        usages -= Counter(Usage(**usage) for *_, usage in news.get("grades", ()) if usage)
        if is_new and "cost" in outcome.costs:
            self._spent += outcome.costs["cost"]
        elif is_new and outcome.usage:
            usages.update(outcome.usage_by_model)
        elif is_new and counts_tokens and outcome.status is not Status.ERROR:
            self._unknown = "the server did not say how many tokens it spent"
        for usage in usages.elements():
            if (cost := self._prices.cost(usage)) is None:
                self._unknown = f"the model {quoted(usage.model)} has no price under [prices]"
            self._spent += cost or 0

    @property
    def has_room(self) -> bool:
        return not self._unknown and round(self._spent, 9) < self._limit

    def require_room(self) -> None:
        """Before another call."""
        if self._unknown:
            raise Overspent(
                f"max_cost cannot be held, since {self._unknown}", "Mend that, and --resume."
            )
        if not self.has_room:
            raise Overspent(
                f"stopped at a cost of {figure(self._spent)}, since max_cost is "
                f"{figure(self._limit)}",
                "Nothing is lost: --resume goes on, for as much again.",
            )


def endpoints_of(job: Job) -> Iterator[Endpoint]:
    """The models that its subject and its graders ask."""
    asked = [(grader.kind, grader.spec) for grader in job.suite.graders().values()]
    if isinstance(job.subject, Spec):
        asked.append((job.kind, job.subject))
    return (kind.endpoint(spec) for kind, spec in asked if issubclass(kind, Model))


def require_prices(job: Job, prices: Prices) -> None:
    """A server may answer under a longer name than it was asked by."""
    for model in (endpoint.model for endpoint in endpoints_of(job)):
        if not prices.of_model(model) and not any(name.startswith(model) for name in prices):
            raise BadInput(f"max_cost cannot be held: {quoted(model)} has no price under [prices]")
