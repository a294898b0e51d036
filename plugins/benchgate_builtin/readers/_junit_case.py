"""What one <testcase> says of its test."""

import re
from xml.etree.ElementTree import Element

from attrs import frozen

from benchgate import BadInput, Status
from benchgate.text import one_line, quoted

RED = frozenset({Status.PENDING, Status.ERROR, Status.FAILED})
# Surefire's marks for the other tries of a test, which Gradle and others write too.
FLAKY_TAGS = frozenset({"flakyfailure", "flakyerror"})
RETRY_TAGS = FLAKY_TAGS | {"rerunfailure", "rerunerror"}

_WORST_FIRST = [Status.PENDING, Status.ERROR, Status.FAILED, Status.SKIPPED, Status.PASSED]
_TAGS = {
    "error": Status.ERROR,
    "rerunerror": Status.FAILED,
    "failure": Status.FAILED,
    "rerunfailure": Status.FAILED,
    "skipped": Status.SKIPPED,
}
_WORDS = {
    **dict.fromkeys(("pass", "passed", "ok", "success", "successful", "succeeded"), Status.PASSED),
    **dict.fromkeys(("run", "completed", "flaky"), Status.PASSED),
    **dict.fromkeys(("fail", "failed", "failure"), Status.FAILED),
    **dict.fromkeys(("error", "errored", "broken", "crashed", "timeout", "timedout"), Status.ERROR),
    **dict.fromkeys(("aborted", "cancelled", "canceled", "interrupted"), Status.ERROR),
    **dict.fromkeys(("skip", "skipped", "ignored", "disabled", "suppressed"), Status.SKIPPED),
    **dict.fromkeys(("notrun", "untested", "pending", "todo"), Status.SKIPPED),
}
# What pytest and go-junit-report say, and what JUnit, Gradle and Go call the record, of a suite
# whose tests could not run.
_SUITE_MESSAGES = {"collection failure", "internal error", "Build error", "Runtime error"}
_SUITE_NAMES = {"initializationError", "classMethod", "TestMain", "[build failed]"}


@frozen
class Result:
    status: Status
    detail: str = ""


def worst(*results: Result) -> Result:
    return min(results, key=lambda result: _WORST_FIRST.index(result.status))


def result_of(case: Element, suite: str) -> Result:
    """The worst of its marks, as when a test passes and its teardown fails."""
    marks = [child for child in case if child.tag in _TAGS]
    # A todo of Node's may fail, like an xfail.
    if any(mark.tag == "skipped" and mark.get("type") == "todo" for mark in marks):
        return Result(Status.SKIPPED, "todo")
    result = worst(*(_marked(case, mark) for mark in marks), Result(Status.PASSED))
    if result.status not in RED:
        result = worst(result, *_stated(case))
    if result.status in RED and _stands_for_suite(case, suite, result):
        return Result(Status.PENDING, result.detail)
    return result


def _marked(case: Element, mark: Element) -> Result:
    message = one_line(mark.get("message", ""))
    if mark.tag == "skipped" and _ctest_could_not_run(case, message):
        return Result(Status.ERROR, message)
    return Result(_TAGS[mark.tag], message)


def _ctest_could_not_run(case: Element, message: str) -> bool:
    """ctest fails a test that it could not start, and yet writes it down as skipped."""
    is_ctests = case.get("status") == "notrun" and "result" not in case.attrib
    return is_ctests and message not in ("", "Disabled") and not message.startswith("SKIP_")


def _stated(case: Element) -> list[Result]:
    """The results that it gives as attributes."""
    results = []
    for key in ("status", "result"):
        if stated := case.get(key, "").strip():
            word = re.sub(r"[\s_-]", "", stated.lower())
            if word not in _WORDS:
                raise BadInput(
                    f"the test {quoted(case.get('name'))} has the {key} {quoted(stated)}, "
                    "which is none of passed, failed, error and skipped"
                )
            results.append(Result(_WORDS[word]))
    if message := case.get("failure"):
        results.append(Result(Status.FAILED, one_line(message)))
    return results


def _stands_for_suite(case: Element, suite: str, result: Result) -> bool:
    """Whether this failure is a whole file's, class's or package's, with its tests unknown."""
    classname, name = case.get("classname"), case.get("name", "")
    if result.detail in _SUITE_MESSAGES or name in _SUITE_NAMES:
        return True
    is_jests = classname == "Test suite failed to run"
    is_script = bool(re.search(r"\.[cm]?[jt]sx?$", name))
    is_nodes = is_script and result.detail == "test failed"
    is_vitests = is_script and name == suite
    is_surefires = result.status is Status.ERROR and classname == suite and name in (suite, "")
    return is_jests or is_nodes or is_vitests or is_surefires
