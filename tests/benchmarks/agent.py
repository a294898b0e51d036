"""agent-bench beside its verifiers run bare, with no jail, copy or signed report."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import BIN, report, side_by_side

ROOT = Path(__file__).resolve().parents[2]
HUMANEVAL = ROOT.parent / "shared/data/humanevalpack/humanevalpack.jsonl"
PYTEST = [sys.executable, "-B", "-m", "pytest", "-q", "-c", os.devnull, "-pno:cacheprovider"]


def bare(folder):
    """Each folder within holds a fixed tree, and its tests."""
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for task in Path(folder).iterdir():
        program = [sys.executable, "-ISB", "program.py"]
        command = (
            program if (task / "program.py").exists() else [*PYTEST, "--assert=plain", "tests"]
        )
        subprocess.run(command, cwd=task, env=env, check=True)


def agent(folder):
    sources = {"bundled tasks": ROOT / "suites/agent-bench"}
    for task in sources["bundled tasks"].glob("*/"):
        for part, under in (("environment", ""), ("solution", ""), ("tests", "tests")):
            place = folder / "bundled tasks" / task.name / under
            shutil.copytree(task / part, place, dirs_exist_ok=True)
    if HUMANEVAL.exists():
        sources["HumanEvalPack"] = HUMANEVAL
        for number, row in enumerate(map(json.loads, HUMANEVAL.read_text().splitlines())):
            (place := folder / "HumanEvalPack" / str(number)).mkdir(parents=True)
            program = f"{row['prompt']}{row['canonical_solution']}\n{row['test']}"
            (place / "program.py").write_text(program)
    # An agent that starts a jail of its own, which `reference` does not, costs this much more.
    jail = "from benchgate_agent import Environment as E; e = E(); t = min(e.tasks)\n"
    jail += "with e.reset(t) as x: [x.attempt(['true']) for _ in range({})]"
    idle, busy = side_by_side([[sys.executable, "-c", jail.format(n)] for n in (0, 100)])
    attempt = (busy.cpu - idle.cpu) / 100
    yield report("an agent's jail", f"{attempt * 1000:.0f} ms")
    for name, source in sources.items():
        run = [BIN / "benchgate", "run", "agent-bench", "--subject", "reference", "--cases", source]
        commands = [
            [*run, "--out", folder / "card.json"],
            [sys.executable, __file__, folder / name],
        ]
        tasks = len(list((folder / name).iterdir()))
        ours, theirs = (cost.cpu / tasks for cost in side_by_side(commands))
        figure = f"{ours * 1000:.0f} ms a task against {theirs * 1000:.0f} ms bare"
        yield report(name, figure, ours + attempt - theirs <= 0.1)


BENCHMARKS = [agent]

if __name__ == "__main__":
    bare(sys.argv[1])
