"""The runner beside pydantic-evals, the judge beside statgate, and start-up."""

import json
import random
import sys
from pathlib import Path

from measure import BIN, report, side_by_side

NOOP = Path(__file__).with_name("noop.py")
SIZES = (100_000, 1_000_000)


def write_lines(path, lines):
    # Streamed, since a child's peak memory starts from ours.
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def run_command(folder, cases, out):
    rows = (f"case-{n},text {n},chat" if n else "id,text,label" for n in range(cases + 1))
    path = write_lines(folder / f"cases-{cases}.csv", rows)
    options = ["--subject", f"{NOOP}:route", "--cases", path, "--out", folder / out]
    return [BIN / "benchgate", "run", "route-bench", *options]


def runner(folder):
    def per_case(commands, sizes):
        empty, *costs = side_by_side(commands)
        return [
            (cost.cpu - empty.cpu) / (n - 1) * 1e6 for cost, n in zip(costs, sizes, strict=True)
        ]

    def api(harness, *sizes):
        return per_case([[sys.executable, NOOP, harness, n] for n in (1, *sizes)], sizes)

    [rival] = api("pydantic-evals", 10_000)
    yield report("a no-op case in pydantic-evals", f"{rival:.0f} µs")
    for what, (small, large) in {
        "benchgate.run": api("benchgate", *SIZES),
        "benchgate run, CSV to scorecard": per_case(
            [run_command(folder, n, "card.json") for n in (1, *SIZES)], SIZES
        ),
    }.items():
        yield report(what, f"{small:.1f} µs, 1/{rival / small:.0f} of that", small * 15 <= rival)
        yield report("  a case at a million", f"{large / small:.2f} times", large < 1.5 * small)


def results(folder, cases, side, rate):
    def lines():
        chance, noise = random.Random(0), random.Random(side)
        for n in range(cases):
            passed = chance.random() + noise.gauss(0, 0.1) < rate
            yield json.dumps({"id": f"case-{n}", "case_id": f"case-{n}", "passed": passed})

    return write_lines(folder / f"{side}-{cases}.jsonl", lines())


def judge(folder):
    small, large = (
        [results(folder, n, "new", 0.72), results(folder, n, "base", 0.7)] for n in SIZES
    )
    cards = {n: [folder / f"{side}-{n}.json" for side in ("new", "base")] for n in SIZES}
    side_by_side([run_command(folder, n, card) for n in SIZES for card in cards[n]], rounds=1)
    ours = [BIN / "benchgate", "judge"]
    everyday = ["--rule", "no-worse=2pt", "--set", "trust=0.5"]
    rival, *costs = side_by_side(
        [
            [BIN / "statgate", "compare", *reversed(small)],
            [*ours, *small],
            [*ours, *large],
            *([*ours, *cards[n], *everyday] for n in SIZES),
        ]
    )
    yield report("statgate on 100,000 cases", f"{rival.cpu:.1f} s, {rival.megabytes:.0f} MB")
    for what, (one, ten) in {"the same files": costs[:2], "two scorecards": costs[2:]}.items():
        figure = f"{one.cpu:.2f} s, 1/{rival.cpu / one.cpu:.0f} of that, {one.megabytes:.0f} MB"
        yield report(f"judge, {what}", figure, one.cpu * 10 <= rival.cpu and one.megabytes < 300)
        time, memory = ten.cpu / one.cpu, ten.megabytes / one.megabytes
        figure = f"{time:.1f} times the time, {memory:.1f} times the memory"
        yield report("  a million cases", figure, max(time, memory) < 15)


def start_up(folder):
    commands = [[BIN / "benchgate", "--help"], [BIN / "statgate", "--help"]]
    ours, rival = side_by_side(commands, rounds=15)
    yield report("--help", f"{ours.cpu:.3f} s, against {rival.cpu:.3f} s for statgate")


BENCHMARKS = [runner, judge, start_up]
