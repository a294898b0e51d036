"""A rule that cannot fail is no rule; and an outage is not a wrong answer."""

import asyncio
import csv
import time
from typing import ClassVar

import pytest
from attrs import evolve, frozen
from hypothesis import given, strategies as st

import benchgate
from benchgate import Case, Outcome, Result, Scorecard, Status, Suite, judge, units_of
from helpers import ROOT, card, requests_file, saved, write


def repeated(run, times):
    outcomes = [evolve(o, repeat=n) for o in card(run).outcomes for n in range(times)]
    return Scorecard("sums", "subject", outcomes)


def test_few_groups_do_not_hide_a_collapse(cli, shared):
    for name, system in (("new.csv", "qwen2-5-coder-32b-instruct"), ("base.csv", "sonnet-4-5")):
        file = shared / f"data/swebench/with_cost/{system}.csv"
        rows = [
            row
            for row in csv.DictReader(file.read_text().splitlines())
            if "django" not in row["repo"]
        ]
        write(
            name,
            "id,passed,group\n" + "".join(f"{r['id']},{r['passed']},{r['repo']}\n" for r in rows),
        )
    ran = cli("judge", "new.csv", "base.csv", "--rule", "no-clear-drop", "--format", "json")
    assert ran.json["comparison"]["difference_points"] < -50
    assert ran.code in (1, 4)


def test_where_only_the_groups_prevent_a_fail_it_is_inconclusive():
    new, base = (
        evolve(side, outcomes=[evolve(o, group=o.id[:3]) for o in side.outcomes])
        for side in (card("F" * 30 + "P" * 30), card("P" * 60))
    )
    assert judge(new, base, rules=["no-clear-drop"]).verdict == "inconclusive"


@pytest.mark.parametrize("times", [5, 50])
def test_more_repeats_do_not_pass_a_steady_drop(times):
    base = repeated("P" * 10, times)
    slipping = [evolve(o, status=Status.FAILED) if o.repeat % 5 == 0 else o for o in base.outcomes]
    verdict = judge(evolve(base, outcomes=slipping), base, rules=["no-clear-drop"])
    assert verdict.verdict == "inconclusive"


@pytest.mark.parametrize("rule", ["beats", "no-worse=30pt"])
def test_cases_of_one_content_are_one_piece_of_evidence_whatever_their_ids(rule):
    new, base = (
        evolve(side, outcomes=[evolve(o, digest="same") for o in side.outcomes])
        for side in (card("P" * 30), card("F" * 30))
    )
    assert judge(new, base, rules=[rule]).verdict == "inconclusive"


@given(st.lists(st.tuples(st.sampled_from([None, *"abcd"]), st.sampled_from([None, *"vwxyz"]))))
def test_a_unit_is_all_that_groups_and_contents_connect(rows):
    cases = [Outcome(str(n), Status.PASSED, group=group) for n, (group, _) in enumerate(rows)]
    units = units_of(cases, [content for _, content in rows])
    expected = [{n} for n in range(len(rows))]
    for one, ours in enumerate(rows):
        for other, theirs in enumerate(rows):
            if any(a is not None and a == b for a, b in zip(ours, theirs, strict=True)):
                joined = expected[one] | expected[other]
                expected = [joined if n in joined else unit for n, unit in enumerate(expected)]
    assert [{n for n, name in enumerate(units) if name == unit} for unit in units] == expected


def test_identical_repeats_narrow_no_interval(cli):
    once, often = saved(repeated("PPPPPPPPFF", 1), repeated("PPPPPPPPFF", 50))
    for name in (once, often):
        assert "95% interval 49.0% to 94.3%" in cli("show", name).said


@pytest.mark.parametrize("sides", [2, 1])
def test_label_loss_needs_labels_and_a_baseline(cli, sides):
    files = saved(card("PF"), card("PP"))[:sides]
    assert cli("judge", *files, "--rule", "floor=1%", "--rule", "label-loss=25%").code == 2


RULES = """
import benchgate
class Above(benchgate.Rule):
    name, settings = "above", {"threshold": float}
    def check(self, trial):
        return self.fails(f"at {trial.settings.get('threshold', 0.5)}", sections=self.drawn)
    drawn = tuple(benchgate.Table("Same title", ["a"], [(word,)]) for word in ("first", "second"))
class Quiet(benchgate.Rule):
    name, guard, guards = "quiet", True, ()
    def check(self, trial): return self.passes("all is well")
@benchgate.hookimpl
def benchgate_rules(): return [Above, Quiet]
"""


@pytest.fixture
def plugin():
    write("ours.py", RULES), write("benchgate.toml", "plugins = ['ours.py']")
    return saved(card("PPF"), card("PPP"))


def test_a_setting_reaches_whoever_declares_it_or_is_an_error(spawn, plugin):
    assert "at 0.9" in spawn("judge", *plugin, "--rule", "above", "--set", "threshold=0.9").said
    assert spawn("judge", *plugin, "--set", "threshold=0.9").code == 2
    assert spawn("show", plugin[0], "--set", "scorer=x").code == 2


def test_sections_may_share_a_title(spawn, plugin):
    sections = spawn("judge", *plugin, "--rule", "above", "--format", "json").json["sections"]
    assert [section["rows"] for section in sections] == [[["first"]], [["second"]]]


def test_a_guard_with_no_guards_hides_no_totals_and_disables_no_waiver(spawn, plugin):
    ran = spawn(
        "judge", *plugin, "--rule", "no-regressions", "--rule", "quiet", "--waive", "q002=x"
    )
    assert (ran.code, "2 of 2 passed" in ran.said) == (0, True)


def test_a_plugin_may_have_a_table_of_its_own(spawn, plugin):
    gate = "[gates.g]\nsuite = 'route-bench'\nchallenger = 'keywords'\nrules = ['floor=1%']"
    write("benchgate.toml", f"plugins = ['ours.py']\n{gate}\n[ours]\nlevel = 1")
    assert "floor=1%" in spawn("gate").out
    write("benchgate.toml", f"plugins = ['ours.py']\n{gate}\n[gate.other]\nsuite = 'x'")
    assert "Did you mean 'gates'" in spawn("gate").err


@frozen
class Words(Suite):
    name = "words"
    baselines: ClassVar = {"same": str}
    weight: int = 1

    def cases(self, source):
        return [Case(f"w{n:02}", str(n), str(n)) for n in range(50)]

    def score(self, case, subject):
        return Result(subject(case.input).value.strip() == case.expected)


def test_a_broken_scorer_stops_the_run_early_and_is_named():
    class Broken(Words):
        def score(self, case, subject):
            return subject(case.input).valeu

    asked = []
    with pytest.raises(benchgate.FatalError, match=r"the scorer of words broke.*valeu"):
        benchgate.run(Broken, asked.append)
    assert len(asked) == 5


def test_one_answer_that_it_cannot_take_costs_one_case_and_a_subjects_error_is_its_own():
    found = benchgate.run(Words, lambda text: None if text == "0" else str(1 // (int(text) - 1)))
    first, second, *_ = (outcome.detail for outcome in found.outcomes)
    assert first.startswith("the scorer broke: AttributeError")
    assert (second.startswith("ZeroDivisionError"), found.errors) == (True, 2)


def test_a_pipeline_whose_first_command_broke_has_not_answered():
    cases = write("cases.jsonl", '{"id": "a", "text": "boom", "facts": ["boom"]}')
    assert benchgate.run("reduce-bench", "cmd:sh -c 'no-such-tool | cat'", cases).errors == 1


def test_a_price_that_lacks_its_unit_saves_nothing():
    cases = write("cases.jsonl", '{"id": "a", "text": "boom", "facts": ["boom"]}')
    prices = {"incumbent_price": "3", "replacement_price": "3/M"}
    assert (
        judge(benchgate.run("reduce-bench", "identity", cases), settings=prices).verdict
        == "refused"
    )


WEIGHED = """
import attrs, benchgate
@attrs.frozen
class Weighed(benchgate.Suite):
    name, baselines = "weighed", {"same": str}
    weight: int = 1
    def definition(self): return {}
    def cases(self, source): return [benchgate.Case(word, word) for word in "ab"]
    def score(self, case, subject): return benchgate.Result(True)
    def metrics(self, card): return {"total": self.weight * card.passed}
@benchgate.hookimpl
def benchgate_suites(): return [Weighed]
"""


@pytest.mark.slow
def test_merge_works_out_metrics_with_the_runs_own_settings(spawn):
    write("ours.py", WEIGHED), write("benchgate.toml", "plugins = ['ours.py']")
    for n in (1, 2):
        options = ["--set", "weight=7", "--shard", f"{n}/2", "--out", f"{n}.json"]
        spawn("run", "weighed", "--subject", "same", *options)
    assert spawn("merge", "1.json", "2.json").json["metrics"] == {"total": 14}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("blocks", [False, True])
def test_an_async_subject_has_its_timeout_with_any_number_of_jobs(jobs, blocks):
    async def slow(text):
        time.sleep(0.05) if blocks else await asyncio.sleep(20)
        return "code", 1

    found = benchgate.run("route-bench", slow, requests_file(cases=2), timeout=0.02, jobs=jobs)
    assert [outcome.detail[:22] for outcome in found.outcomes] == ["timed out after 0.02 s"] * 2


@pytest.mark.slow
def test_a_gate_that_stops_early_and_resumes_prints_its_verdict_to_standard_output(spawn):
    keys = "suite = 'route-bench'\ncases = 'cases.csv'\nchallenger = 'cmd:echo code 1'"
    write(
        "benchgate.toml",
        f"[gates.g]\n{keys}\nbaseline = 'cmd:sh base.sh'\nrules = ['no-clear-drop']",
    )
    write("base.sh", "read word _; [ -e mended -o $word = code ] && echo $word 1"), requests_file()
    spawn("gate"), write("mended", "")
    assert (
        spawn("gate", "--stop-early", "--retry-errors", "--format", "json").json["verdict"]
        == "fail"
    )


@pytest.mark.parametrize("form", ["markdown", "junit", "html"])
def test_a_calibration_is_no_count_of_passes(cli, form):
    said = cli("show", ROOT / "tests/fixtures/calibration-v1.json", "--format", form).said
    assert " passed" not in said
    assert form != "junit" or 'tests="1"' in said
