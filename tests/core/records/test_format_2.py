"""What format 2 adds to a scorecard: its kind, numbers beside a status, and timings."""

import json
import math

import jsonschema
import pytest
from attrs import evolve

from benchgate import (
    BadInput,
    Definition,
    Outcome,
    RowCard,
    Scorecard,
    Shard,
    Status,
    Usage,
    dumps,
    judge,
    load,
    loads,
    save,
)
from helpers import ROOT, card

GRADED = Scorecard(
    "answers",
    "model",
    [
        Outcome(
            "a",
            Status.PASSED,
            usage=Usage(10, 2, "small", cached_tokens=8),
            scores={"helpful": 7.5},
            costs={"api_calls": 2},
            tags={"topic": "tax"},
            seconds=0.25,
        ),
        Outcome("b", None, scores={"helpful": 1, "harm": 0}),
    ],
    Definition(ranges={"helpful": (1, 10), "harm": (1, 0)}),
)


def with_first(**changes):
    first, *rest = GRADED.outcomes
    return evolve(GRADED, outcomes=[evolve(first, **changes), *rest])


def test_numbers_survive_a_round_trip_and_meet_the_schema(cli):
    again = loads(dumps(GRADED))
    assert again == GRADED
    assert [outcome.seconds for outcome in again.outcomes] == [0.25, None]
    jsonschema.validate(json.loads(dumps(GRADED)), cli("schema").json)


def test_a_stored_card_with_numbers_opens_whole():
    stored = load(ROOT / "tests/fixtures/numbers-v2.json")
    assert stored == GRADED
    assert stored.outcomes[0].seconds == 0.25


def test_timings_are_the_only_line_that_two_equal_runs_do_not_share():
    ours, theirs = dumps(GRADED).splitlines(), dumps(with_first(seconds=9.0)).splitlines()
    differing = [one for one, other in zip(ours, theirs, strict=True) if one != other]
    assert differing == ['  "timings": [0.25,null]']


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d["outcomes"][0]["scores"].update(helpful=11), "'a'.*11.0.*outside its range"),
        (lambda d: d["outcomes"][1]["scores"].update(harm=-1), "'b'.*outside its range"),
        (lambda d: d["outcomes"][0]["scores"].update(wit=1), "'wit' has no range"),
        (lambda d: d["outcomes"][0]["costs"].update(api_calls=-1), "must be 0 or more"),
        (lambda d: d["outcomes"][1].pop("scores"), "neither a status nor a score"),
        (lambda d: d["outcomes"][0]["usage"].update(cached_tokens=11), "cannot be more"),
        (lambda d: d["definition"]["ranges"].update(harm=[0, 0]), "two different"),
        (lambda d: d["timings"].pop(), "timings: has 1, for 2 outcomes"),
        (lambda d: d.update(kind="others"), "kind"),
    ],
)
def test_a_number_that_cannot_be_is_bad_input(edit, message):
    edit(document := json.loads(dumps(GRADED)))
    with pytest.raises(BadInput, match=message):
        loads(json.dumps(document))


@pytest.mark.parametrize(
    "changes", [{"scores": {"helpful": math.nan}}, {"costs": {"cost": math.inf}}, {"seconds": -1}]
)
def test_a_card_that_could_not_be_read_back_is_not_written(changes):
    with pytest.raises(BadInput, match="outcome 'a'"):
        dumps(with_first(**changes))


@pytest.mark.parametrize("rule", ["no-regressions", "passes:no-worse=100pt", "passes:floor=0%"])
def test_a_score_alone_is_no_pass_or_fail(rule):
    verdict = judge(GRADED, evolve(GRADED, subject="old"), rules=[rule], counts_only=True)
    assert verdict.exit_code == 3
    assert "no pass or fail for 1 case" in verdict.checks[0].reason


def test_a_score_alone_is_shown_as_no_pass(cli):
    save(GRADED, "card.json")
    assert "2 of 2 scored" in cli("show", "card.json").out
    assert "<skipped" in cli("show", "card.json", "--format", "junit").out


def test_scores_on_other_ranges_are_not_compared():
    ours, theirs = (card("PP", definition=Definition(ranges={"wit": (0, n)})) for n in (1, 5))
    [check] = judge(ours, theirs, rules=["no-regressions"]).checks
    assert "the range of wit is '0..1' against '0..5'" in check.reason


def test_outcomes_cannot_be_changed_through_what_they_share():
    with pytest.raises(TypeError, match="cannot be changed"):
        Outcome("a", Status.PASSED).values["key"] = 1


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("calibration", RowCard),
        ("done", RowCard),
        ("ratchet", RowCard),
        ("route-bench", Scorecard),
        ("scorecard", Scorecard),
    ],
)
def test_a_format_1_card_is_upgraded_to_its_kind_and_loses_nothing(name, kind):
    path = ROOT / f"tests/fixtures/{name}-v1.json"
    upgraded = loads(dumps(load(path)))
    assert type(upgraded) is kind
    then, now = json.loads(path.read_text()), json.loads(dumps(upgraded))
    assert (then.pop("version"), now.pop("version")) == (1, 2)
    del now["kind"], now["definition"]["conditions"]
    assert now == then


def test_rows_are_not_judged_as_cases():
    rows = RowCard("checklist", "x", card("PP").outcomes)
    with pytest.raises(BadInput, match="holds rows, and floor=50% judges cases"):
        judge(rows, rules=["floor=50%"])
    assert rows.beats(evolve(rows, outcomes=card("FF").outcomes)) is None
    assert not rows.meets(0.5)


@pytest.mark.parametrize(
    ("stored", "shard"), [([2, 3], Shard(2, 3)), ([4, 3], None), ("2/3", None), (None, None)]
)
def test_a_shard_is_typed_or_unknown(stored, shard):
    assert card("P", provenance={"shard": stored}).origin.shard == shard
