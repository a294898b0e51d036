"""No file, however damaged, gives a reader or the judge a traceback."""

import json
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings, strategies as st

from benchgate import BadInput, describe, dumps, judge, load, plugins
from helpers import ROOT, write

DOCUMENTS = [
    "results/inspect/errors.json",
    "results/promptfoo/errors.json",
    "results/hyperfine/errors.json",
    "results/pytest-benchmark/errors.json",
    "data/swebench-reports/baseline.eval.json",
    *sorted((ROOT / "tests/fixtures").glob("*.json")),
]
ODD_VALUES = [None, True, -1, 0, 0.5, 1e308, 10**400, float("nan"), "", "\ud800", [], [[]], {}]
GONE = object()


def survives(file):
    with suppress(BadInput):
        found = load(file)
        assert dumps(load(write("again.json", dumps(found).encode()))) == dumps(found)
        for writer in plugins().writers.values():
            writer().scorecard(found, describe(found))
        verdict = judge(found, None if found.rules == ("calibration",) else found)
        for writer in plugins().writers.values():
            writer().verdicts([verdict])


def places(value, within=()):
    """The way to each value, through the first item of each list."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield (*within, key)
            yield from places(item, (*within, key))


@cache
def document(path):
    found = json.loads(path.read_text())
    return found, [place for place in places(found) if len(place) <= 6]


def replaced(value, place, new):
    key, *rest = place
    copy = value.copy()
    copy[key] = replaced(value[key], rest, new) if rest else new
    if copy[key] is GONE:
        del copy[key]
    return copy


@pytest.mark.slow
@pytest.mark.parametrize("name", DOCUMENTS, ids=lambda name: "/".join(str(name).split("/")[-2:]))
@settings(max_examples=30)
@given(data=st.data(), odd=st.sampled_from([*ODD_VALUES, GONE]))
def test_any_value_in_any_place(shared, name, data, odd):
    whole, ways = document(shared / name)
    damaged = replaced(whole, data.draw(st.sampled_from(ways)), odd)
    survives(write("file", json.dumps(damaged).encode()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "member"),
    [
        ("harbor/oracle", "result.json"),
        ("harbor/oracle", "lock.json"),
        ("harbor/oracle", "one__*/result.json"),
        ("lm-eval/errors", "results_*"),
    ],
)
@settings(max_examples=30)
@given(data=st.data(), odd=st.sampled_from([*ODD_VALUES, GONE]))
def test_any_value_in_any_file_of_a_folder(shared, folder, member, data, odd):
    original = shared / "results" / folder
    for file in original.rglob("*.json*"):
        write("run" / file.relative_to(original), file.read_bytes())
    whole, ways = document(file := min(original.glob(member)))
    damaged = replaced(whole, data.draw(st.sampled_from(ways)), odd)
    write("run" / file.relative_to(original), json.dumps(damaged).encode())
    survives("run")


@pytest.mark.parametrize(
    "name", ["inspect/errors.eval", "pytest/errors.xml", "lm-eval/errors/samples_*"]
)
@settings(max_examples=30)
@given(start=st.integers(0, 10**6), length=st.integers(0, 20), junk=st.binary(max_size=6))
def test_any_bytes_in_any_place(shared, name, start, length, junk):
    data = next(shared.glob(f"results/{name}")).read_bytes()
    start %= len(data)
    survives(write("file", data[:start] + junk + data[start + length :]))
