"""A folder of JUnit files, as Surefire and Gradle leave one."""

import gzip
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchgate import SIZE_LIMIT, BadInput, Source, Status, blamed_on
from benchgate.text import count, some

from ._junit_report import Report
from ._junit_xml import HEAD_SIZE, parsed, starts_like_junit
from .foreign import text


def holds_junit(folder: Path) -> bool:
    return any(file.match("TEST-*.xml") or _may_be_junit(file) for file in _files(folder))


def reports_in(source: Source) -> tuple[list[Report], list[str]]:
    """The folder's reports, and notes on what was left out."""
    reports: dict[str, Report] = {}
    others, notes = [], []
    for name, data in _contents(source.path).items():
        with blamed_on(name):
            # Only once it is known to be whole can a file be taken for something else.
            root = parsed(data)
            if starts_like_junit(data) or root.tag in ("testsuite", "testsuites"):
                reports[name] = Report(root, source)
            else:
                others.append(name)
    if others:
        notes.append(f"left out {count(len(others), 'file')} of other XML ({some(others)}).")
    for aggregate, parts in _aggregates(reports):
        notes.append(f"{aggregate} repeats the tests of {some(parts)}, which count once.")
        for part in parts:
            # Its gaps stay, since the aggregate may not tell of them.
            reports[part].tests = []
    return list(reports.values()), notes


def _files(folder: Path) -> list[Path]:
    """All files below it, through links too."""
    files: list[Path] = []
    due, seen = [folder], set()
    for each in due:
        if each.resolve() in seen:
            continue
        seen.add(each.resolve())
        try:
            entries = sorted(each.iterdir())
        except OSError as error:
            raise BadInput(f"{each}: cannot be read: {error.strerror}") from None
        for entry in entries:
            (due if entry.is_dir() else files).append(entry)
    # macOS keeps a file's attributes beside it under such a name.
    return [file for file in files if not file.name.startswith("._")]


def _may_be_junit(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as opened:
            return starts_like_junit(opened.read(HEAD_SIZE))
    except (OSError, EOFError, zlib.error):
        # Reading it will say what is wrong.
        return True


def _contents(folder: Path) -> dict[str, bytes]:
    """By name, each file that is or should be XML."""
    contents: dict[str, bytes] = {}
    size = 0
    for file in _files(folder):
        if not (file.name.lower().endswith((".xml", ".xml.gz")) or _may_be_junit(file)):
            continue
        data = Source(file).data
        size += len(data)
        if size > SIZE_LIMIT:
            raise BadInput("its files together are over the limit of 1 GiB; split it")
        name = text(file.relative_to(folder).as_posix())
        # `gzip --keep` leaves a file twice.
        if contents.get(name.removesuffix(".gz")) != data:
            contents[name] = data
    return contents


def _aggregates(reports: Mapping[str, Report]) -> Iterator[tuple[str, list[str]]]:
    """Each file that gathers the tests of others, with the same results, and those others."""
    listed = {
        name: Counter((test.name, test.result.status) for test in report.tests)
        for name, report in reports.items()
        if report.tests
    }
    starting_with: defaultdict[tuple[str, Status], list[str]] = defaultdict(list)
    for name, tests in listed.items():
        starting_with[next(iter(tests))].append(name)
    largest_first = sorted(listed, key=lambda name: -listed[name].total())
    gathered: set[str] = set()
    for name in largest_first:
        if name in gathered:
            continue
        others = (other for test in listed[name] for other in starting_with.get(test, ()))
        candidates = {o: listed[o] for o in others if o != name and o not in gathered}
        parts = _parts_of(listed[name], candidates)
        # Two files of one kind that merely agree are two runs, or two modules.
        wraps = not reports[name].is_one_suite and any(reports[p].is_one_suite for p in parts)
        if len(parts) > 1 or wraps:
            gathered.update([name, *parts])
            yield name, parts


def _parts_of(
    whole: Counter[tuple[str, Status]], candidates: Mapping[str, Counter[tuple[str, Status]]]
) -> list[str]:
    left, parts = whole.copy(), []
    for name, tests in candidates.items():
        if all(left[test] >= number for test, number in tests.items()):
            left.subtract(tests)
            parts.append(name)
    return parts
