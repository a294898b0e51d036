"""What a subject spends on one case, over all of its calls."""

from collections.abc import Mapping
from time import perf_counter_ns
from typing import Any

from attrs import evolve

from ._hooks.subject import Subject
from ._hooks.suite import Case, Reply, Result
from ._plain import plain
from ._records.costs import require_a_cost
from ._records.outcome import Usage


class Spending:
    """`seconds` are those of the subject alone, without the scorer's."""

    __slots__ = ("_latest", "costs", "seconds", "usages")

    def __init__(self) -> None:
        self.usages: list[Usage] = []
        self.costs: dict[str, float] = {}
        self.seconds: float | None = None
        self._latest = 0.0

    def on(self, subject: Subject, case: Case, inputs: tuple[Any, ...]) -> Reply:
        """Ask the subject, and count what that takes, even if it raises."""
        reply = None
        started = perf_counter_ns()
        try:
            reply = subject.ask(case, *inputs)
        finally:
            self.took((perf_counter_ns() - started) / 1e9 if subject.is_timed else None, reply)
        return reply

    def took(self, seconds: float | None, reply: Reply | None) -> None:
        """A call, which gave no reply if it raised."""
        self._latest = seconds or 0.0
        if seconds is not None and not (reply and "seconds" in reply.costs):
            self.seconds = (self.seconds or 0) + seconds
        if reply:
            self.count(reply)

    def count(self, reply: Reply) -> None:
        """What a reply says that it cost."""
        if reply.usage:
            self.usages.append(reply.usage)
        if reply.costs:
            self._add(reply.costs)

    def with_its_time(self, reply: Reply) -> Reply:
        """The latest reply, with its seconds among its costs."""
        return evolve(reply, costs={"seconds": self._latest, **reply.costs})

    def overruled_by(self, result: Result) -> None:
        """Where the suite states a usage or a cost, that is the whole of it."""
        if result.usage:
            self.usages = [result.usage]
        for name in result.costs:
            self.costs.pop(name, None)
            if name == "seconds":
                self.seconds = None
        self._add(result.costs)

    def _add(self, costs: Mapping[str, float]) -> None:
        for name, given in costs.items():
            require_a_cost(name, cost := float(given))
            if name == "seconds":
                self.seconds = (self.seconds or 0) + cost
            else:
                self.costs[str(name)] = self.costs.get(name, 0) + cost

    @property
    def usage(self) -> Usage | None:
        if not self.usages:
            return None
        total = Usage.total(self.usages) if self.usages[1:] else self.usages[0]
        model = plain(total.model or None)
        return total if model == total.model else evolve(total, model=model)
