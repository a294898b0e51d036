"""Record reduce-bench: run real tools on the small projects that cases/TOOL.toml describes.

A file names the programs it `needs`, a `version` command, and `files` and a `setup` for all of its
`cases`. A case adds its own, the command to `run`, its `facts`, and `ok` if the command succeeds.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SUITE = HERE.parents[1] / "suites" / "reduce-bench"
COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
ENV = tomllib.loads((HERE / "environment.toml").read_text())
ENV["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
NEUTRAL = {sys.prefix: "/venv", sys.base_prefix: "/python"}


def shell(script: str, folder: Path, *, ok: bool = True) -> str:
    """Return the merged output of a script, with neutral names for this machine's folders."""
    command = ["bash", "-ec", f"exec </dev/null 2>&1\n{script}"]
    env = ENV | {"HOME": str(folder.parent)}
    done = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, timeout=120)
    text = done.stdout.decode()
    if (done.returncode == 0) != ok:
        sys.exit(f"unexpected exit status {done.returncode} from: {script}\n{text}")
    names = NEUTRAL | {str(folder): "/project", str(folder.parent): "/home/dev"}
    for real in sorted(names, key=len, reverse=True):
        text = text.replace(real, names[real])
    return text


def places(fact: str, log: str) -> list[float]:
    """Return where the lines that hold a fact are, from 0 (the start) to 1 (the end)."""
    lines = [" ".join(line.split()) for line in COLOUR.sub("", log).splitlines()]
    return [n / len(lines) for n, line in enumerate(lines) if " ".join(fact.split()) in line]


def record(tool: dict[str, Any], case: dict[str, Any]) -> str:
    """Build a case's project, run its command and check its facts."""
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home).resolve() / "project"
        folder.mkdir()
        for name, text in (tool.get("files", {}) | case.get("files", {})).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        shell(f"{tool.get('setup', '')}\n{case.get('setup', '')}", folder)
        log = shell(case["run"], folder, ok=case.get("ok", False))
    if missing := [fact for fact in case["facts"] if not places(fact, log)]:
        sys.exit(f"{log}\nnot in the output of `{case['run']}`: {missing}")
    return log


def describe(rows: list[dict[str, Any]], versions: dict[str, str]) -> str:
    """Return the suite's README, with counts taken from the recorded files."""
    logs = [((SUITE / row["file"]).read_text(), row["facts"]) for row in rows]
    long = [(log, facts) for log, facts in logs if log.count("\n") >= 200]
    template = (HERE / "README.template").read_text()
    return template.format(
        cases=len(logs),
        facts=sum(len(facts) for _, facts in logs),
        kb=sum((SUITE / row["file"]).stat().st_size for row in rows) / 1000,
        longest=max(log.count("\n") for log, _ in logs),
        coloured=sum(bool(COLOUR.search(log)) for log, _ in logs),
        ok=sum("-ok-" in row["id"] for row in rows),
        long=len(long),
        middle=sum(
            any(all(0.2 < place < 0.8 for place in places(fact, log)) for fact in facts)
            for log, facts in long
        ),
        versions="\n".join(f"- `{name}-*`: {text}" for name, text in sorted(versions.items())),
    )


def main() -> None:
    """Record every tool that is installed; write nothing unless all of their cases hold."""
    if shutil.which("rustc"):
        rust = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
        NEUTRAL[rust] = "/rust"
        ENV["PATH"] = f"{rust}/bin:{ENV['PATH']}"
    index, readme = SUITE / "cases.jsonl", SUITE / "README.md"
    rows = list(map(json.loads, index.read_text().splitlines())) if index.exists() else []
    versions = dict(re.findall(r"- `(\w+)-\*`: (.+)", readme.read_text())) if rows else {}
    logs = {}
    for path in sorted(HERE.glob("cases/*.toml")):
        name, tool = path.stem, tomllib.loads(path.read_text())
        if missing := [p for p in tool["needs"] if not shutil.which(p, path=ENV["PATH"])]:
            print(f"skipped {name}: {', '.join(missing)} not found")
            continue
        versions[name] = record({}, {"run": tool["version"], "ok": True, "facts": []}).strip()
        rows = [row for row in rows if not row["id"].startswith(f"{name}-")]
        for title, case in tool["cases"].items():
            key = f"{name}-ok-{title}" if case.get("ok") else f"{name}-{title}"
            logs[f"logs/{key}.log"] = record(tool, case)
            rows.append({"id": key, "file": f"logs/{key}.log", "facts": case["facts"]})
    rows.sort(key=lambda row: row["id"])
    (SUITE / "logs").mkdir(parents=True, exist_ok=True)
    for stale in set(SUITE.glob("logs/*.log")) - {SUITE / row["file"] for row in rows}:
        stale.unlink()
    for file, log in logs.items():
        (SUITE / file).write_text(log)
    index.write_text("".join(json.dumps(row) + "\n" for row in rows))
    readme.write_text(describe(rows, versions))


if __name__ == "__main__":
    main()
