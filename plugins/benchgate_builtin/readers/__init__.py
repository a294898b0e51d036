"""Other tools' results, read as scorecards without those tools."""

from benchgate import Reader, hookimpl


@hookimpl
def benchgate_readers() -> list[type[Reader]]:
    from ._harbor import Harbor
    from ._inspect import Inspect
    from ._junit import JUnit
    from ._lm_eval import LmEval
    from ._promptfoo import Promptfoo
    from ._swebench import SweBench

    return [Inspect, Promptfoo, LmEval, Harbor, JUnit, SweBench]
