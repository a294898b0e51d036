"""The waiver of new labels covers the labels, and nothing else."""

from attrs import evolve

from benchgate import RELABELLED, Change, judge
from helpers import card


def judged(new, base, **edited):
    """The case q001 on main is q002 in the change."""
    baseline = evolve(card(base), change=Change(**edited))
    return judge(card(new), baseline, rules=["no-regressions"], waivers={RELABELLED: "agreed"})


def test_it_covers_a_relabelled_case_and_no_reworded_one():
    assert judged("PFP", "PPF", relabelled={"q002": "q001"})
    assert judged("PFP", "PPF", reworded={"q002": "q001"}).verdict == "fail"


def test_it_does_not_cover_an_answer_that_is_wrong_under_both_labels():
    assert judged("PFF", "PPF", relabelled={"q002": "q001"}).verdict == "fail"
