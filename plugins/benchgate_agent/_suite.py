"""The suite. The jail's libraries are imported only when it runs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from attrs import evolve, frozen

from benchgate import (
    Ask,
    BadInput,
    Case,
    Job,
    Prompt,
    Reply,
    Result,
    Spec,
    Status,
    Subject,
    SubjectError,
    Suite,
)

if TYPE_CHECKING:
    from ._environment import Environment, Episode


def noop(episode: "Episode") -> None:
    """Leaves the tree broken."""


def reference(episode: "Episode") -> None:
    episode.apply_reference()


@frozen
class AgentBench(Suite):
    """Coding agents: repair a broken tree in a jail, for a hidden verifier."""

    name = "agent-bench"
    baselines: ClassVar = {"noop": noop, "reference": reference}
    timeout = 600.0
    keeps_time = True

    network: bool = False
    env: tuple[str, ...] = ()
    read_only: tuple[Path, ...] = ()
    memory_mb: int = 4096
    processes: int = 512
    file_mb: int = 256
    verifier_timeout: float | None = None

    def __attrs_post_init__(self) -> None:
        for name, limit in self.definition().items():
            if limit is not None and not 0 < limit <= 1e6:
                raise BadInput(f"{name} must be above 0, and at most a million")

    def definition(self) -> Mapping[str, Any]:
        """What is granted is part of the agent, so two agents may differ in it."""
        names = ("memory_mb", "processes", "file_mb", "verifier_timeout")
        return {name: getattr(self, name) for name in names}

    def cases(self, source: Path | None) -> Iterable[Case]:
        from ._environment import Environment
        from ._jail import Limits

        environment = Environment(
            source,
            network=self.network,
            env=self.env,
            read_only=self.read_only,
            limits=Limits(self.memory_mb, self.processes, self.file_mb),
            verifier_timeout=self.verifier_timeout,
        )
        return [
            Case(task.id, environment, task.id, digest=task.digest)
            for task in environment.tasks.values()
        ]

    def open(self, job: Job) -> Subject:
        from ._editor import Editor

        if job.kind.needs_prompt:
            return Editor(super().open(job))
        return super().open(job) if job.subject in self.baselines.values() else _Jailed(job)

    def prompt(self, cases: Sequence[Case]) -> Prompt:
        from ._editor import PROMPT

        return PROMPT

    def score(self, case: Case, subject: Ask) -> Result:
        environment: Environment = case.input
        if lacking := environment.lacks(case.expected):
            return Result(Status.SKIPPED, f"needs {', '.join(lacking)}, which is not installed")
        with environment.reset(case.expected) as episode:
            ended = subject(episode).value
            if ended and ended.stopped:
                return Result(False, f"the agent {ended.stopped}")
            # An agent that never got going, as with a bad key, has not tried and failed.
            if ended and ended.exit_code and episode.is_untouched():
                complaint = ended.stderr.rpartition("\n")[2]
                for secret in filter(None, environment.granted.env.values()):
                    complaint = complaint.replace(secret, "[redacted]")
                raise SubjectError(
                    f"the agent changed nothing, and exited {ended.exit_code}: {complaint}"
                )
            reward = episode.reward()
        return Result(bool(reward), reward.detail)


class _Jailed(Subject):
    def __init__(self, job: Job) -> None:
        from ._agents import launch

        self._timeout = job.timeout
        if not isinstance(job.subject, Spec):
            self._launch = launch(job.subject, Path.cwd())
        elif job.is_imported or job.name.startswith("cmd:"):
            self._launch = evolve(launch(job.name, job.subject.root), copies=job.subject.copies)
        else:
            raise BadInput(f"an agent is cmd:COMMAND or a Python callable, not {job.name}")

    def ask(self, case: Case, *inputs: Any) -> Reply:
        return Reply(inputs[0].attempt(self._launch, self._timeout))
