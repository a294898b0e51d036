"""JUnit XML, as pytest and most other test runners write it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from benchgate import BadInput, Outcome, Scorecard, Source, Status
from benchgate.text import one_line

from ._foreign import Foreign, choose, unfinished

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# A test with several results, as when its teardown fails too, has the first of these.
_WORST_FIRST = [Status.PENDING, Status.ERROR, Status.FAILED, Status.SKIPPED, Status.PASSED]
_TAGS = {"error": Status.ERROR, "failure": Status.FAILED, "skipped": Status.SKIPPED}
_NOT_TESTS = ("collection failure", "internal error")
_ROOT = re.compile(r"\s*(<[?!].*)?<testsuites?[\s>/]", re.DOTALL)


class JUnit(Foreign):
    """JUnit XML. A skip or an xfail is no pass."""

    name = "junit"
    choices = ("provider",)

    def knows(self, source: Source) -> bool:
        start = b"" if source.path.is_dir() else source.data[: 2**16].replace(b"\0", b"")
        return bool(_ROOT.match(start.decode("ascii", "ignore")))

    def convert(self, source: Source) -> Scorecard:
        root = _parsed(source.data)
        suites = list(root.iter("testsuite"))
        # promptfoo has a suite for each provider, and numbers its tests by position.
        if is_promptfoo := root.get("name") == "promptfoo":
            provider = choose(source, "provider", (suite.get("name", "") for suite in suites))
            suites = [suite for suite in suites if suite.get("name") == provider]
        cases = [
            (suite.get("name", ""), _name(case, is_promptfoo), case)
            for suite in suites or [root]
            for case in suite.findall("testcase")
        ]
        suites_of = Counter(name for _, name in {(suite, name) for suite, name, _ in cases})
        found: dict[str, Outcome] = {}
        for suite, name, case in cases:
            outcome = _outcome(f"{suite}::{name}" if suites_of[name] > 1 else name, case)
            found[outcome.id] = min(found.get(outcome.id, outcome), outcome, key=_badness)
        return self.card(source.path.name, [*found.values(), *_never_ran(suites)])


def _never_ran(suites: list["Element"]) -> Iterator[Outcome]:
    flat = (suite for suite in suites if suite.find("testsuite") is None)
    is_short = any(int(suite.get("tests", 0)) > len(suite.findall("testcase")) for suite in flat)
    # pytest counts subtests that it does not list.
    if is_short and not any(suite.get("name") == "pytest" for suite in suites):
        yield unfinished("tests are counted, and not listed")
    if any(suite.find("error") is not None for suite in suites):
        yield unfinished("a suite could not be run")


def _parsed(data: bytes) -> "Element":
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(data)
    except DefusedXmlException:
        raise BadInput("declares XML entities, which no test report needs") from None
    except ElementTree.ParseError as error:
        raise BadInput(f"is not valid XML: {error}") from None
    return root


def _name(case: "Element", is_promptfoo: bool) -> str:
    if is_promptfoo:
        return re.sub(r"^test \d+: ", "", case.get("name", ""))
    return "::".join(filter(None, (case.get("classname"), case.get("name"))))


def _badness(outcome: Outcome) -> int:
    return _WORST_FIRST.index(outcome.status)


def _outcome(name: str, case: "Element") -> Outcome:
    # pytest leaves a test that it was interrupted in without a name.
    if not name:
        return unfinished("the run was interrupted")
    status = Status.SKIPPED if case.get("status") in ("notrun", "disabled") else Status.PASSED
    found = [Outcome(name, status)]
    for child in (child for child in case if child.tag in _TAGS):
        message = one_line(child.get("message", ""))
        found.append(
            Outcome(
                name, Status.PENDING if message in _NOT_TESTS else _TAGS[child.tag], detail=message
            )
        )
    return min(found, key=_badness)
