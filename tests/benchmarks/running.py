"""The runner beside pydantic-evals, and beside scripts that do the same work."""

import pickle
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from measure import BIN, once, report, side_by_side
from plain import rows

from core import LARGE, NOOP, SMALL, run_command, write_lines

PLAIN = [sys.executable, Path(__file__).with_name("plain.py")]
BANKING77 = Path(__file__).resolve().parents[3] / "shared/data/banking77"
ROUTER = """
import pathlib, pickle

model = pickle.loads(pathlib.Path(__file__).with_name("model.pickle").read_bytes())

def route(texts):
    chances = model.predict_proba(texts)
    return list(zip(model.classes_[chances.argmax(1)].tolist(), chances.max(1).tolist()))

def route_one(text):
    return route([text])[0]
"""
ASKER = """
import openai

client = openai.AsyncOpenAI(base_url="{url}", api_key="none")

async def answer(text):
    messages = [dict(role="user", content=text)]
    reply = await client.chat.completions.create(model="small", messages=messages)
    return reply.choices[0].message.content
"""


def runner(folder):
    def api(harness, function):
        return lambda cases: [sys.executable, NOOP, harness, function, cases]

    ways = {
        "pydantic-evals": (api("pydantic-evals", "same"), 10_000),
        "pydantic-evals, async": (api("pydantic-evals", "same_async"), 10_000),
        "benchgate.run": (api("benchgate", "same"), SMALL),
        "benchgate.run, async": (api("benchgate", "same_async"), SMALL),
        "benchgate run": (lambda cases: run_command(folder, cases, f"{cases}.json"), SMALL),
    }
    costs = iter(side_by_side([way(n) for way, cases in ways.values() for n in (1, cases)]))
    idle, each = {}, {}
    for name, (_, cases) in ways.items():
        idle[name] = next(costs).cpu
        each[name] = (next(costs).cpu - idle[name]) / cases
    rival = min(each["pydantic-evals"], each["pydantic-evals, async"])
    for name, cost in each.items():
        figure = f"{cost * 1e6:.1f} µs, 1/{rival / cost:.1f} of pydantic-evals' faster way"
        met = cost * 4 <= rival if name.startswith("benchgate") else None
        yield report(f"a no-op case in {name}", figure, met)
    for name in ("benchgate.run", "benchgate run"):
        cost = once(ways[name][0](LARGE))
        growth = (cost.cpu - idle[name]) / LARGE / each[name]
        yield report(f"a case among a million in {name}", f"{growth:.2f} times", growth < 1.5)
        yield report("  their memory", f"{cost.megabytes:.0f} MB", cost.megabytes <= 1000)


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
        share = ideal / once(way).seconds
        yield report(f"{jobs} jobs of 50 ms, in {name}", f"{share:.1%} of ideal", share >= 0.9)


def batch(folder):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    if not BANKING77.is_dir():
        sys.exit("this needs BANKING77 in ../shared/data")
    train, cases = rows(BANKING77 / "train.csv"), BANKING77 / "test.csv"
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    model.fit([row["text"] for row in train], [row["category"] for row in train])
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    (folder / "router.py").write_text(ROUTER)
    run = [BIN / "benchgate", "run", "route-bench", "--cases", cases, "--out", "card.json"]
    batched = [*run, "--subject", "router:route", "--batch", 1024]
    ways = {
        "--batch 1024": batched,
        "--batch 1024, inline": [*batched, "--executor", "inline"],
        "a case at a time": [*run, "--subject", "router:route_one"],
    }
    script, *costs = side_by_side([[*PLAIN, "route", folder, cases], *ways.values()], cwd=folder)
    yield report("a script that routes BANKING77 in one call", f"{script.cpu:.2f} s")
    for name, cost in zip(ways, costs, strict=True):
        times = cost.cpu / script.cpu
        yield report(f"  {name}", f"{cost.cpu:.2f} s, {times:.2f} times")


@contextmanager
def model_server(seconds, most="inf"):
    command = [*PLAIN, "serve", str(seconds), str(most)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.kill()


def questions(folder, cases):
    lines = (f"q{n},Is {n} small?,yes" if n else "id,text,expected" for n in range(cases + 1))
    return write_lines(folder / f"questions-{cases}.csv", lines)


def answer_command(folder, subject, cases, jobs):
    options = ["--cases", questions(folder, cases), "--jobs", jobs, "--out", folder / "card.json"]
    return [BIN / "benchgate", "run", "answer-bench", "--subject", subject, *options]


def one_loop(folder):
    with model_server(0.05) as url:
        (folder / "asker.py").write_text(ASKER.format(url=url))
        command = answer_command(folder, "asker:answer", 640, jobs=32)
        usual, inline = side_by_side([command, [*command, "--executor", "inline"]], cwd=folder)
    for name, cost in {"inline": inline, "by default": usual}.items():
        times = cost.cpu / inline.cpu
        figure = f"{cost.cpu:.2f} s, {times:.2f} times, {cost.megabytes:.0f} MB"
        met = times <= 1.3 if cost is usual else None
        what = f"an async subject at 32 jobs, {name}"
        yield report(what, f"{figure}, processes: {cost.processes}", met)


def openai(folder):
    few, many = 64, 6464
    with model_server(0) as url:
        subject = f"openai:small base_url={url}"
        for jobs in (1, 64):
            ours = [answer_command(folder, subject, cases, jobs) for cases in (few, many)]
            plain = [[*PLAIN, "ask", url, questions(folder, cases), jobs] for cases in (few, many)]
            costs = [cost.cpu / (many - few) for cost in side_by_side([*ours, *plain])]
            each, rival = costs[1] - costs[0], costs[3] - costs[2]
            figure = f"{each * 1e6:.0f} µs, {each / rival:.2f} times aiohttp's {rival * 1e6:.0f} µs"
            yield report(f"a call of openai: with --jobs {jobs}", figure, each <= 2.5 * rival)
    cases, jobs, seconds = 25_600, 64, 0.05
    with model_server(seconds) as url:
        ours = once(answer_command(folder, f"openai:small base_url={url}", cases, jobs))
        plain = once([*PLAIN, "ask", url, questions(folder, cases), jobs])
    share, rival = (cases * seconds / jobs / cost.seconds for cost in (ours, plain))
    figure = f"{share:.1%} of ideal, and aiohttp alone {rival:.1%}"
    yield report(f"{jobs} calls of 50 ms at a time", figure, share >= 0.9)


BENCHMARKS = [runner, concurrency, batch, one_loop, openai]
