"""pytest-benchmark and hyperfine, as rows of the ratchet."""

import math
from typing import Any

from benchgate import BadInput, Scorecard, Source, digest
from benchgate.text import quoted
from benchgate_builtin.readers.foreign import Foreign, document, recorded, text, zoned

from .rows import Better, Kind, MetricRow, Side, State, scorecard


def _row(
    name: str, seconds: list[Any], *definition: object, fault: str = ""
) -> tuple[str, str, MetricRow]:
    if not seconds or not all(math.isfinite(each) for each in seconds):
        seconds, fault = [], "its times are missing, or are not finite"
    ours = Side(State.ERROR if fault else State.MEASURED, tuple(s * 1e3 for s in seconds), fault)
    return (
        text(name),
        digest(*definition),
        MetricRow(Kind.MEASUREMENT, Better.LOWER, "ms", len(seconds), ours),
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
        rows = [self._benchmark(each) for each in report["benchmarks"]]
        origin = {"time": zoned(report.get("datetime"))}
        # Outside a repository the id is a word, and there is no time.
        if (commit := report.get("commit_info") or {}).get("time"):
            origin |= {"commit": commit["id"], "dirty": commit.get("dirty")}
        return recorded(scorecard(rows, source.path.name, {}), origin)

    def _benchmark(self, entry: dict[str, Any]) -> tuple[str, str, MetricRow]:
        name, stats = entry["fullname"], entry["stats"]
        if (seconds := stats.get("data")) is None:
            raise BadInput(
                f"{quoted(name)} has no raw rounds; add --benchmark-save-data to pytest's "
                "options, or write the file with --benchmark-json"
            )
        rounds = stats.get("rounds", len(seconds))
        fault = (
            "" if rounds == len(seconds) else f"{len(seconds)} times for {quoted(rounds)} rounds"
        )
        return _row(name, seconds, self.name, entry["options"]["timer"], fault=fault)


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
        rows = [
            _row(name, result["times"], self.name, fault=_fault(result))
            for name, result in zip(names, results, strict=True)
        ]
        return scorecard(rows, source.path.name, {})


def _fault(result: dict[str, Any]) -> str:
    codes, times = result["exit_codes"], result["times"]
    if failures := [code for code in codes if code != 0]:
        return f"exit code {quoted(failures[0])}"
    if len(codes) != len(times):
        return f"{len(codes)} exit codes for {len(times)} times"
    return ""
