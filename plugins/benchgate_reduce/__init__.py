"""reduce-bench: is a reducer of tool output cheaper, in money, and does the answer survive?"""

from benchgate import Rule, Suite, hookimpl


@hookimpl
def benchgate_suites() -> list[type[Suite]]:
    from ._suite import ReduceBench

    return [ReduceBench]


@hookimpl
def benchgate_rules() -> list[type[Rule]]:
    from ._rules import Cheaper, CostNoWorse, Regressions

    return [Cheaper, CostNoWorse, Regressions]
