"""Pairs that look like a win and are none. Each goes through the CLI."""

import json

import pytest

from helpers import card, saved, table, write

BASE = "P" * 15 + "F" * 26
GOOD = "P" * 35 + "F" * 6


@pytest.fixture(params=["tables", "scorecards"])
def judge_runs(request, cli):
    def judge(new, base, *options):
        if request.param == "tables":
            return cli("judge", table("new.csv", new), table("base.csv", base), *options)
        return cli("judge", *saved(card(new), card(base)), *options)

    return judge


def test_the_untouched_pair_passes(judge_runs):
    assert judge_runs(GOOD, BASE).code == 0


@pytest.mark.parametrize(
    ("new", "base", "options", "code", "message"),
    [
        pytest.param(GOOD[:10], BASE, [], 3, "has 10 cases and the baseline 41", id="10 of 41"),
        pytest.param(GOOD[:35], BASE, [], 3, "only the baseline has q035", id="failures left out"),
        pytest.param(GOOD[:35] + "?" * 6, BASE, [], 3, "never ran 6", id="cut short"),
        pytest.param(GOOD[:35] + "S" * 6, BASE, [], 3, "only one side skipped", id="skipped"),
        pytest.param("", BASE, [], 3, "challenger has no cases", id="empty challenger"),
        pytest.param(GOOD, "", [], 3, "baseline has no cases", id="empty baseline"),
        pytest.param("", "", ["--rule", "no-regressions"], 3, "no cases", id="both empty"),
        pytest.param(
            "P" * 80 + "F" * 20, "E" * 30 + "P" * 50 + "F" * 20, [], 3, "q000", id="base errs"
        ),
        pytest.param(
            "P" * 70 + "E" * 30, "P" * 20 + "F" * 80, [], 1, "errors on 30", id="new errs"
        ),
        pytest.param("P" * 100, "E" * 30 + "F" * 70, [], 3, "too many", id="base had an outage"),
        pytest.param("P" * 31 + "F" * 10, "P" * 30 + "F" * 11, [], 4, "chance", id="31 and 30"),
        pytest.param("P" * 20, "P" * 20, ["--rule", "no-worse=2pt"], 4, "190 cases", id="20 ties"),
        pytest.param(
            "P" + "S" * 49,
            "P" + "S" * 49,
            ["--rule", "no-regressions"],
            3,
            "49 of 50",
            id="49 skipped",
        ),
        pytest.param(
            "F" * 500, "F" * 500, ["--rule", "no-worse=2pt"], 4, "passed no case", id="both broken"
        ),
    ],
)
def test_runs(judge_runs, new, base, options, code, message):
    ran = judge_runs(new, base, *options)
    assert ran.code == code
    assert message in ran.said


@pytest.mark.parametrize(
    ("old", "new", "code", "message"),
    [
        ("q040", "z040", 3, "only the challenger has z040"),
        ("sum 7,", "an easier sum,", 3, "content or group of 1 case does not (q007)"),
        ("q040", "q000", 2, "new.csv, line 42: the id 'q000' is also on line 2"),
        ("sum 7,1", "sum 7,NaN", 2, "new.csv, line 9: `passed` must be true or false"),
        ("sum 7,1", "sum 7,0.7", 2, "new.csv, line 9"),
        ("sum 7,1", "sum 7,", 2, "new.csv, line 9: `passed` is empty"),
    ],
)
def test_edited_tables(cli, old, new, code, message):
    write("new.csv", table("new.csv", GOOD).read_text().replace(old, new))
    ran = cli("judge", "new.csv", table("base.csv", BASE))
    assert ran.code == code
    assert message in ran.said


def test_another_suite(cli):
    ran = cli("judge", *saved(card(GOOD, suite="easy"), card(BASE)))
    assert ran.code == 3
    assert "'easy' and the baseline 'sums'" in ran.said


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
def test_a_scorecard_that_holds_no_number(cli, tmp_path, number):
    new, base = saved(card(GOOD, metrics={"accuracy": 0.125}), card(BASE))
    write(new, (tmp_path / new).read_text().replace("0.125", number))
    ran = cli("judge", new, base)
    assert ran.code == 2
    assert "new.json" in ran.err


@pytest.mark.parametrize("form", ["csv", "jsonl", "json"])
def test_no_part_of_a_failing_file_passes(cli, tmp_path, form):
    """The last case is the one that fails the gate."""
    new, base = "PPPPPPE", "FFFFFFF"
    if form == "csv":
        paths = table("new.csv", new), table("base.csv", base)
    elif form == "json":
        paths = saved(card(new), card(base))
    else:
        rows = [
            {"P": {"passed": True}, "F": {"passed": False}}.get(s, {"passed": False, "error": "x"})
            for s in new + base
        ]
        lines = [json.dumps({"id": n % 7, **row}) + "\n" for n, row in enumerate(rows)]
        paths = write("new.jsonl", "".join(lines[:7])), write("base.jsonl", "".join(lines[7:]))
    whole = (tmp_path / paths[0]).read_bytes()
    assert cli("judge", *paths).code == 1
    for end in range(len(whole)):
        if end > len(whole) - 60 or whole[end - 1 : end] == b"\n" or end % 17 == 0:
            write(paths[0], whole[:end])
            assert cli("judge", *paths).code != 0, whole[:end]


@pytest.mark.parametrize("other", ["new.csv", "./new.csv", "link.csv"])
def test_one_path_as_both_sides(cli, tmp_path, other):
    (tmp_path / "link.csv").symlink_to(table("new.csv", GOOD))
    ran = cli("judge", "new.csv", other, "--rule", "no-regressions")
    assert ran.code == 2
    assert "both sides" in ran.err


GATE = '[gates.g]\nsuite = "route-bench"\nchallenger = "keywords"\n'


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (GATE + "rules = []", "the list of rules is empty"),
        (GATE + 'baseline = "keywords"\nrules = ["no-regressions"]', "both sides"),
        (GATE + 'rules = ["errors=5%"]', "beats=10pt needs a `baseline`"),
        ("[gates]", "no gate is configured"),
        ("", "no gate is configured"),
        (None, "no gate is configured"),
    ],
)
def test_a_gate_that_asks_nothing(cli, config, message):
    if config is not None:
        write("benchgate.toml", config)
    ran = cli("gate")
    assert ran.code == 2
    assert message in ran.err


def test_no_command_is_no_pass(cli):
    assert cli().code == 2
