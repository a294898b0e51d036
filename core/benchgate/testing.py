"""A conformance kit for suites."""

from collections.abc import Callable, Mapping
from typing import Any

from ._files import StrPath
from ._hooks.registry import plugins
from ._hooks.runner import SuiteCheck
from ._hooks.suite import Suite

__all__ = ["check_suite"]


def check_suite(
    suite: str | type[Suite],
    subject: str | Callable[..., Any] | None = None,
    cases: StrPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    judge_settings: Mapping[str, Any] | None = None,
    changed_cases: StrPath | None = None,
    sample: int = 10,
) -> None:
    """Raise `AssertionError`, saying what to mend, unless the suite behaves as the judge assumes.

    `subject` should work, and defaults to the first built-in; it runs on `sample` cases.
    `changed_cases` has the same ids as `cases` and other content in each, for a suite that gives
    its own digests to content which is loaded late.
    """
    request = SuiteCheck(suite, subject, cases, settings, judge_settings, changed_cases, sample)
    plugins().ask_the_runner("benchgate_check_suite", request)
