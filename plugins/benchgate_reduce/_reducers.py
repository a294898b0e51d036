"""The built-in reducers."""

import re
from collections.abc import Iterator
from itertools import groupby

from ._facts import without_colour

_FAILURE = re.compile(
    r"error|exception|fail|panic|fatal|traceback|assert|abort|conflict|reject|denied|timed? ?out"
    r"|not found|no such|cannot|can't|could not|couldn't|unable to|undefined|unexpected|expected"
    r"|invalid|missing|mismatch|violat|killed|segmentation|\berr\b|\bnot ok\b|[✗✘✖❌]|^e {2,}|^!"
    # A place in a source file, as compilers and linters print it.
    r"|\.[a-z]\w{0,4}[:(]\d+[:,)]"
)
_SUCCESS = re.compile(r"^\W*(?:ok|pass(?:ed)?)\b|^\W*[✓✔]|\b(?:ok|passed)\W*(?:\d+%\W*)?$")
_DIGITS = re.compile(r"\d+")
_HEAD, _TAIL = 3, 20
_BEFORE, _AFTER, _LONGEST_BLOCK = 2, 3, 25
_LONGEST_LINE = 1000


def identity(text: str) -> str:
    return text


def head_tail(text: str, lines: int = 50) -> str:
    """The first and the last lines."""
    found = text.removesuffix("\n").split("\n")
    if len(found) <= 2 * lines:
        return text
    return "\n".join(
        [*found[:lines], f"[{len(found) - 2 * lines} lines left out]", *found[-lines:]]
    )


def errors(text: str) -> str:
    """Failures with their context, and both ends, without colour, blank lines or repeats."""
    lines = [line.rstrip() for line in without_colour(text).splitlines() if line.strip()]
    failures = {number for number, line in enumerate(lines) if _is_failure(line)}
    kept = {*range(_HEAD), *range(len(lines) - _TAIL, len(lines))}
    for number in failures:
        kept.update(range(number - _BEFORE, _end_of_block(lines, number)))
    output: list[str] = []
    for is_kept, run in groupby(range(len(lines)), kept.__contains__):
        numbers = list(run)
        output += _folded(lines, numbers, failures) if is_kept else [f"[{len(numbers)} lines]"]
    return "\n".join(output)


def _is_failure(line: str) -> bool:
    start = line[:_LONGEST_LINE].lower()
    return bool(_FAILURE.search(start)) and not _SUCCESS.search(start)


def _end_of_block(lines: list[str], number: int) -> int:
    """A failure's block is the next few lines, and those after them that are indented."""
    end, limit = number + 1 + _AFTER, min(number + _LONGEST_BLOCK, len(lines))
    while end < limit and lines[end][0].isspace():
        end += 1
    return end


def _folded(lines: list[str], numbers: list[int], failures: set[int]) -> Iterator[str]:
    def shape(number: int) -> str:
        # Failures that differ in a number are different failures.
        return lines[number] if number in failures else _DIGITS.sub("0", lines[number])

    for _, run in groupby(numbers, shape):
        alike = [_shortened(lines[number]) for number in run]
        yield from alike if len(alike) <= 3 else (alike[0], f"[{len(alike) - 2} alike]", alike[-1])


def _shortened(line: str) -> str:
    half = _LONGEST_LINE // 2
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} […] {line[-half:]}"
