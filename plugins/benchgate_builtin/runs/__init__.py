"""The one runner. It scores a subject on a suite's cases, and can resume, cache and limit that."""

from typing import TYPE_CHECKING

import lazy_loader

from benchgate import Lazy, hookimpl

if TYPE_CHECKING:
    from benchgate import Scorecard
    from benchgate._hooks.runner import RunRequest, SuiteCheck

    from .budget import endpoints_of
    from .identity.files import files_in, files_matching
    from .identity.subject import SubjectSources
    from .plan import Plan
    from .run import Run

__all__ = ["Plan", "Run", "SubjectSources", "endpoints_of", "files_in", "files_matching"]
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "budget": ["endpoints_of"],
        "identity.files": ["files_in", "files_matching"],
        "identity.subject": ["SubjectSources"],
        "plan": ["Plan"],
        "run": ["Run"],
    },
)


@hookimpl
def benchgate_run(request: "RunRequest") -> "Scorecard":
    from .request import CommandOptions, fulfil

    return fulfil(request, CommandOptions())


@hookimpl
def benchgate_check_suite(request: "SuiteCheck") -> bool:
    from .conformance import check_suite

    check_suite(request)
    return True


@hookimpl
def benchgate_recorders() -> list[Lazy]:
    return [Lazy("project", ".recorder:Commit")]
