"""The results of a run so far, by slot."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

from ._blocks import BLOCK
from ._hooks.suite import Result
from ._plain import plain
from ._plan import Plan
from ._records.outcome import NOTHING, Outcome, Status
from ._records.outcomes import Outcomes
from .text import encodable, one_line

_PENDING = Result(Status.PENDING)


class Ledger:
    """Results wait in blocks of slots. A block that is full becomes `Outcomes`, which are small."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._slots = plan, range(len(plan.cases) * plan.repeats)
        self.clear()

    def clear(self) -> None:
        # By slot, whether it has a result.
        self.done = bytearray(len(self._slots))
        self._open: defaultdict[int, dict[int, Result]] = defaultdict(dict)
        self._full: dict[int, Outcomes] = {}

    def add(self, slot: int, result: Result) -> None:
        number = slot // BLOCK
        self.done[slot] = True
        block = self._open[number]
        block[slot] = result
        if len(block) == BLOCK:
            self._full[number] = self._block(number)
            del self._open[number]

    def outcomes(self) -> Outcomes:
        """Of all slots. One that has no result is `pending`."""
        return Outcomes.joined(map(self._block, range(-(-len(self._slots) // BLOCK))))

    def finished(self) -> Iterator[tuple[int, Outcome]]:
        """Each slot that has a result, with its outcome."""
        return compress(enumerate(self.outcomes() if any(self.done) else ()), self.done)

    def outcome_of(self, slot: int, result: Result) -> Outcome:
        return self._outcomes(range(slot, slot + 1), [result])[0]

    def _block(self, number: int) -> Outcomes:
        if number in self._full:
            return self._full[number]
        slots, results = self._slots[number * BLOCK :][:BLOCK], self._open.get(number, {})
        return self._outcomes(slots, [results.get(slot, _PENDING) for slot in slots])

    def _outcomes(self, slots: range, results: Sequence[Result]) -> Outcomes:
        """The results, with what the plan knows of their cases."""
        plan = self._plan
        of_cases = plan.cases.repeated(plan.repeats, slots).column
        rows = slots if plan.repeats == 1 else [slot // plan.repeats for slot in slots]
        part: dict[str, list[Any]] = {
            name: list(map(attrgetter(name), results)) for name in ("status", "usage", "seconds")
        }
        part["id"] = list(map(encodable, of_cases("id")))
        part["repeat"] = [slot % plan.repeats for slot in slots]
        part["group"] = list(of_cases("group"))
        part["digest"] = plan.digests.pick(rows)
        part["must_pass"] = list(map(bool, of_cases("must_pass")))
        part["tags"] = list(map(plan.tags.__getitem__, rows))
        part["detail"] = [one_line(each.detail) if each.detail else "" for each in results]
        part["values"] = _values(list(of_cases("values")), results)
        part["scores"] = [each.scores or NOTHING for each in results]
        part["costs"] = [each.costs or NOTHING for each in results]
        outcomes = Outcomes()
        outcomes.add_columns(part)
        return outcomes


def _values(of_cases: list[Mapping[str, Any]], results: Sequence[Result]) -> list[Any]:
    # Many cases may share one mapping.
    distinct = {id(values): values for values in of_cases if values}
    stored = {key: plain(values) for key, values in distinct.items()}
    return [
        {**stored[id(values)], **result.values} if values else result.values
        for values, result in zip(of_cases, results, strict=True)
    ]
