"""The two sides of a gate, each with its own spec, in its own copy of the project."""

import os
import re
import sys
from itertools import zip_longest
from pathlib import Path

from attrs import evolve

from benchgate import BadInput, Refused, Scorecard, Spec, cli, kind_of_subject, load
from benchgate_builtin.git import Redirect, sparing_benchgate, stale_folders
from benchgate_builtin.project import Project, Version
from benchgate_builtin.runs.scoring.job import RunJob
from benchgate_builtin.subjects import Model, StoredAnswers

from ._before import require_known_endpoint
from ._cases import Cases
from ._past import Past

_FILE_NAME = re.compile(r"[^:]*\.(json|jsonl|csv|tsv)")


class Sides:
    """`own` is the gate as the change has it, and `main` as a `git:` baseline does."""

    def __init__(
        self, project: Project, name: str, own: Version, main: Version | None, cases: Cases
    ) -> None:
        self._project, self._own, self._cases = project, own, cases
        self._gate = gate = project.config.gates[name]
        self._kept = project.kept(name)
        clones = [project.pinned, main.clone if main else None]
        self._clones = [clone for clone in clones if clone]
        self.past: Past | None = None
        self.baseline: RunJob | Scorecard | None = None
        challenger = self._job(own.gate.challenger)
        challenger = evolve(challenger, depends=own.gate.depends, batch=own.gate.batch)
        for earlier in {gate.challenger, (main or own).gate.challenger}:
            self._require_a_subject(challenger, earlier)
        if project.ref:
            require_known_endpoint(challenger, project.config, project.ref)
        self.challenger = _opened(cases.addressed(self._in_the_change(challenger), cases.own))
        if main:
            if main.gate.challenger == challenger.name and not isinstance(challenger.subject, Spec):
                raise BadInput(f"{challenger.name} is built in, so it is the same at every commit")
            self.past = Past(main, cases, gate.timeout)
            job = self._placed(self.past.job, self.past.imports)
            self.baseline = _opened(cases.addressed(job, cases.mains))
        elif gate.baseline is not None:
            self.baseline = self._other(gate.baseline)

    @property
    def share_answers(self) -> bool:
        """Whether both would send a model the very same requests."""
        requests = {_request(side) for side in (self.challenger, self.baseline)}
        return len(requests) == 1 and None not in requests

    def _job(self, subject: str) -> RunJob:
        # A model is told of the labels that its own commit has.
        return evolve(self._cases.plan, cases=self._cases.own.cases).job(
            subject, self._gate.timeout
        )

    def _require_a_subject(self, job: RunJob, earlier: str) -> None:
        """Naming the suite's reference, or a file of right answers, would pass any gate."""
        if job.name == earlier:
            return
        is_stored = issubclass(job.kind, StoredAnswers) and not _names_stored_answers(earlier)
        if is_stored or not isinstance(job.subject, Spec):
            kind = "a file of answers" if is_stored else "a built-in subject"
            raise Refused(
                f"the change turns the challenger from {earlier} into {job.name}, which is {kind} "
                "and says nothing of the change. Name what it would ship."
            )

    def _other(self, baseline: str) -> RunJob | Scorecard:
        root, policys = self._project.root, self._project.config.path.parent
        # What is committed is part of the policy; what CI downloads or makes cannot be.
        is_file = os.access(root / baseline, os.F_OK) or _FILE_NAME.fullmatch(baseline)
        if is_file and baseline not in self._cases.plan.suite.baselines:
            path = policys / baseline if (policys / baseline).exists() else root / baseline
            if cli.same_file(path, self._kept / "challenger.json"):
                raise BadInput(f"{path} is overwritten by each run; copy the baseline elsewhere")
            return load(path)
        if _same_subject(baseline, self._own.gate.challenger, root):
            raise BadInput(f"{baseline} is given as both sides; name what it would replace")
        job = self._job(baseline)
        if job.can_batch:
            job = evolve(job, batch=self._gate.batch)
        if isinstance(spec := job.subject, Spec) and issubclass(job.kind, StoredAnswers):
            if (policys / spec.target).exists():
                job = evolve(job, subject=evolve(spec, root=policys.absolute()))
            return _opened(job)
        return _opened(self._in_the_change(job))

    def _in_the_change(self, job: RunJob) -> RunJob:
        if not self._clones or not isinstance(spec := job.subject, Spec):
            return job
        tree, root = self._clones[0].tree, self._own.root.resolve()
        if stale := [str(folder) for folder in stale_folders(tree, root)]:
            path = os.pathsep.join(filter(None, [*stale, os.environ.get("PYTHONPATH")]))
            job = evolve(job, subject=evolve(spec, env={"PYTHONPATH": path}))
        return self._placed(job, Redirect(str(tree), []))

    def _placed(self, job: RunJob, imports: Redirect) -> RunJob:
        """Tell the job of the other copies, and give both sides the same local suite."""
        tops = self._tops()
        imports.others = [str(top) for top in tops if str(top) != imports.home]
        if isinstance(spec := job.subject, Spec):
            copies = dict.fromkeys(map(Path, imports.others), Path(imports.home))
            job = evolve(job, subject=evolve(spec, copies=copies))
        suites = self._suites_imports(job)
        if suites is None or suites.home == imports.home or job.suite.keeps_time:
            return job
        return evolve(job, suite_imports=suites, subject_imports=sparing_benchgate(imports))

    def _suites_imports(self, job: RunJob) -> Redirect | None:
        """None if the suite takes nothing from the project."""
        tree, root = self._clones[0].tree, self._project.root.resolve()
        imports = self._project.imports
        if imports is None:
            imports = sparing_benchgate(Redirect(str(tree), [], [str(root)]))
            module = type(job.suite).__module__
            file = getattr(sys.modules.get(module), "__file__", None) or ""
            is_local = module not in imports.exempt and imports.is_source(file)
            if (
                not is_local
                and not self._project.config.plugins
                and not self._gate.has_python_scorers
            ):
                return None
        others = [str(top) for top in self._tops() if str(top) != imports.home]
        return Redirect(imports.home, others, imports.first, imports.exempt)

    def _tops(self) -> list[Path]:
        return [self._clones[0].tree, *(clone.copy for clone in self._clones)]


def _names_stored_answers(spec: str) -> bool:
    found = kind_of_subject(spec)
    return found is not None and issubclass(found[0], StoredAnswers)


def _request(side: RunJob | Scorecard | None) -> str | None:
    if isinstance(side, RunJob) and issubclass(side.kind, Model) and isinstance(side.subject, Spec):
        return side.kind.request(side.subject)
    return None


def _opened(job: RunJob) -> RunJob:
    """Opening finds a missing program or file. Python code may be slow to load, so it waits."""
    if not job.is_imported and not job.has_python_graders:
        with job.open():
            pass
    return job


def _same_subject(one: str, other: str, root: Path) -> bool:
    """`file:a.csv` and `file:./a.csv` are the same."""
    parts = zip_longest(one.split(":"), other.split(":"), fillvalue="")
    return all(a == b or cli.same_file(root / a, root / b) for a, b in parts)
