"""Find `benchgate.toml`, or `[tool.benchgate]` in `pyproject.toml`."""

from pathlib import Path
from typing import Any

from .._errors import BadInput
from .._files import Source


def find_config(start: Path = Path(), top: Path | None = None) -> Path | None:
    """The nearest one from `start` up to the top of its repository, or to `top`."""
    for folder in (start, *start.absolute().parents):
        files = (folder / "benchgate.toml", folder / "pyproject.toml")
        found = [file for file in files if file.is_file() and config_in(file) is not None]
        if found[1:]:
            raise BadInput(f"both {found[0]} and {found[1]} configure benchgate; keep one")
        if found:
            return found[0]
        # Above the repository, any configuration is another project's.
        if folder == top or (folder / ".git").exists():
            break
    return None


def config_in(path: Path) -> Any:
    """benchgate's tables in this file; None for a `pyproject.toml` that has none."""
    source = Source(path)
    if path.name != "pyproject.toml":
        return source.toml
    return source.toml.get("tool", {}).get("benchgate") if "benchgate" in source.text else None
