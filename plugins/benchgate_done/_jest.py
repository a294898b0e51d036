"""Where Jest and Vitest look for tests, as far as their settings spell it out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from ._units import Read, text_of

_SETTINGS_FILES = [
    "package.json",
    *(
        f"{tool}.config.{suffix}"
        for tool in ("jest", "vitest", "vite")
        for suffix in ("js", "cjs", "mjs", "ts", "mts", "json")
    ),
]
_STRING = r"""(?:"[^"\n]*"|'[^'\n]*')"""
_SETTING = re.compile(
    r"\b(roots|testMatch|testRegex|include|exclude|(?:test|module)PathIgnorePatterns)"
    rf"""["']?\s*:\s*({_STRING}|\[(?:{_STRING}|[^\]"'])*\])"""
)
# It has an `include` and an `exclude` of its own.
_COVERAGE = re.compile(r"coverage\s*:\s*\{(?:[^{}]|\{[^{}]*\})*\}")
_GLOB_PART = re.compile(r"\*\*/?|([?*+@]?)\(([^()]*)\)|\{([^{}]*)\}|\[[^]]+\]|.")
_WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def configured_sight(path: PurePosixPath, read: Read) -> frozenset[str]:
    """For the nearest settings: each way in which they could hide this file, and do not."""
    ways = {"roots", "testMatch", "testRegex", "include", "exclude"}
    ways |= {"testPathIgnorePatterns", "modulePathIgnorePatterns"}
    for folder in path.parents:
        if settings := list(_settings(folder, read)):
            place = str(path.relative_to(folder))
            hiding = {key for key, patterns in settings if _hides(key, patterns, place)}
            return frozenset(ways - hiding)
    return frozenset(ways)


def _settings(folder: PurePosixPath, read: Read) -> Iterator[tuple[str, list[str]]]:
    for name in _SETTINGS_FILES:
        text = _COVERAGE.sub("", text_of(read(str(folder / name)) or b""))
        for key, value in _SETTING.findall(text):
            if key in ("include", "exclude") and not name.startswith("vite"):
                continue
            strings = (found[1:-1].replace("\\\\", "\\") for found in re.findall(_STRING, value))
            yield key, list(strings)


def _hides(key: str, patterns: list[str], place: str) -> bool:
    fits = any(_fits(key, pattern, place) for pattern in patterns)
    return fits if key == "exclude" or "Ignore" in key else not fits


def _fits(key: str, pattern: str, place: str) -> bool:
    with suppress(re.error):
        if key == "testRegex" or "Ignore" in key:
            return bool(re.search(pattern.replace("<rootDir>", "^"), f"/{place}"))
        relative = PurePosixPath(pattern.replace("<rootDir>", "."))
        if key == "roots":
            return PurePosixPath(place).is_relative_to(relative)
        return bool(re.fullmatch(f"{_regex(str(relative))}(/.*)?", place))
    return False


def _regex(glob: str) -> str:
    def translated(part: re.Match[str]) -> str:
        times, choices, listed = part.groups()
        if choices is not None or listed is not None:
            options = "|".join(map(_regex, re.split("[|,]", choices or listed or "")))
            return f"({options}){(times or '').strip('@')}"
        is_set = part[0].startswith("[")
        return part[0] if is_set else _WILDCARDS.get(part[0], re.escape(part[0]))

    return _GLOB_PART.sub(translated, glob)
