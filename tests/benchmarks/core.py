"""The judge beside evalsig, start-up beside statgate, and the reports."""

import json
import random
from array import array
from pathlib import Path

from measure import BIN, once, report, side_by_side

NOOP = Path(__file__).with_name("noop.py")
SMALL, LARGE = 100_000, 1_000_000
JUDGE, LENIENT = [BIN / "benchgate", "judge"], ["--rule", "no-worse=5pt"]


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


def sides(folder, cases, column):
    """Two runs' results as our tables, and the same in evalsig's own format."""
    tables, frames = [], []
    for side, rate in (("new", 0.72), ("base", 0.7)):
        chance, noise = random.Random(0), random.Random(side)
        hardness = (chance.random() + noise.gauss(0, 0.1) for _ in range(cases))
        if column == "passed":
            results = array("d", (each < rate for each in hardness))
        else:
            results = array("d", (round(min(max(1.2 * rate - 0.7 * x, 0), 1), 4) for x in hardness))
        kind = bool if column == "passed" else float
        # statgate calls the id `case_id`, which we take too.
        rows = ({"case_id": f"case-{n}", column: kind(x)} for n, x in enumerate(results))
        tables.append(write_lines(folder / f"{side}-{column}-{cases}.jsonl", map(json.dumps, rows)))
        if cases == SMALL:
            frames.append(write_lines(folder / f"{side}-{column}.json", frame(side, results)))
    return tables, frames


def frame(side, results):
    head = {"run_id": side, "model_id": side, "task_id": "t", "metric_name": "m"}
    yield json.dumps(head).removesuffix("}") + ', "items":'
    for n, score in enumerate(results):
        yield ("," if n else "[") + json.dumps({"item_id": f"case-{n}", "score": score})
    yield "]}"


def judge(folder):
    """evalsig gets its quickest method for each."""
    for column, method in (("passed", "mcnemar"), ("score", "paired_t")):
        tables, (new, base) = sides(folder, SMALL, column)
        theirs = [BIN / "evalsig", "compare", "--baseline", base, "--candidate", new]
        rival, ours = side_by_side([[*theirs, "--method", method], [*JUDGE, *tables]], rounds=5)
        figure = (
            f"{ours.cpu:.2f} s and {ours.megabytes:.0f} MB, 1/{rival.cpu / ours.cpu:.1f} and "
            f"1/{rival.megabytes / ours.megabytes:.1f} of evalsig's"
        )
        met = 2 * ours.cpu <= rival.cpu and 2 * ours.megabytes <= rival.megabytes
        yield report(f"judge 100,000 rows of `{column}`", figure, met)
        yield million(f"rows of `{column}`", sides(folder, LARGE, column)[0])
    yield million("outcomes of route-bench", [*cards(folder, LARGE), "--rule", "no-worse=2pt"])


def million(what, arguments):
    cost = once([*JUDGE, *arguments])
    figure = f"{cost.cpu:.1f} s and {cost.megabytes:.0f} MB"
    return report(f"judge a million {what}", figure, cost.megabytes <= 500)


def cards(folder, cases):
    for name in ("new.json", "base.json"):
        once(run_command(folder, cases, name))
        yield folder / name


def start_up(folder):
    new, base = sides(folder, 500, "passed")[0]
    works = {
        "--help": ([BIN / "benchgate", "--help"], [BIN / "statgate", "--help"]),
        "judge 500 cases": (
            [*JUDGE, new, base, *LENIENT],
            [BIN / "statgate", "compare", base, new],
        ),
    }
    for name, commands in works.items():
        ours, rival = side_by_side(commands, rounds=15)
        figure = f"{ours.cpu:.3f} s, 1/{rival.cpu / ours.cpu:.1f} of statgate's"
        yield report(name, figure)


def reports(folder):
    command = run_command(folder, 50_000, "labels.json")
    rows = (f"case-{n},text {n},label-{n}" for n in range(50_000))
    write_lines(folder / "cases-50000.csv", ["id,text,label", *rows])
    once(command)
    shown = once([BIN / "benchgate", "show", folder / "labels.json"])
    yield report("show 50,000 labels", f"{shown.cpu:.2f} s", shown.cpu < 1.5)
    tables, page = sides(folder, SMALL, "passed")[0], folder / "verdict.html"
    text, html = side_by_side([[*JUDGE, *tables], [*JUDGE, *tables, "--out", page]])
    figure = f"{html.cpu / text.cpu:.1f} times the text, for {page.stat().st_size / 1e6:.1f} MB"
    yield report("the page of 100,000 cases", figure)


def stop_early(folder):
    """A gate that does not stop."""
    cases = run_command(folder, 10_000, "unused")[-3]
    gate = f"suite = 'route-bench'\ncases = '{cases}'\nrules = ['no-worse=2pt']"
    subjects = f"challenger = '{NOOP}:route'\nbaseline = '{NOOP}:same_route'"
    config = write_lines(folder / "benchgate.toml", ["[gates.g]", gate, subjects])
    command = [BIN / "benchgate", "gate", "--config", config]
    plain, early = side_by_side([command, [*command, "--stop-early"]])
    figure = f"{early.cpu / plain.cpu:.2f} times the plain gate's {plain.cpu:.2f} s"
    yield report("--stop-early on 10,000 cases", figure, early.cpu <= 1.5 * plain.cpu)


BENCHMARKS = [judge, start_up, reports, stop_early]
