"""pytest-benchmark and hyperfine, as rows of the ratchet."""

import math
from typing import Any

from benchgate import BadInput, Scorecard, Source, digest
from benchgate.text import quoted
from benchgate_ratchet.rows import Better, Kind, Row, Side, State, scorecard

from ._foreign import Foreign, document, text


def _row(
    name: str, seconds: list[Any], *definition: object, fault: str = ""
) -> tuple[str, str, Row]:
    if not seconds or not all(math.isfinite(each) for each in seconds):
        seconds, fault = [], "its times are missing, or are not finite"
    ours = Side(State.ERROR if fault else State.MEASURED, tuple(s * 1e3 for s in seconds), fault)
    return (
        text(name),
        digest(*definition),
        Row(Kind.MEASUREMENT, Better.LOWER, "ms", len(seconds), ours),
    )


class PytestBenchmark(Foreign):
    """pytest-benchmark's --benchmark-json, for the ratchet."""

    name = "pytest-benchmark"

    def knows(self, source: Source) -> bool:
        return document(source, "benchmarks", "machine_info") is not None

    def convert(self, source: Source) -> Scorecard:
        report = document(source)
        # The format has no version of its own.
        if str(report["version"]).partition(".")[0] not in ("3", "4", "5"):
            raise BadInput(f"is of version {quoted(report['version'])}, and 3 to 5 are known")
        rows = (
            _row(each["fullname"], each["stats"].get("data"), self.name, each["options"]["timer"])
            for each in report["benchmarks"]
        )
        return scorecard(rows, source.path.name, {})


class Hyperfine(Foreign):
    """hyperfine's --export-json, for the ratchet."""

    name = "hyperfine"

    def knows(self, source: Source) -> bool:
        match document(source, "results"):
            case {"results": [{"command": _, "times": _}, *_]}:
                return True
        return False

    def convert(self, source: Source) -> Scorecard:
        results = document(source)["results"]
        scans = [", ".join(f"{k}={v}" for k, v in r.get("parameters", {}).items()) for r in results]
        # A scan's parameters name its rows, unless they are shared by several commands.
        names = (
            scans
            if all(scans) and len(set(scans)) == len(scans)
            else [r["command"] for r in results]
        )
        rows = []
        for name, result in zip(names, results, strict=True):
            failures = [code for code in result["exit_codes"] if code != 0]
            fault = f"exit code {quoted(failures[0])}" if failures else ""
            rows.append(_row(name, result["times"], self.name, fault=fault))
        return scorecard(rows, source.path.name, {})
