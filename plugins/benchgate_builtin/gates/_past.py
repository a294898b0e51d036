"""`baseline = "git:REF"`: that commit's own challenger, in a fresh clone of it."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from benchgate import BadInput, Refused, Spec
from benchgate_builtin.git import Checkout, installed_from
from benchgate_builtin.project import Version
from benchgate_builtin.runs import files_in, files_matching
from benchgate_builtin.runs.identity.record import Identity
from benchgate_builtin.runs.scoring.job import RunJob
from benchgate_builtin.subjects import Model, PythonName, StoredAnswers

from ._cases import Cases
from ._committed import committed_command
from ._leaks import SETUP_ADVICE, Leaks
from ._pins import MovedPin, moved_pins
from ._setup import Environments, set_up
from ._shared import share_environments

_WHERE = """
import importlib.util, sys
found = importlib.util.find_spec(sys.argv[1])
print(next(iter(found.submodule_search_locations or ()), found.origin))
"""


class Past:
    """Makes the baseline's job. Raises `BadInput` or `Refused` unless it runs main's own code."""

    def __init__(self, main: Version, cases: Cases, timeout: float | None) -> None:
        assert main.clone is not None
        self._main, self._clone, self._root = main, main.clone, main.root
        # A model is told of the labels that its own commit has.
        plan = evolve(cases.mains, suite=cases.plan.suite, root=main.root)
        job = plan.job(main.gate.challenger, timeout)
        job = evolve(job, depends=main.gate.depends, batch=main.gate.batch)
        runs_code = isinstance(job.subject, Spec) and not issubclass(
            job.kind, Model | StoredAnswers
        )
        pins = moved_pins(self._clone) if runs_code else {}
        self.moved_pins = tuple(sorted(map(str, pins.values())))
        if runs_code or main.gate.setup:
            self._clone.redirect_scripts()
        self._built = Environments()
        if main.gate.setup:
            self._built = set_up(main.gate.setup, self._clone, self._root)
        self.notes = share_environments(self._clone, self._root) if runs_code else []
        self._require_dependencies()
        if runs_code and job.suite.keeps_time:
            self._require_nothing_shared(job, pins)
        self.leaks = Leaks(self._clone, pins, self._built, cases.plan.cases)
        self.imports = self._clone.imports(self._root, self._built.libraries)
        self.job = self._in_the_clone(job)

    def require_models(self, challenger: Identity, root: Path) -> None:
        """Raise `Refused` if the change ran on an ignored file that main names, and lacks."""
        clone, tree = self._clone, root.resolve()
        used = {os.path.normpath(tree / name) for name in challenger.inputs}
        lacking = [file for file in map(Path, sorted(used)) if _is_only_in_tree(file, clone)]
        for file in clone.ignored(lacking):
            if clone.mentions("-F", "-e", file.name, "--", ":!.gitignore", ":!*.md"):
                raise Refused(
                    f"the subject reads {file.relative_to(clone.tree)}, which git ignores and a "
                    f"clone of {clone.commit[:10]} lacks, so the baseline ran without it. Have the "
                    "gate's `setup` build it, or copy it from $BENCHGATE_CHANGE."
                )

    def _in_the_clone(self, job: RunJob) -> RunJob:
        if not isinstance(spec := job.subject, Spec):
            return job
        env = self._clone.environment(self._root, self._built.libraries)
        env = self._built.activated(env) | self.leaks.environment
        if (target := self._target(job, spec.target, env)) is None:
            if not job.kind.__module__.startswith("benchgate"):
                raise BadInput(
                    f"{job.name} is a plugin's kind of subject, which cannot be held to a clone of "
                    "main. Write it as a Python callable or a command, or name a scorecard."
                )
            raise BadInput(
                f"commit {self._clone.commit[:10]} does not hold the code of {job.name}, so it "
                "cannot be the baseline. Build it with `setup`, or name a scorecard."
            )
        kind = job.name.removesuffix(spec.target)
        return evolve(job, name=kind + target, subject=evolve(spec, target=target, env=env))

    def _target(self, job: RunJob, target: str, env: Mapping[str, str]) -> str | None:
        clone, root = self._clone, self._root
        if job.is_imported:
            self._require_our_python()
            name = PythonName.of(target)
            if not name.is_file:
                return target if self._is_mains(_imported(name.module, env)) else None
            file = clone.there(root / name.module)
            return f"{file}:{name.attribute}" if clone.holds(file) else None
        if issubclass(job.kind, StoredAnswers):
            file = clone.there(root / target)
            return str(file) if clone.holds(file) else None
        if issubclass(job.kind, Model):
            line = clone.redirected(target)
            return line if all(map(clone.holds, self._files_of(line))) else None
        line = clone.command(target, clone.here(root))
        return committed_command(line, clone, root, env["PATH"], is_jailed=job.suite.keeps_time)

    def _is_mains(self, module: Path) -> bool:
        return self._clone.holds(module) or self._built.holds(module)

    def _files_of(self, line: str) -> list[Path]:
        """Those that it names, whether in the clone or only in the working tree."""
        in_tree = files_in(line, self._clone.here(self._root))
        return [*files_in(line, self._root), *map(self._clone.there, in_tree)]

    def _require_our_python(self) -> None:
        if len(self._built.libraries) < len(self._built.folders):
            raise Refused(
                "`setup` built an environment for another version of Python than benchgate's. "
                "Use the same, or make the subject a `worker:`."
            )

    def _require_dependencies(self) -> None:
        """A subject may well run without its model, and lose to any challenger."""
        for pattern in self._main.gate.depends:
            theirs = files_matching(self._clone.redirected(pattern), self._root)
            if not theirs and files_matching(pattern, self._clone.here(self._root)):
                raise Refused(
                    f"the subject depends on {pattern}, which a clone of "
                    f"{self._clone.commit[:10]} lacks. Have the gate's `setup` build or fetch it."
                )

    def _require_nothing_shared(self, job: RunJob, pins: Mapping[str, MovedPin]) -> None:
        """In a jail nothing is redirected or watched, so go by what the code could import."""
        if self._built.folders and not job.is_imported:
            return
        installed = [name for name in installed_from(self._clone.tree) if "benchgate" not in name]
        for module in [*pins, *([] if job.is_imported else installed)]:
            if self._is_imported(module):
                cause = f"the pin of {pins[module]} moves" if module in pins else ""
                raise Refused(
                    f"{cause or f'{module} is installed from the change'}, and both agents would "
                    f"import it from one environment. {SETUP_ADVICE} Run the agent with `cmd:`, "
                    "from that environment."
                )

    def _is_imported(self, module: str) -> bool:
        pattern = f"^[[:space:]]*(from|import) {re.escape(module)}([^[:alnum:]_]|$)"
        return self._clone.mentions("-E", pattern, "--", "*.py")


def _is_only_in_tree(file: Path, clone: Checkout) -> bool:
    is_the_machines = any(
        map(file.is_relative_to, set(clone.machine_places()) - {str(Path.home())})
    )
    return (
        file.is_relative_to(clone.tree) and not clone.there(file).exists() and not is_the_machines
    )


def _imported(module: str, env: Mapping[str, str]) -> Path:
    command = [sys.executable, "-P", "-c", _WHERE, module.partition(".")[0]]
    found = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True)
    return Path(found.stdout.strip())
