"""From each cell's figures to GO, STOP, NOT-TESTABLE or PARTIAL. Pure."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from fractions import Fraction
from operator import ge, gt, le

from attrs import frozen

from benchgate.units import exact

from ._registration import Registration
from ._statistics import Figures

Cells = Mapping[tuple[str, int], Figures]
_RELATIONS = {"≥": ge, "≤": le, ">": gt}


class Testability(StrEnum):
    GO = "GO"
    STOP = "STOP"
    NOT_TESTABLE = "NOT-TESTABLE"
    PARTIAL = "PARTIAL"


@frozen
class Bar:
    figure: str
    relation: str
    level: float

    def met(self, figures: Figures) -> bool:
        """An absent figure meets no bar."""
        found: Fraction | None = figures.get(self.figure)
        return found is not None and _RELATIONS[self.relation](found, exact(self.level))

    def __str__(self) -> str:
        return f"{self.figure} {self.relation} {self.level:g}"


@frozen
class Decision:
    verdict: Testability
    reason: str


def sensitivity_bars(plan: Registration) -> list[Bar]:
    return [
        Bar("sens_push", "≥", plan.min_sensitivity),
        Bar("sens_gain", "≥", plan.min_sensitivity_gain),
    ]


def testable_bars(plan: Registration) -> list[Bar]:
    return [
        Bar("goals", "≥", plan.min_goals),
        Bar("prog", "≥", plan.min_progress),
        Bar("prog", "≤", plan.max_progress),
    ]


def go_bars(plan: Registration) -> list[Bar]:
    return [
        Bar("nf", ">", 0),
        Bar("tie_frac", "≤", plan.max_ties),
        Bar("nf_rel", "≥", plan.min_noise),
        Bar("sep_gain", "≥", plan.min_separation),
        Bar("sign_2x", "≥", plan.go_sign),
    ]


def missed(bars: list[Bar], figures: Figures) -> list[Bar]:
    return [bar for bar in bars if not bar.met(figures)]


def before_fits(plan: Registration, cells: Cells) -> Decision | None:
    return _not_testable(plan, cells, sensitivity_bars(plan), "stage 1")


def after_fits(plan: Registration, cells: Cells) -> Decision:
    if untestable := _not_testable(plan, cells, testable_bars(plan), "the goals or the fits"):
        return untestable
    licensed = [
        layout
        for layout in plan.gating
        if not any(missed(go_bars(plan), cells[layout, seed]) for seed in plan.seeds)
    ]
    if len(licensed) == len(plan.gating):
        return Decision(Testability.GO, "every gating cell tells a doubled budget from noise")
    for layout in plan.gating:
        signs = [sign for seed in plan.seeds for sign in _stop_signs(plan, cells[layout, seed])]
        for sign in signs:
            if (seeds := signs.count(sign)) >= plan.stop_seeds:
                return Decision(Testability.STOP, f"{sign} at {seeds} seeds of {layout}")
    return Decision(Testability.PARTIAL, f"it licenses {', '.join(licensed) or 'no layout'}")


def _not_testable(plan: Registration, cells: Cells, bars: list[Bar], what: str) -> Decision | None:
    gating = [cells[layout, seed] for layout in plan.gating for seed in plan.seeds]
    if short := sum(bool(missed(bars, figures)) for figures in gating):
        return Decision(
            Testability.NOT_TESTABLE,
            f"{what} missed a bar in {short} of {len(gating)} gating cells",
        )
    return None


def _stop_signs(plan: Registration, figures: Figures) -> Iterator[str]:
    if figures["tie_frac"] > exact(plan.max_ties) and not figures["nf"]:
        yield "equal fits tie"
    if figures["sep_gain"] < exact(plan.min_separation):
        yield "a doubled budget differs no more often than noise does"
    if "sign_2x" in figures and figures["sign_2x"] < exact(plan.stop_sign):
        yield "a doubled budget is not reliably the better one"
