"""Find and read `benchgate.toml`, or `[tool.benchgate]` in `pyproject.toml`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from attrs import field, frozen

from benchgate import BadInput, Source, blamed_on, cli, structure
from benchgate.text import quoted

# A gate's name becomes that of a folder and of a nox session.
_NAME = re.compile(r"\w[\w.-]{0,99}")
config_option = click.option(
    "--config", type=cli.PATH, metavar="FILE", help="In place of the nearest one."
)


@frozen
class Gate:
    suite: str
    challenger: str
    baseline: str | None = None
    cases: str | None = None
    rules: tuple[str, ...] | None = None
    run: Mapping[str, Any] = field(factory=dict)
    judge: Mapping[str, Any] = field(factory=dict)
    counts_only: bool = False
    timeout: float | None = None
    jobs: int = 1
    repeats: int = 1


@frozen
class _Tables:
    gates: Mapping[str, Gate] = field(factory=dict)
    # The ratchet's registry, which `measure` reads.
    metrics: Mapping[str, Any] = field(factory=dict)


@frozen
class Config:
    path: Path
    gates: Mapping[str, Gate]
    metrics: Mapping[str, Any]

    def gate_names(self) -> list[str]:
        """At least one, since no gate at all must not read as a pass."""
        if not self.gates:
            raise BadInput(
                f"{self.path}: no gate is configured; add [gates.NAME] with a suite and two sides"
            )
        return list(self.gates)


def read_config(path: Path | None = None, start: Path = Path(), top: Path | None = None) -> Config:
    """Read `path`, or else the nearest configuration from `start` up to the repository's `top`."""
    path = path or _nearest(start, top)
    tables = _tables(path)
    with blamed_on(path):
        found = structure(tables or {}, _Tables)
        for name in found.gates:
            if not _NAME.fullmatch(name):
                raise BadInput(f"the gate {quoted(name)} needs a name of letters, digits and . _ -")
    return Config(path, found.gates, found.metrics)


class NoConfig(BadInput):
    pass


def _nearest(start: Path, top: Path | None) -> Path:
    for folder in (start, *start.absolute().parents):
        files = (folder / "benchgate.toml", folder / "pyproject.toml")
        found = [file for file in files if file.is_file() and _tables(file) is not None]
        if found[1:]:
            raise BadInput(f"both {found[0]} and {found[1]} configure benchgate; keep one")
        if found:
            return found[0]
        # Above the repository, any configuration is another project's.
        if folder == top or (folder / ".git").exists():
            break
    raise NoConfig(
        "no gate is configured: found no benchgate.toml, and no [tool.benchgate] in a "
        "pyproject.toml. Add [gates.NAME] with a suite, a challenger and a baseline."
    )


def _tables(path: Path) -> Any:
    document = Source(path).toml
    return document.get("tool", {}).get("benchgate") if path.name == "pyproject.toml" else document
