"""What a subject spends on one case, over all of its calls."""

from collections.abc import Mapping

from attrs import evolve

from benchgate import Reply, Result, SubjectError, Usage, plain
from benchgate._records.costs import require_a_cost

from .calls import Response


class Spending:
    """`seconds` are those of the subject alone, without the scorer's."""

    __slots__ = ("costs", "seconds", "usages")

    def __init__(self) -> None:
        self.usages: list[Usage] = []
        self.costs: dict[str, float] = {}
        self.seconds: float | None = None

    def count(self, response: Response) -> None:
        """One call, also if it raised. The seconds that a reply states stand for those measured."""
        reply, seconds = response
        costs = reply.costs if isinstance(reply, Reply) else {}
        if seconds is not None and "seconds" not in costs:
            self.seconds = (self.seconds or 0) + seconds
        if isinstance(reply, Reply | SubjectError) and reply.usage:
            self.usages.append(reply.usage)
        self._add(costs)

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
