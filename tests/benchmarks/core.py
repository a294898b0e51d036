"""The runner beside pydantic-evals, the judge beside statgate, and start-up."""

import json
import random
import sys
import time
from pathlib import Path

from measure import BIN, once, report, side_by_side

NOOP = Path(__file__).with_name("noop.py")
SMALL, LARGE = 100_000, 1_000_000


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
    def api(harness, function):
        return lambda cases: [sys.executable, NOOP, harness, function, cases]

    ways = {
        "pydantic-evals": (api("pydantic-evals", "same"), 10_000),
        "pydantic-evals, async": (api("pydantic-evals", "same_async"), 10_000),
        "benchgate.run": (api("benchgate", "same"), SMALL),
        "benchgate.run, async": (api("benchgate", "same_async"), SMALL),
        "benchgate run": (lambda cases: run_command(folder, cases, "card.json"), SMALL),
    }
    costs = iter(side_by_side([way(n) for way, cases in ways.values() for n in (1, cases)]))
    idle, each = {}, {}
    for name, (_, cases) in ways.items():
        idle[name] = next(costs).cpu
        each[name] = (next(costs).cpu - idle[name]) / cases
        rival = each["pydantic-evals, async" if "async" in name else "pydantic-evals"]
        figure = f"{each[name] * 1e6:.1f} µs, 1/{rival / each[name]:.1f} of pydantic-evals"
        met = each[name] * 15 <= rival if name == "benchgate.run" else None
        yield report(f"a no-op case in {name}", figure, met)
    for name in ("benchgate.run", "benchgate run"):
        growth = (once(ways[name][0](LARGE)).cpu - idle[name]) / LARGE / each[name]
        yield report(f"a case among a million in {name}", f"{growth:.2f} times", growth < 1.5)


def results(folder, cases, side, rate):
    def lines():
        chance, noise = random.Random(0), random.Random(side)
        for n in range(cases):
            passed = chance.random() + noise.gauss(0, 0.1) < rate
            yield json.dumps({"id": f"case-{n}", "case_id": f"case-{n}", "passed": passed})

    return write_lines(folder / f"{side}-{cases}.jsonl", lines())


def judge(folder):
    def tables(cases):
        return [results(folder, cases, "new", 0.72), results(folder, cases, "base", 0.7)]

    def cards(cases):
        new, base = folder / f"new-{cases}.json", folder / f"base-{cases}.json"
        once(run_command(folder, cases, new))
        once(run_command(folder, cases, base))
        return [new, base, "--rule", "no-worse=2pt", "--set", "trust=0.5"]

    ours = [BIN / "benchgate", "judge"]
    theirs = [BIN / "statgate", "compare", *reversed(tables(SMALL))]
    rival, *costs = side_by_side([theirs, ours + tables(SMALL), ours + cards(SMALL)])
    yield report("statgate on 100,000 cases", f"{rival.cpu:.1f} s, {rival.megabytes:.0f} MB")
    for files, one in zip((tables, cards), costs, strict=True):
        figure = f"{one.cpu:.2f} s, 1/{rival.cpu / one.cpu:.1f} of that, {one.megabytes:.0f} MB"
        met = one.cpu * 10 <= rival.cpu and one.megabytes < 300
        yield report(f"judge, two {files.__name__}", figure, met)
        ten = once(ours + files(LARGE))
        longer, memory = ten.cpu / one.cpu, ten.megabytes / one.megabytes
        figure = f"{longer:.1f} times the time, {memory:.1f} times the memory"
        yield report("  a million cases", figure, max(longer, memory) < 15)


def start_up(folder):
    commands = [[BIN / "benchgate", "--help"], [BIN / "statgate", "--help"]]
    ours, rival = side_by_side(commands, rounds=15)
    yield report("--help", f"{ours.cpu:.3f} s, against {rival.cpu:.3f} s for statgate")


def concurrency(folder):
    """By the clock, start-up included."""
    cases, jobs = 25_600, 64
    ideal = cases * 0.05 / jobs
    command = run_command(folder, cases, "card.json")
    command[command.index(f"{NOOP}:route")] = f"{NOOP}:slow_route"
    ways = {
        "processes, from the command line": [*command, "--jobs", jobs],
        "threads": [sys.executable, NOOP, "concurrently", "slow", cases],
        "asyncio": [sys.executable, NOOP, "concurrently", "slow_async", cases],
    }
    for name, way in ways.items():
        started = time.perf_counter()
        once(way)
        share = ideal / (time.perf_counter() - started)
        yield report(f"{jobs} jobs of 50 ms, in {name}", f"{share:.1%} of ideal", share >= 0.9)


BENCHMARKS = [runner, concurrency, judge, start_up]
