"""The pass/fail rules, and the guards that come with them."""

from benchgate import Rule, hookimpl


@hookimpl
def benchgate_rules() -> list[type[Rule]]:
    from ._guards import Cases, Errors, MustPass, Skipped
    from ._rules import Beats, Floor, NoClearDrop, NoRegressions, NoWorse

    return [Beats, NoWorse, NoRegressions, NoClearDrop, Floor, Errors, Skipped, MustPass, Cases]
