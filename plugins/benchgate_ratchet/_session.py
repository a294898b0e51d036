"""Measure a registry, alone or in turns with another commit."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from attrs import evolve

from benchgate import BadInput
from benchgate.text import unknown
from benchgate_builtin.git import Checkout
from benchgate_builtin.project import Project

from ._against import beside, hidden_edit, laid_over
from ._measure import Invocation, in_turns
from ._registry import Instrument, Metric, registry
from .rows import MetricRow, Side, State


def measure(
    project: Project,
    names: Sequence[str],
    main: Checkout | None,
    progress: Callable[[int, int], None] | None,
) -> Iterator[tuple[str, str, MetricRow]]:
    """Each row's name, the digest of its definition, and its runs."""
    then = main and project.config_at(main)
    ours, theirs = registry(project.config), registry(then) if then else {}
    if not ours and not theirs:
        raise BadInput(
            f"{project.config.path}: nothing to measure; add [metrics.NAME] with a command"
        )
    # A row that was dropped is still measured on main, so that it is seen to have gone.
    metrics = {**theirs, **ours}
    for name in set(names) - metrics.keys():
        raise BadInput(unknown("row", name, metrics))
    chosen = {name: metrics[name] for name in names or metrics}
    source = project.config.path.parent
    definitions = {
        name: metric.definition(source) for name, metric in chosen.items() if name in ours
    }
    done, total = count(1), sum(metric.due for metric in chosen.values())

    def tick() -> None:
        if progress:
            progress(next(done), total)

    for name, metric in chosen.items():
        invocations = {
            "ours": Invocation(metric.ours, project.root),
            "rival": Invocation(metric.rival, project.root),
        }
        if name not in ours:
            invocations = dict.fromkeys(invocations, Invocation(Instrument(), project.root))
        if main:
            laid = laid_over(main, metric if name in ours else None, theirs.get(name), project)
            sides = beside(main, metric, theirs.get(name), invocations, laid, tick)
        else:
            sides = in_turns(metric, invocations, tick)
        if name in ours and (edited := _edited(metric, project)):
            sides["ours"] = Side(State.ERROR, detail=f"{edited} differs from that of {project.ref}")
        if name in theirs and (fault := hidden_edit(metric, theirs[name], sides["ours"])):
            sides["ours"] = Side(State.ERROR, detail=fault)
        row = MetricRow(
            metric.kind, metric.better, metric.unit, metric.due, sides["ours"], sides["rival"]
        )
        row = evolve(
            row, bar=metric.bar, on_main=name in theirs, edited=theirs.get(name, metric) != metric
        )
        row = evolve(row, main=sides.get("main"), unedited=sides.get("unedited"))
        row = evolve(row, tolerance=metric.tolerance)
        if name in theirs:
            row = evolve(row, mains_tolerance=theirs[name].tolerance)
        yield name, definitions.get(name, ""), row


def _edited(metric: Metric, project: Project) -> str | None:
    """Under a policy, an instrument that the change has edited would let it grade itself."""
    for name in (
        (*metric.files, *metric.scripts(project.config.path.parent)) if project.pinned else ()
    ):
        ours, theirs = project.root / name, project.config.path.parent / name
        if not ours.is_file() or ours.read_bytes() != theirs.read_bytes():
            return name
    return None
