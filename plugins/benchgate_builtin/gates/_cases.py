"""Read a gate's cases from the policy, from the change and from main."""

import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve, frozen

from benchgate import BadInput, Case, Change, Spec, Suite, blamed_on, plugins
from benchgate.text import count
from benchgate_builtin.git import Checkout, Imports, sparing_benchgate
from benchgate_builtin.project import Gate, Project, Version
from benchgate_builtin.runs import Plan
from benchgate_builtin.runs.scoring.job import RunJob
from benchgate_builtin.subjects import StoredAnswers

from ._union import united


@frozen
class Cases:
    """What both sides run, and what each side's own commit has."""

    plan: Plan
    own: Plan
    mains: Plan
    change: Change | None = None
    notes: tuple[str, ...] = ()

    def addressed(self, job: RunJob, side: Plan) -> RunJob:
        """Stored answers go by the ids of their own commit, where one may name another case."""
        if self.change is None or not issubclass(job.kind, StoredAnswers):
            return job
        assert isinstance(job.subject, Spec)

        def asked(case: Case, digest: str) -> str:
            return self.plan.suite.input_digest(case) or digest

        own = dict(
            zip((case.id for case in side.cases), map(asked, side.cases, side.digests), strict=True)
        )
        by_input = {content: name for name, content in own.items()}
        ids = {}
        for case, digest in zip(self.plan.cases, self.plan.digests, strict=True):
            if own.get(case.id) != (content := asked(case, digest)):
                ids[case.id] = by_input.get(content, "")
        return evolve(job, subject=evolve(job.subject, ids=ids))


def read_cases(project: Project, gate: Gate, own: Version, main: Version | None) -> Cases:
    """`gate` is the one in force. Against a commit, both sides run the cases of all three."""
    kind, folder = plugins().suites.named(gate.suite), project.config.path.parent

    def read(source: str | Path | None) -> Plan:
        plan = Plan.of(kind, source, gate.run, folder, gate.repeats)
        return evolve(plan, root=own.root.absolute(), by=gate.by)

    in_force = changed = read(gate.cases)
    notes = []
    if project.pinned and (name := own.gate.cases):
        source = (own.root / name).absolute()
        try:
            changed = read(source) if source.exists() else in_force
        except BadInput:
            changed = evolve(in_force, digests=())
            # Its columns may have other names.
            if main:
                changed = Plan.of(kind, source, own.gate.run, own.root)
        if not main and changed.digests != in_force.digests:
            notes.append(f"The working tree's {name} differs from that of {project.ref}.")
    if main is None:
        return Cases(in_force, in_force, in_force, notes=tuple(notes))
    with blamed_on(f"at {gate.baseline}"):
        mains = _mains(main, kind)
    if mains is None:
        notes.append(f"{gate.baseline} has no {main.gate.cases}, so no case counts as changed.")
        mains = in_force
    if newer := len(set(in_force.digests) - {*mains.digests, *changed.digests}):
        notes.append(
            f"Since the branch point, {project.ref} has gained {count(newer)}, "
            "listed here as added. "
            "If the change fails on those, merge it."
        )
    plan, change = united(mains, changed, in_force if project.pinned else None)
    return Cases(
        evolve(plan, by=gate.by, source=changed.source), changed, mains, change, tuple(notes)
    )


def _mains(main: Version, kind: type[Suite]) -> Plan | None:
    """Where main's own gate has them, and as main's own plugin lists them."""
    assert main.clone is not None
    gate = main.gate
    source = None if gate.cases is None else main.clone.there(main.root / gate.cases)
    if source and not source.exists():
        return None
    if source is None and main.plugins:
        with _suite_at(main.clone, main.root, main.plugins, gate.suite) as then:
            return Plan.of(then or kind, None, gate.run, main.root)
    return Plan.of(kind, source, gate.run, main.root)


@contextmanager
def _suite_at(
    clone: Checkout, root: Path, files: Sequence[str], name: str
) -> Iterator[type[Suite] | None]:
    """The suite of this name among another commit's local plugins, with that commit's imports."""
    path = list(sys.path)
    try:
        with Imports(sparing_benchgate(clone.imports(root))):
            plugins = [runpy.run_path(str(clone.there(root / file))) for file in files]
            suites = (
                suite for plugin in plugins for suite in plugin.get("benchgate_suites", list)()
            )
            yield next((suite for suite in suites if suite.name == name), None)
    finally:
        sys.path[:] = path
