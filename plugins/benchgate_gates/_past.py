"""`baseline = "git:REF"`: the challenger as it was, on the cases of both commits."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from attrs import evolve

from benchgate import BadInput, Job, Plan, Spec
from benchgate_git import Checkout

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
        words = shlex.split(now.target)
        moved = [past.there(now.root / word[:255]) for word in words]
        found = [_has(past, path) and path.is_file() for path in moved]
        words = [
            str(p) if is_file else w for w, p, is_file in zip(words, moved, found, strict=True)
        ]
        target, is_theirs = shlex.join(words), any(found) or _is_python(words[0])
    if not is_theirs:
        raise BadInput(
            f"commit {past.commit[:10]} does not hold the code of {job.name}, so it cannot be the "
            "baseline. Name another subject, or a scorecard."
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


def _is_python(program: str) -> bool:
    """An interpreter, or a script for one, whose imports we can redirect."""
    if "python" in Path(program).name:
        return True
    with Path(shutil.which(program) or os.devnull).open("rb") as file:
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
