"""How often the ratchet catches a doubling, and trips on no change, on real timings."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from statistics import median

from measure import BIN, report

import benchgate

TRIALS = 100
STORED_RUNS = 25
# It ends by itself, should this process be killed.
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent != 1: sum(range(10_000))"
ROW = """[metrics.{name}-{trial}]
command = "awk -f {name}.awk"
time = true
"""
# As pytest-benchmark times a test: round after round for a second, in a process of its own.
ROUNDS = """
import json, sys, time
size, rounds, end = int(sys.argv[1]), [], time.perf_counter() + 1
while (start := time.perf_counter()) < end:
    sum(n * n for n in range(size))
    rounds.append(time.perf_counter() - start)
print(json.dumps(rounds))
"""


@contextmanager
def load(processes):
    spinners = [subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(processes)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def in_turns(folder):
    """`measure --against`, on rows of which half do twice main's work."""

    def write(name, steps):
        (folder / f"{name}.awk").write_text(f"BEGIN {{ for (n = 0; n < {steps}; n++) sum += n }}")

    rows = (ROW.format(name=name, trial=n) for n in range(TRIALS) for name in ("same", "twice"))
    (folder / "benchgate.toml").write_text("\n".join(rows))
    write("same", 400_000)
    write("twice", 400_000)
    for words in (["init"], ["add", "."], ["commit", "-m", "Add rows"]):
        git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", folder]
        subprocess.run([*git, *words], check=True, capture_output=True)
    # A little over twice the steps, since starting a process takes no longer.
    write("twice", 880_000)
    command = [BIN / "benchgate", "measure", "--against", "HEAD", "--out", "card.json"]
    subprocess.run(command, cwd=folder, capture_output=True)
    card = benchgate.load(folder / "card.json")
    runs = {
        row.id: (row.values["ours"]["runs"], row.values["main"]["runs"]) for row in card.outcomes
    }
    return benchgate.judge(card), runs


def stored(folder):
    """`judge` on two files of pytest-benchmark's, with each run set against four others."""

    def rounds(size):
        return json.loads(subprocess.check_output([sys.executable, "-Sc", ROUNDS, str(size)]))

    taken = [{"same": rounds(10_000), "twice": rounds(20_000)} for _ in range(STORED_RUNS)]
    runs = {
        f"{name}-{number}-{gap}": (ours, taken[number - gap]["same"])
        for number, run in enumerate(taken)
        for name, ours in run.items()
        for gap in range(1, TRIALS // STORED_RUNS + 1)
    }
    files = [folder / "new.json", folder / "main.json"]
    for side, file in enumerate(files):
        rows = [
            {"fullname": name, "options": {"timer": "perf_counter"}, "stats": {"data": pair[side]}}
            for name, pair in runs.items()
        ]
        file.write_text(json.dumps({"version": "5.1.0", "machine_info": {}, "benchmarks": rows}))
    return benchgate.judge(*map(benchgate.load, files)), runs


def rates(title, verdict, runs):
    stopped = {row[0] for row in verdict.checks[0].sections[0].rows if row[-1] != "holds"}
    for kind, what in (("twice", "twice as slow, caught"), ("same", "unchanged, tripped")):
        ratios = {
            name: median(ours) / median(mains)
            for name, (ours, mains) in runs.items()
            if name.startswith(kind)
        }
        share = len(stopped & ratios.keys()) / len(ratios)
        low, *_, high = ordered = sorted(ratios.values())
        figure = (
            f"{share:.0%}; medians {median(ordered):.2f} times main's ({low:.2f} to {high:.2f})"
        )
        yield report(
            f"{title}: {what}", figure, share >= 0.99 if kind == "twice" else share <= 0.01
        )


def ratchet(folder):
    for method in (in_turns, stored):
        for state, processes in (("quiet", 0), ("busy", os.cpu_count())):
            place = folder / f"{method.__name__}-{state}"
            place.mkdir()
            with load(processes):
                verdict, runs = method(place)
                title = f"{method.__name__}, {state} (load {os.getloadavg()[0]:.1f})"
            yield from rates(title, verdict, runs)


BENCHMARKS = [ratchet]
