"""Find and read `benchgate.toml`, or `[tool.benchgate]` in `pyproject.toml`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen

from benchgate import BadInput, Source, blamed_on, structure
from benchgate.text import quoted

# A gate's name becomes that of a folder and of a nox session.
_NAME = re.compile(r"\w[\w.-]{0,99}")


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


@frozen
class _Tables:
    gates: Mapping[str, Gate] = field(factory=dict)


@frozen
class Config:
    path: Path
    gates: Mapping[str, Gate]


def read_config(path: Path | None = None, start: Path = Path()) -> Config:
    """Read `path`, or else the nearest configuration in or above `start`. It has a gate."""
    path = path or _nearest(start)
    tables = _tables(path)
    with blamed_on(path):
        gates = structure(tables or {}, _Tables).gates
        if not gates:
            raise BadInput("no gate is configured; add [gates.NAME] with a suite and a challenger")
        for name in gates:
            if not _NAME.fullmatch(name):
                raise BadInput(f"the gate {quoted(name)} needs a name of letters, digits and . _ -")
    return Config(path, gates)


def _nearest(start: Path) -> Path:
    for folder in (start, *start.absolute().parents):
        files = (folder / "benchgate.toml", folder / "pyproject.toml")
        found = [file for file in files if file.is_file() and _tables(file) is not None]
        if found[1:]:
            raise BadInput(f"both {found[0]} and {found[1]} configure benchgate; keep one")
        if found:
            return found[0]
        # Above the repository, any configuration is another project's.
        if (folder / ".git").exists():
            break
    raise BadInput(
        "no gate is configured: found no benchgate.toml, and no [tool.benchgate] in a "
        "pyproject.toml. Add [gates.NAME] with a suite, a challenger and a baseline."
    )


def _tables(path: Path) -> Any:
    document = Source(path).toml
    return document.get("tool", {}).get("benchgate") if path.name == "pyproject.toml" else document
