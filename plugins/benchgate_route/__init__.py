"""route-bench: does a request router pick the right label, and know when it might not have?"""

from benchgate import Rule, Suite, hookimpl

from ._bundled import requests
from ._keywords import keywords

__all__ = ["keywords", "requests"]


@hookimpl
def benchgate_suites() -> list[type[Suite]]:
    from ._suite import RouteBench

    return [RouteBench]


@hookimpl
def benchgate_rules() -> list[type[Rule]]:
    from ._guards import ConfidentlyWrong, LabelLoss, TrustedRight

    return [ConfidentlyWrong, TrustedRight, LabelLoss]
