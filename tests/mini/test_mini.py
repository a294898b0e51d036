"""Unmodified mini-swe-agent, by the manual's recipe. MINI_ENVIRONMENT is where it is installed."""

import json
import os
import shlex
from pathlib import Path

import benchgate
from helpers import ROOT, write
from manual import blocks
from model_server import RECEIVED, SENT, serving

TASKS = [ROOT / "suites/agent-bench" / name for name in ("invoice-totals", "timer-wheel")]


def next_step(request):
    """Look around, write the reference's files, and submit."""
    asked = request["messages"][1]["content"]
    [task] = [t for t in TASKS if (t / "instruction.md").read_text().strip() in asked]
    files = sorted((task / "solution").iterdir())
    steps = ["ls", *(f"printf %s {shlex.quote(file.read_text())} > {file.name}" for file in files)]
    steps.append("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    done = sum(message["role"] == "assistant" for message in request["messages"])
    function = {"name": "bash", "arguments": json.dumps({"command": steps[done]})}
    return {"content": "", "tool_calls": [{"id": "c", "type": "function", "function": function}]}


def test_it_fixes_bundled_tasks_and_its_tokens_are_the_servers(cli, monkeypatch):
    Path(".mini").symlink_to(os.environ["MINI_ENVIRONMENT"])
    Path("tasks").mkdir()
    for task in TASKS:
        Path("tasks", task.name).symlink_to(task)
    [script] = [
        b for b in blocks("docs/reference/suites/agent-bench.md", "python") if "minisweagent" in b
    ]
    [command] = [
        b for b in blocks("docs/reference/suites/agent-bench.md", "sh") if "run_mini.py" in b
    ]
    write("run_mini.py", script)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving() as server:
        server.answer = next_step
        ran = cli(*shlex.split(command.replace("$SERVER", server.url))[1:], "--cases", "tasks")
    card = benchgate.load("mini.json")
    assert [outcome.status for outcome in card.outcomes] == ["passed"] * 2, ran.said
    spent = benchgate.Usage.total(outcome.usage for outcome in card.outcomes)
    assert server.served == 8
    assert (spent.input_tokens, spent.output_tokens) == (8 * SENT, 8 * RECEIVED)
    assert "COMPLETE_TASK" in card.answers["timer-wheel", 0].more["transcript"]
