"""The wait for 2,000 answers of a model, beside Inspect, each with its default settings."""

import json
import os
from urllib.request import urlopen

from measure import BIN, once, report
from running import model_server, questions

CASES, SECONDS = 2000, 0.5
TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, csv_dataset
from inspect_ai.scorer import exact

@task
def questions():
    return Task(csv_dataset("{cases}", FieldSpec(input="text", target="expected")), scorer=exact())
"""


def timed(command, most, folder):
    """Its seconds by the clock, and how many calls a server of its own refused it."""
    with model_server(SECONDS, most) as url:
        ours = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        env = os.environ | ours | {"LOCAL_BASE_URL": url, "LOCAL_API_KEY": "none"}
        seconds = once(command, cwd=folder, env=env).seconds
        with urlopen(f"{url}/refusals") as refusals:
            return seconds, json.load(refusals)


def limits(folder):
    cases = questions(folder, CASES)
    (folder / "task.py").write_text(TASK.format(cases=cases.name))
    ours = [BIN / "benchgate", "run", "answer-bench", "--subject", "openai:small"]
    ours += ["--cases", cases, "--out", "card.json"]
    inspect = [BIN / "inspect", "eval", "task.py", "--model", "openai-api/local/small"]
    for most in ("inf", 20):
        (seconds, refusals), (rivals, theirs) = (timed(c, most, folder) for c in (ours, inspect))
        outcomes = json.loads((folder / "card.json").read_text())["outcomes"]
        lost = sum(outcome["status"] != "passed" for outcome in outcomes)
        figure = f"{seconds:.1f} s, and Inspect {rivals:.1f} s"
        if most == "inf":
            yield report("no limit", figure, seconds <= min(15, rivals / 2) and not lost)
            continue
        times = seconds / (CASES * SECONDS / most)
        yield report(f"429 above {most} at once", f"{figure}; {times:.2f} of ideal", times <= 1.15)
        figure = f"{refusals}, and Inspect {theirs}; {lost} cases lost"
        yield report("  refusals", figure, refusals <= theirs and not lost)


BENCHMARKS = [limits]
