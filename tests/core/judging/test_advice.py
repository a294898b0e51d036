"""A check tells what was found apart from what to do next."""

import pickle

import pytest
from attrs import evolve

from benchgate import Answer, Change, Check, Refused, Verdict, judge, plugins
from helpers import card


@pytest.mark.parametrize(
    ("new", "base", "rule", "advice"),
    [
        ("PF", "PP", "no-regressions", "Look at the lost cases."),
        ("PE", "PP", "errors", "Fix that and run again."),
        ("PF", "PP", "floor=90%", "`benchgate show` lists the failures."),
        ("PP", "PPP", "beats", "Run both on the same cases, to the end."),
        ("PP", "EE", "no-regressions", "Fix that and run it again."),
        ("PP", "PP", "cheaper", "An unknown cost is not 0: record it for every case."),
        ("F?", "PP", "no-regressions", "Look at the lost cases."),
    ],
)
def test_the_reason_is_the_finding_and_the_advice(new, base, rule, advice):
    checks = judge(card(new), card(base), rules=[rule]).checks
    [check] = [check for check in checks if check.advice == advice]
    assert check.reason == f"{check.finding} {advice}"


def test_a_finding_on_some_of_the_cases_keeps_its_advice():
    base = evolve(card("PP"), change=Change(added=("q001",)))
    check = judge(card("PF"), base, rules=["no-regressions"]).checks[0]
    assert check.finding == "with 1 new case lost, loses 1 case (q001)."
    assert check.advice == "Look at the lost cases."


def test_one_string_is_a_finding_with_no_advice():
    check = Check("own", Answer.FAIL, "it is slow. Speed it up.")
    assert (check.finding, check.advice) == (check.reason, "")
    shown = plugins().writers["markdown"]().verdicts([Verdict((check,))])
    assert "it is slow. Speed it up." in shown
    assert "What to do" not in shown


def test_a_refusal_has_both_parts_in_any_process():
    refusal = pickle.loads(pickle.dumps(Refused("they differ.", advice="Run both.")))
    assert (str(refusal), refusal.advice) == ("they differ. Run both.", "Run both.")
    assert (str(Refused("they differ.")), Refused("they differ.").advice) == ("they differ.", "")
