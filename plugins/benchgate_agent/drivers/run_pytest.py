"""Run the hidden tests in /tests, heeding no setting or plugin from the workspace."""

import os
import sys

import pytest

from .reporting import Report, lock_out_children

_OPTIONS = "-q --tb=no --assert=plain -c /dev/null --rootdir=/tests --confcutdir=/tests"
_UNUSED = ("cacheprovider", "doctest", "junitxml", "pastebin", "stepwise", "faulthandler")


class Witness:
    def __init__(self) -> None:
        self.fates: dict[str, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        # Once pytest is loaded, and after the standard library: the workspace shadows neither.
        installed = (n for n, path in enumerate(sys.path) if path.endswith("-packages"))
        sys.path.insert(next(installed, len(sys.path)), os.getcwd())  # noqa: PTH109

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.fates[report.nodeid] = "could not be imported"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed or report.when == "call":
            fate = "expected to fail" if hasattr(report, "wasxfail") else report.outcome
            if self.fates.get(report.nodeid, "passed") == "passed":
                self.fates[report.nodeid] = fate


def main() -> None:
    lock_out_children()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    report, witness = Report(), Witness()
    options = [*_OPTIONS.split(), *(f"-pno:{name}" for name in _UNUSED)]
    pytest.main([*options, "/tests"], plugins=[witness])
    report.send(witness.fates)
