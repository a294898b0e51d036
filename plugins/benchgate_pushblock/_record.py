"""A calibration's scorecard, read back as its registration and each cell's figures. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from attrs import frozen

from benchgate import BadInput, Outcome, Refused, Scorecard, Status, blamed_on, structure
from benchgate.text import count, some

from . import _decision
from ._decision import Cells, Decision, Testability
from ._registration import Registration
from ._statistics import Fits, Sensitivity, figures

SUITE = "pushblock-calibration"
VERSION = "1"
ARMS = "abc"


@frozen
class Terms:
    """The scorecard's definition."""

    registration: Registration
    # Why the run is exploratory, if it is.
    exploratory: str | None
    # Whether it carries on where stage 1 has already decided.
    explore: bool
    # The registered verdicts that came before it, oldest first.
    history: tuple[Testability, ...]

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "registration": self.registration.constants,
            "exploratory": self.exploratory,
            "explore": self.explore,
            "history": [verdict.value for verdict in self.history],
        }


def row_id(layout: str, seed: int, *parts: str | int) -> str:
    """Such as `room/0/sensitivity`, or `room/0/03/a` for a goal's fit."""
    return "/".join([layout, str(seed), *(p if isinstance(p, str) else f"{p:02}" for p in parts)])


class Rows:
    """Outcomes by id. One that is missing or errored refuses the card: no cell is dropped."""

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        self._outcomes = {outcome.id: outcome for outcome in outcomes}
        broken = [o for o in outcomes if o.status not in (Status.PASSED, Status.FAILED)]
        if broken:
            raise Refused(
                f"{count(len(broken), 'row')} gave no result ({some([o.id for o in broken])}). "
                f'The first says "{broken[0].detail or broken[0].status}".',
                advice="Fix that and run again.",
            )

    def values(self, *name: Any) -> Mapping[str, Any]:
        if (outcome := self._outcomes.get(row_id(*name))) is None:
            raise Refused(f"the row {row_id(*name)} is missing.", "Run the calibration to its end.")
        return outcome.values

    def number(self, key: str, *name: Any) -> int:
        if type(value := self.values(*name).get(key)) is not int or value < 0:
            raise BadInput(f"the row {row_id(*name)} has no whole number `{key}`")
        return value

    def sensitivity(self, plan: Registration, *cell: Any) -> Sensitivity:
        worlds = ("push", "blocks_only", "base")
        counts = [self.number(world, *cell, "sensitivity") for world in worlds]
        if max(counts) > plan.pairs:
            raise BadInput(
                f"the row {row_id(*cell, 'sensitivity')} counts more pairs than were run"
            )
        return Sensitivity(plan.pairs, *counts)

    def goals_due(self, plan: Registration, *cell: Any) -> int:
        """How many goals the cell's statistics are over, given the first `plan.goals` fits."""
        found = self.number("found", *cell, "goals")
        first = figures(self.fits(min(found, plan.goals), *cell), plan.decidable_share)
        return min(
            found,
            plan.goals if first.get("decidable", 0) >= plan.min_decidable else plan.more_goals,
        )

    def fits(self, goals: int, *cell: Any) -> list[Fits]:
        return [self._fits(*cell, goal) for goal in range(goals)]

    def _fits(self, *goal: Any) -> Fits:
        a, b, c = (self.number("distance", *goal, arm) for arm in ARMS)
        actions = [str(self.values(*goal, arm).get("actions")) for arm in ARMS]
        reference, pose = (self.number(key, *goal, "a") for key in ("reference", "pose"))
        return Fits(reference, a, b, c, pose, sum(len(set(each)) == 1 for each in actions))


@frozen
class Calibration:
    terms: Terms
    cells: Cells
    stage_1: Decision | None
    stage_3: Decision | None

    @classmethod
    def of(cls, card: Scorecard) -> Self:
        if (card.suite, card.definition.version) != (SUITE, VERSION):
            raise BadInput("this is not a scorecard of `benchgate calibrate`")
        with blamed_on("definition"):
            terms = structure(dict(card.definition.settings), Terms)
        plan, rows = terms.registration, Rows(card.outcomes)
        cells = {cell: rows.sensitivity(plan, *cell).figures for cell in plan.cells}
        stage_1 = _decision.before_fits(plan, cells)
        if stage_1 and not terms.explore:
            return cls(terms, cells, stage_1, None)
        for cell in plan.cells:
            fits = rows.fits(rows.goals_due(plan, *cell), *cell)
            cells[cell] |= figures(fits, plan.decidable_share)
        return cls(terms, cells, stage_1, _decision.after_fits(plan, cells))

    @property
    def decision(self) -> Decision:
        decision = self.stage_1 or self.stage_3
        assert decision is not None
        return decision

    @property
    def history(self) -> tuple[Testability, ...]:
        """The registered verdicts so far. An exploratory run adds none, and erases none."""
        return self.terms.history + (() if self.terms.exploratory else (self.decision.verdict,))

    @property
    def metrics(self) -> dict[str, float]:
        return {
            row_id(*cell, name): float(figure)
            for cell, found in self.cells.items()
            for name, figure in found.items()
        }


def why_no_more_tries(history: tuple[Testability, ...]) -> str | None:
    if Testability.STOP in history:
        return "it follows a STOP, after which there is no second try"
    if history.count(Testability.NOT_TESTABLE) > 1:
        return "it follows a second NOT-TESTABLE, and there is only one more try after the first"
    return None
