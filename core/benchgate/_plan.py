"""A suite with its cases, and the jobs that can be run on them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from attrs import evolve, field, frozen

from ._cases import Cases
from ._cells import Cells
from ._convert import configure
from ._digest import digest
from ._errors import BadInput, blamed_on
from ._files import Source, StrPath
from ._hooks.job import Job
from ._hooks.registry import plugins
from ._hooks.subject import Function, Spec, Subject
from ._hooks.suite import Case, Suite
from ._plain import plain
from ._records.measures import Measures
from ._records.outcome import NOTHING
from ._records.tags import tags_to_keep
from .text import quoted, unknown

_MOST_OUTCOMES = 20_000_000


def _as_cases(cases: Iterable[Case]) -> Cases:
    return Cases.of(cases)


def _as_cells(cells: Iterable[str]) -> Cells:
    return cells if isinstance(cells, Cells) else Cells(cells)


@frozen
class Plan:
    """A suite with its settings and cases, ready for any number of subjects."""

    suite: Suite
    cases: Cases = field(converter=_as_cases)
    digests: Cells = field(converter=_as_cells)
    root: Path
    repeats: int = 1
    # As the user gave them.
    settings: Mapping[str, Any] = field(factory=dict)
    # Tags that are kept even if their values do not recur.
    by: Sequence[str] = ()
    # Where the cases were read, unless they are the suite's own.
    source: Path | None = None

    def __attrs_post_init__(self) -> None:
        if self.repeats < 1 or self.repeats * len(self.cases) > _MOST_OUTCOMES:
            raise BadInput(
                f"repeats must be 1 or more, and make at most {_MOST_OUTCOMES:,} outcomes"
            )

    @classmethod
    def of(
        cls,
        suite: str | type[Suite],
        cases: StrPath | None = None,
        settings: Mapping[str, Any] | None = None,
        root: Path = Path(),
        repeats: int = 1,
    ) -> Self:
        """Every path, in settings and subjects too, is relative to `root`."""
        # A child process works in `root`, so a path is relative only if we do too.
        root = Path() if root.resolve() == Path.cwd() else root.absolute()
        kind = plugins().suites.named(suite) if isinstance(suite, str) else suite
        _require_plain(kind)
        with blamed_on(f"settings of {kind.name}"):
            configured = configure(kind, settings or {}, root).within(root.absolute())
        with blamed_on(f"suite {kind.name}"):
            # For its error, if a range is none.
            configured.scales()
        if cases is not None and not Source.named(root / cases).path.exists():
            raise BadInput(f"{root / cases}: cannot be read: there is no such file or folder")
        listed = configured.cases(None if cases is None else root / cases)
        checked, digests = _checked(Cases.of(listed), cases or kind.name)
        if cases is not None and all(tags is NOTHING for tags in checked.column("tags")):
            for recorder in plugins().recorders.values():
                checked = Cases.of(recorder().tagged(checked, root / cases))
        plan = cls(configured, checked, digests, root.absolute(), repeats, dict(settings or {}))
        return plan if cases is None else evolve(plan, source=root / cases)

    @cached_property
    def conditions(self) -> dict[str, Any]:
        """Worked out once for all runs of this plan, which one scorer scores."""
        conditions: dict[str, Any] = plain(self.suite.conditions())
        for recorder in plugins().recorders.values():
            conditions |= recorder().conditions(self.suite, self.root)
        return conditions

    @cached_property
    def measures(self) -> Measures:
        """What its scorecards will have for a rule to name."""
        return Measures(self.suite.name, {scale.name: scale.ends for scale in self.suite.scales()})

    @cached_property
    def tags(self) -> list[Mapping[str, str]]:
        """Those of each case that its outcome keeps."""
        return tags_to_keep(list(self.cases.column("tags")), self.by)

    def job(self, subject: str | Callable[..., Any], timeout: float | None = None) -> Job:
        """The job of a callable, a spec, or a built-in's name. The subject is not opened yet."""
        timeout = self.suite.timeout if timeout is None else timeout
        if not 0 < timeout <= 1e6:
            raise BadInput(f"a timeout is above 0 and at most a million seconds, not {timeout}")
        if not isinstance(subject, str):
            if not callable(subject):
                raise BadInput(f"a subject is a callable or a spec, not {quoted(subject)}")
            name = getattr(subject, "__qualname__", type(subject).__qualname__)
            return Job(self.suite, name, Function, subject, timeout)
        if found := kind_of_subject(subject):
            kind, target = found
            return Job(self.suite, subject, kind, self._spec(kind, target, timeout), timeout)
        if subject in self.suite.baselines:
            return Job(self.suite, subject, Function, self.suite.baselines[subject], timeout)
        forms = ", ".join(kind.form() for kind in plugins().subjects.values())
        problem = unknown("subject", subject, self.suite.baselines)
        raise BadInput(f"{problem} Other subjects are written {forms}{plugins().trouble}")

    def _spec(self, kind: type[Subject], target: str, timeout: float) -> Spec:
        return Spec(
            target,
            self.root,
            timeout,
            prompt=self.suite.prompt(self.cases) if kind.needs_prompt else None,
            repeats=self.repeats,
            answer_columns=self.suite.answer_columns,
        )


def kind_of_subject(spec: str) -> tuple[type[Subject], str] | None:
    """The kind that a spec names, and its target. None if it names none."""
    kinds = plugins().subjects.values()
    # `cmd:run` could also name a Python function, so those come last.
    for kind in sorted(kinds, key=lambda kind: issubclass(kind, Function)):
        if (target := kind.target_in(spec)) is not None:
            return kind, target
    return None


def _require_plain(kind: type[Suite]) -> None:
    """Before the run, since its scorecard could not be read."""
    if not isinstance(kind.version, str):
        raise BadInput(f'suite {kind.name}: its `version` must be text, such as "2"')
    if any(isinstance(specs, str) for specs in (kind.rules, kind.everyday, kind.guards)):
        raise BadInput(
            f"suite {kind.name}: its `rules`, `everyday` and `guards` are tuples, "
            'such as ("beats",)'
        )


def _checked(cases: Cases, source: StrPath) -> tuple[Cases, Cells]:
    """In order of id and digested, before any subject can change one."""
    with blamed_on(source):
        if not cases:
            raise BadInput("there are no cases")
        for name, group in zip(cases.column("id"), cases.column("group"), strict=True):
            if not (isinstance(name, str) and name and isinstance(group or "", str)):
                raise BadInput(f"case {quoted(name)}: an id or a group must be text")
        cases = cases.in_order()
        for one, other in pairwise(cases.column("id")):
            if one == other:
                raise BadInput(f"the id {quoted(one)} is repeated; give each case its own")
        if all(cases.column("digest")):
            return cases, Cells(cases.column("digest"))
        return cases, Cells(map(_digest, *map(cases.column, ("digest", "id", "input", "expected"))))


def _digest(own: str | None, name: str, given: Any, expected: Any) -> str:
    try:
        return own or digest(given, expected)
    except (TypeError, ValueError) as error:
        raise BadInput(f"case {quoted(name)} needs a digest of its own: {error}") from None
