"""`baseline = "git:REF"`: the challenger as it was, on the cases of both commits."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from attrs import evolve

from benchgate import BadInput, Job, Plan, Spec, cli
from benchgate_git import Checkout

_INTERPRETERS = {
    *("sh", "bash", "zsh", "node", "npx", "tsx", "deno", "bun", "ruby", "perl", "php", "lua"),
    *("java", "go", "cargo", "uv", "poetry", "Rscript", "julia", "awk", "jq"),
}
_WHERE = """
import importlib.util, sys
found = importlib.util.find_spec(sys.argv[1])
print(next(iter(found.submodule_search_locations or ()), found.origin))
"""


def as_it_was(job: Job, past: Checkout) -> Job:
    """Raises `BadInput` unless the job would really run that commit's code."""
    if not isinstance(now := job.subject, Spec):
        raise BadInput(f"{job.name} is built in, so it is the same at every commit")
    env = past.environment(now.root)
    if job.is_imported:
        where, _, name = now.target.rpartition(":")
        file = past.there(now.root / where) if where.endswith(".py") else _imported(where, env)
        target, is_theirs = (
            f"{file}:{name}" if where.endswith(".py") else now.target,
            _has(past, file),
        )
    elif job.name.startswith("file:"):
        target = str(past.there(now.root / now.target))
        is_theirs = _has(past, Path(target))
    else:
        target = past.command(now.target, now.root)
        is_theirs = _runs_from(past, shlex.split(target), past.there(now.root), env["PATH"])
    if not is_theirs:
        raise BadInput(
            f"commit {past.commit[:10]} does not hold the code of {job.name}, so it cannot be the "
            "baseline. Name a committed script that builds and runs it, or a scorecard."
        )
    kind = job.name.removesuffix(now.target)
    return evolve(
        job,
        name=kind + target,
        subject=evolve(now, target=target, root=past.there(now.root), env=env),
    )


def _has(past: Checkout, path: Path) -> bool:
    return path.is_relative_to(past.copy) and os.path.exists(path)  # noqa: PTH110


def _imported(module: str, env: dict[str, str]) -> Path:
    command = [sys.executable, "-P", "-c", _WHERE, module.partition(".")[0]]
    found = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    return Path(found.stdout.strip())


def _runs_from(past: Checkout, words: list[str], root: Path, path: str) -> bool:
    """Any other program may have been built from the change, whatever files it is given."""
    if not (found := shutil.which(root / words[0] if "/" in words[0] else words[0], path=path)):
        return False
    program = Path(found)
    if _has(past, program) or _is_python(program):
        return True
    is_tool = str(program.parent) in os.defpath.split(os.pathsep) or program.name in _INTERPRETERS
    named = (file.resolve() for word in words[1:] for file in cli.files_in(word, root))
    return is_tool and any(_has(past, file) for file in named)


def _is_python(program: Path) -> bool:
    """An interpreter, or a script for one, whose imports we can redirect."""
    if "python" in program.name:
        return True
    with program.open("rb") as file:
        start = file.readline(200)
    return start.startswith(b"#!") and b"python" in start


def united(plan: Plan, other: Plan, label: str) -> Plan:
    """Both sets of cases. Where one id has two contents, the other's is kept as `id@label`."""
    cases = {case.id: (case, digest) for case, digest in zip(plan.cases, plan.digests, strict=True)}
    for case, digest in zip(other.cases, other.digests, strict=True):
        ours, our_digest = cases.setdefault(case.id, (case, digest))
        if our_digest != digest:
            cases[f"{case.id}@{label}"] = evolve(case, id=f"{case.id}@{label}"), digest
        elif case.must_pass:
            cases[case.id] = evolve(ours, must_pass=True), digest
    listed, digests = zip(*(cases[name] for name in sorted(cases)), strict=True)
    return evolve(plan, cases=listed, digests=digests)
