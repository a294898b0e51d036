import json

import pytest

from benchgate import Refused, load, pair
from helpers import write

IDS = [f"demo-{n}" for n in range(50)]


def report(name, resolved, submitted=IDS[:10], **more):
    lists = {
        "submitted_ids": submitted,
        "resolved_ids": submitted[:resolved],
        "unresolved_ids": submitted[resolved:],
        "incomplete_ids": sorted(set(IDS) - set(submitted)),
        "empty_patch_ids": [],
        "error_ids": [],
    }
    totals = {"schema_version": 2, "total_instances": len(IDS), "resolved_instances": resolved}
    return write(name, json.dumps(totals | lists | more))


@pytest.mark.parametrize("rest", [["base"], ["--rule", "floor=90%"]])
def test_a_subset_is_judged_only_when_it_was_planned(cli, rest):
    report("base", 1)
    judge = ["judge", report("new", 9), *rest]
    ran = cli(*judge)
    assert (ran.code, "add the rule cases=10" in ran.said) == (3, True)
    ran = cli(*judge, "--rule", "cases=10")
    assert (ran.code, "the other 40 of 50 instances" in ran.said) == (0, True)
    ran = cli(*judge, "--rule", "cases=11")
    assert (ran.code, "never ran 40 of its 50" in ran.said) == (3, True)


def test_pair_gives_the_readers_own_refusal():
    with pytest.raises(Refused, match="add the rule cases=10"):
        pair(load(report("new", 9)), load(report("base", 1)))


@pytest.mark.parametrize("theirs", [IDS[1:11], IDS[:11], IDS[:9], IDS])
def test_other_subsets_are_never_intersected(cli, theirs):
    sides = report("new", 9), report("base", 1, theirs)
    ran = cli("judge", *sides, "--rule", "cases=10")
    assert (ran.code, "demo-" in ran.said) == (3, True)


@pytest.mark.parametrize(
    "more",
    [
        {"error_instances": 1},
        {"unresolved_instances": 2},
        {"completed_instances": 11},
        {"submitted_ids": IDS[:11]},
        {"total_instances": 51},
    ],
)
def test_totals_that_tell_of_more_stop_a_pass_of_a_subset_too(cli, more):
    rules = ["--rule", "floor=10%", "--rule", "cases=10"]
    assert cli("judge", report("new", 9, **more), *rules).code == 3


def test_a_broken_environment_is_an_error():
    card = load(report("new", 8, infra_failure_ids=[IDS[9]]))
    assert (card.passed, card.failed, card.errors) == (8, 1, 1)
