"""Measure a registry, alone or in turns with another commit."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from attrs import evolve

from benchgate import BadInput
from benchgate.text import unknown
from benchgate_gates import NoConfig, Terms, read_config
from benchgate_git import Checkout

from ._measure import Station, in_turns
from ._registry import Instrument, Metric, registry
from .rows import Row, Side, State


def measure(
    terms: Terms,
    names: Sequence[str],
    main: Checkout | None,
    progress: Callable[[int, int], None] | None,
) -> Iterator[tuple[str, str, Row]]:
    """Each row's name, the digest of its definition, and its runs."""
    ours, theirs = registry(terms.config), _registry_at(main, terms.root / terms.config.path.name)
    if not ours and not theirs:
        raise BadInput(
            f"{terms.config.path}: nothing to measure; add [metrics.NAME] with a command"
        )
    # A row that was dropped is still measured on main, so that it is seen to have gone.
    metrics = {**theirs, **ours}
    for name in set(names) - metrics.keys():
        raise BadInput(unknown("row", name, metrics))
    chosen = {name: metrics[name] for name in names or metrics}
    source = terms.config.path.parent
    definitions = {
        name: metric.definition(source) for name, metric in chosen.items() if name in ours
    }
    done, total = count(1), sum(metric.due for metric in chosen.values())

    def tick() -> None:
        if progress:
            progress(next(done), total)

    for name, metric in chosen.items():
        stations = {
            "ours": Station(metric.ours, terms.root),
            "rival": Station(metric.rival, terms.root),
        }
        if name not in ours:
            stations = dict.fromkeys(stations, Station(Instrument(), terms.root))
        if main:
            _lay_files(metric if name in ours else None, source, main.there(terms.root), main)
            stations["main"] = Station(
                metric.ours, main.there(terms.root), main.environment(terms.root)
            )
        sides = in_turns(metric, stations, tick)
        if name in ours and (edited := _edited(metric, terms)):
            sides["ours"] = Side(State.ERROR, detail=f"{edited} differs from that of {terms.ref}")
        if name in theirs and (excuse := _excuse(metric, theirs[name], sides["ours"])):
            sides["ours"] = Side(State.ERROR, detail=excuse)
        row = Row(
            metric.kind, metric.better, metric.unit, metric.due, sides["ours"], sides["rival"]
        )
        row = evolve(row, bar=metric.bar, main=sides.get("main"), on_main=name in theirs)
        yield name, definitions.get(name, ""), row


def _registry_at(main: Checkout | None, own: Path) -> Mapping[str, Metric]:
    if main is None:
        return {}
    try:
        then = main.there(own)
        config = read_config(then if then.is_file() else None, then.parent, main.copy)
    except NoConfig:
        return {}
    return registry(config)


def _lay_files(metric: Metric | None, source: Path, target: Path, main: Checkout) -> None:
    """Main is measured by our definition, of which the listed files are part."""
    for name in metric.files if metric else ():
        # Neither a file outside the repository, nor one that a link leads to, is the copy's.
        if (file := target / name).parent.resolve().is_relative_to(main.copy):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            shutil.copy(source / name, file)


def _excuse(metric: Metric, mains: Metric, ours: Side) -> str | None:
    """An edit that measuring main by our definition would not expose."""
    if metric.better is not mains.better:
        return f"better is {metric.better} here, and {mains.better} on main"
    lacks = ours.state in (State.MISSING_SECRET, State.NO_PREVIEW)
    if lacks and (metric.ours.secrets, metric.ours.preview) != (
        mains.ours.secrets,
        mains.ours.preview,
    ):
        return f"{ours.state}, which main's row does not ask for"
    return None


def _edited(metric: Metric, terms: Terms) -> str | None:
    """Under a policy, a listed file that the change has edited would let it grade itself."""
    for name in metric.files if terms.pinned else ():
        ours, theirs = terms.root / name, terms.config.path.parent / name
        if not ours.is_file() or ours.read_bytes() != theirs.read_bytes():
            return name
    return None
