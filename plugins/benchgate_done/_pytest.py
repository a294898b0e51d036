"""Where pytest looks for tests, and the settings that decide it."""

import ast
import configparser
import re
import tomllib
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from ._ast import parsed
from ._units import Read, Unparsable

SETTINGS_FILES = (
    "pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_HARMLESS = ("markers", "log_", "junit_", "console_output_style", "cache_dir", "minversion")
_FILES = ["test_*.py", "*_test.py"]
_NOT_ENTERED = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"]


def settings_in(name: str, text: str) -> dict[str, list[str]]:
    """Those of pytest's settings in one file that can decide what runs, each as its words."""
    found: Any
    try:
        if name.endswith(".toml"):
            document = tomllib.loads(text)
            found = document.get("tool", document).get("pytest", {})
            found = found.get("ini_options", found)
        else:
            (parser := configparser.ConfigParser(interpolation=None)).read_string(text)
            found = next((parser[s] for s in ("pytest", "tool:pytest") if s in parser), {})
    except (ValueError, AttributeError, configparser.Error):
        raise Unparsable from None
    return {
        key: " ".join(map(str, value if isinstance(value, list) else [value])).split()
        for key, value in sorted(found.items())
        if not key.startswith(_HARMLESS)
    }


class Collection:
    """By the project's settings as they are now. A change to those is owed a reason of its own."""

    def __init__(self, read: Read) -> None:
        self._settings: dict[str, list[str]] = {}
        for name in SETTINGS_FILES:
            with suppress(Unparsable):
                text = (read(name) or b"").decode(errors="replace")
                self._settings = self._settings or settings_in(name, text)
        self._ignored_in = cache(lambda folder: _ignored_by_conftest(folder, read))

    def may_hold_tests(self, path: PurePosixPath) -> bool:
        """Generously: unittest and Django find test*.py."""
        patterns = [*_FILES, "test*.py", *self._settings.get("python_files", [])]
        return any(map(path.match, patterns))

    def collects(self, path: PurePosixPath) -> bool:
        setting = self._settings.get
        options = " ".join(setting("addopts", []))
        ignored = re.findall(r"--ignore(?:-glob)?[= ](\S+)", options)
        ignored += [pattern for folder in path.parents for pattern in self._ignored_in(folder)]
        skipped = setting("norecursedirs", _NOT_ENTERED)
        return (
            any(map(path.match, setting("python_files", _FILES)))
            and _under(path, setting("testpaths") or ["."])
            and not _under(path, ignored)
            and not any(folder.match(p) for folder in path.parents[:-1] for p in skipped)
        )


def _under(path: PurePosixPath, patterns: list[str]) -> bool:
    places = [str(place) for place in (path, *path.parents)]
    return any(
        fnmatch(place, str(PurePosixPath(pattern))) for place in places for pattern in patterns
    )


def _ignored_by_conftest(folder: PurePosixPath, read: Read) -> list[str]:
    try:
        module = parsed((read(str(folder / "conftest.py")) or b"").decode(errors="replace"))
    except Unparsable:
        return []
    return [
        str(folder / node.value)
        for statement in module.body
        if "collect_ignore" in ast.unparse(statement)
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value
    ]
