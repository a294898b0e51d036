"""Measure a registry, alone or in turns with another commit."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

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
            laid = _laid_over(main, metric if name in ours else None, theirs.get(name), terms)
            sides = _beside(main, metric, stations, laid, tick)
        else:
            sides = in_turns(metric, stations, tick)
        if name in ours and (edited := _edited(metric, terms)):
            sides["ours"] = Side(State.ERROR, detail=f"{edited} differs from that of {terms.ref}")
        if name in theirs and (excuse := _excuse(metric, theirs[name], sides["ours"])):
            sides["ours"] = Side(State.ERROR, detail=excuse)
        row = Row(
            metric.kind, metric.better, metric.unit, metric.due, sides["ours"], sides["rival"]
        )
        row = evolve(row, bar=metric.bar, on_main=name in theirs)
        row = evolve(row, main=sides.get("main"), unedited=sides.get("unedited"))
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


def _laid_over(
    main: Checkout, metric: Metric | None, mains: Metric | None, terms: Terms
) -> dict[Path, Path]:
    """Main is measured with our form of the listed files: each place in its copy, and ours."""
    laid = {}
    for name in metric.files if metric else ():
        theirs, ours = main.there(terms.root) / name, terms.config.path.parent / name
        # Neither a file outside the repository, nor one that a link leads to, is the copy's.
        if not theirs.parent.resolve().is_relative_to(main.copy):
            continue
        # One that only the change lists may be the very thing that is measured.
        is_agreed = mains is None or name in mains.files
        if not theirs.is_file() or (is_agreed and theirs.read_bytes() != ours.read_bytes()):
            laid[theirs] = ours
    return laid


def _beside(
    main: Checkout,
    metric: Metric,
    stations: Mapping[str, Station],
    laid: Mapping[Path, Path],
    tick: Callable[[], None],
) -> dict[str, Side]:
    root = stations["ours"].root
    command = metric.ours.command and main.command(metric.ours.command, root)
    mains = Station(evolve(metric.ours, command=command), main.there(root), main.environment(root))
    unedited = {"unedited": mains} if any(map(Path.is_file, laid)) else {}
    sides = in_turns(metric, unedited, lambda: None)
    # Only while this row is measured, since another row may measure these files.
    with ExitStack() as undo:
        for theirs, ours in laid.items():
            theirs.parent.mkdir(parents=True, exist_ok=True)
            if theirs.is_symlink() or theirs.exists():
                aside = Path(undo.enter_context(TemporaryDirectory(dir=main.copy.parent)), "file")
                undo.callback(theirs.rename(aside).replace, theirs)
            undo.callback(theirs.unlink, missing_ok=True)
            shutil.copy(ours, theirs)
        return sides | in_turns(metric, {**stations, "main": mains}, tick)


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
