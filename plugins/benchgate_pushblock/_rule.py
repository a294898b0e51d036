"""The rule that gives a calibration's verdict, from its scorecard alone."""

from benchgate import Answer, BadInput, Check, Refused, RowRule, Table, Trial

from . import _decision
from ._decision import Bar, Testability
from ._record import Calibration, why_no_more_tries
from ._statistics import Figures

EXPLORE_INSTEAD = "Use --explore to look without a verdict."
_ANSWERS = {
    Testability.GO: (Answer.PASS, ""),
    Testability.STOP: (Answer.FAIL, "Compare no methods on this family; there is no second try."),
    Testability.NOT_TESTABLE: (
        Answer.REFUSED,
        "Change the family, in one new registration that `follows` this scorecard.",
    ),
    Testability.PARTIAL: (Answer.INCONCLUSIVE, "Compare methods on no other."),
}
_SENSITIVITY = ["sens_push", "sens_se", "sens_blocks_only", "sens_base", "sens_gain"]
_GOALS = ["goals", "goals_at_reference", "prog", "pose_share", "one_action"]
_NOISE = ["nf", "nf_rel", "tie_frac", "mde", "mde_rel"]
_SEPARATION = ["sep_2x", "sep_null", "sep_gain", "sign_2x"]


class CalibrationRule(RowRule):
    """For `calibrate`: can this family of tasks tell two fitters apart?"""

    name = "calibration"

    def check(self, trial: Trial) -> Check:
        if trial.base is not None:
            raise BadInput("a calibration is judged alone; give just its scorecard")
        try:
            found = Calibration.of(trial.card)
        except Refused as refusal:
            return self.refuses(refusal.finding, advice=refusal.advice)
        terms, decision = found.terms, found.decision
        if not terms.exploratory and (closed := why_no_more_tries(terms.history)):
            return self.refuses(f"{closed}.", advice=EXPLORE_INSTEAD)
        answer, advice = _ANSWERS[decision.verdict]
        label, finding = decision.verdict.value, decision.reason
        if decision.verdict is Testability.NOT_TESTABLE and why_no_more_tries(found.history):
            advice = "That was the last try: choose another family."
        if terms.exploratory:
            label = f"{label}, exploratory"
            if found.stage_1 and found.stage_3:
                finding += f". Past stage 1, {found.stage_3.reason}"
            if answer is Answer.PASS:
                answer, label = Answer.INCONCLUSIVE, "exploratory"
            finding += (
                f". This run is exploratory ({terms.exploratory}), so it licenses nothing and uses "
                "no try"
            )
            advice = "For a verdict, commit a registration and run it as it is."
        if advice:
            finding += "."
        return Check.of(self.spec, answer, finding, advice, label=label, sections=_tables(found))


def _tables(found: Calibration) -> tuple[Table, ...]:
    plan = found.terms.registration
    stages = [("Stage 1: sensitivity", _SENSITIVITY, _decision.sensitivity_bars(plan))]
    if found.stage_3:
        go = _decision.go_bars(plan)
        stages += [
            ("Stages 2 and 3: goals and progress", _GOALS, _decision.testable_bars(plan)),
            ("Stage 3: noise", _NOISE, [bar for bar in go if bar.figure in _NOISE]),
            ("Stage 3: separation", _SEPARATION, [bar for bar in go if bar.figure in _SEPARATION]),
        ]
    return tuple(_table(found, *stage) for stage in stages)


def _table(found: Calibration, title: str, names: list[str], bars: list[Bar]) -> Table:
    plan = found.terms.registration

    def shown(name: str, figures: Figures) -> str:
        if name not in figures:
            return "-"
        if name in ("sens_push", "sens_blocks_only", "sens_base"):
            return f"{figures[name] * plan.pairs}/{plan.pairs}"
        digits = 0 if name.startswith("goals") else 5 if name in ("nf", "mde") else 3
        return f"{float(figures[name]):.{digits}f}"

    def misses(layout: str, figures: Figures) -> str:
        if layout not in plan.gating:
            return "(not gating)"
        return ", ".join(map(str, _decision.missed(bars, figures)))

    rows = [
        (f"{layout}/{seed}", *(shown(name, figures) for name in names), misses(layout, figures))
        for (layout, seed), figures in found.cells.items()
        if not figures.keys().isdisjoint(names)
    ]
    suffix = " (exploratory)" if found.terms.exploratory else ""
    return Table(title + suffix, ["cell", *names, "bars missed"], rows)
