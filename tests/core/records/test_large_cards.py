"""Cards and tables of several blocks give what small ones do."""

import json
from random import Random

import pytest
from attrs import evolve

import benchgate
from benchgate import BadInput, Definition, Outcome, Outcomes, Scorecard, Status, Usage
from helpers import write

MANY = 2500


def outcomes(count=MANY):
    """In no order, and with fields that only late ones have."""
    listed = [
        Outcome(
            f"c{n // 2:05}",
            Status.PASSED if n % 3 else Status.FAILED,
            repeat=n % 2,
            detail="é" * (n % 3),
            values={"deep": [{"id": n}, {"id": 0}]} if n % 5 else {},
            usage=Usage(n, 1) if n > 2000 else None,
            scores={"s": n / count},
            tags={"topic": f"t{n % 4}"},
            seconds=n / 8 if n % 7 else None,
        )
        for n in range(count)
    ]
    return listed, Random(0).sample(listed, count)


def large(listed):
    return Scorecard("s", "me", listed, Definition(ranges={"s": (0.0, 1.0)}))


def test_outcomes_are_a_sequence_like_any_other():
    ordered, shuffled = outcomes()
    held = large(shuffled).outcomes
    assert list(held) == ordered
    assert [(o.tags, o.seconds) for o in held] == [(o.tags, o.seconds) for o in ordered]
    for index in (0, 1023, 1024, -1):
        assert held[index] == ordered[index]
    for part in (slice(1000, 1100), slice(None, None, -700), slice(5, 5)):
        assert held[part] == tuple(ordered[part])
    assert held[2000:][::2][3] == ordered[2006]
    assert held[:1] + held[-1:] == (ordered[0], ordered[-1])
    assert (held.has("usage"), held[:2000].has("usage"), held.has("group")) == (True, False, False)
    with pytest.raises(IndexError):
        held[MANY]
    with pytest.raises(TypeError):
        held.add_columns({"id": ["late"], "status": [Status.PASSED]})


def test_a_field_that_only_late_outcomes_have_stays_with_them():
    listed, _ = outcomes()
    assert list(Outcomes(listed)) == listed


def test_parts_of_any_length_are_joined_in_their_order():
    listed, _ = outcomes()
    assert list(Outcomes.joined([Outcomes(listed[:100]), Outcomes(listed[100:])])) == listed


@pytest.mark.parametrize(
    "layout", [str, *(lambda text, n=n: json.dumps(json.loads(text), indent=n) for n in (0, 1, 2))]
)
def test_a_card_opens_whole_in_any_layout(layout):
    card = large(outcomes()[1])
    text = benchgate.dumps(card)
    assert benchgate.dumps(benchgate.loads(layout(text))) == text


def test_damage_late_in_a_card_is_named_by_its_place():
    text = benchgate.dumps(large(outcomes()[0]))
    with pytest.raises(BadInput, match=r"outcomes\[2401\]\.status"):
        benchgate.loads(text.replace('"c01200","status":"passed"', '"c01200","status":"good"'))


def test_a_secret_late_in_a_card_is_redacted(monkeypatch):
    monkeypatch.setenv("MY_KEY", secret := "canary-0123456789")
    listed, _ = outcomes()
    listed[-1] = evolve(listed[-1], detail=f"it said {secret}")
    assert (
        benchgate.loads(benchgate.dumps(large(listed))).outcomes[-1].detail == "it said [redacted]"
    )


def test_a_repeated_id_is_found_however_far_apart():
    listed, _ = outcomes()
    with pytest.raises(BadInput, match="'c00000' is repeated"):
        large([*listed, listed[0]])


def table(*late, at=2000):
    lines = [f"q{n},{n % 2}" for n in range(MANY)]
    lines[at:at] = late
    return write("t.csv", "\n".join(["id,passed", *lines, ""]))


@pytest.mark.parametrize("at", [1022, 1023, 1024, 2000])
@pytest.mark.parametrize("line", ["", ",", "ID,Passed", "Subtotal,=SUM(B:B)"])
def test_what_is_no_row_is_none_anywhere_in_a_table(line, at):
    card = benchgate.load(table(line, at=at))
    assert (card.cases, card.passed) == (MANY, MANY / 2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x,maybe", "line 2002: `passed` must be"),
        (",1", "line 2002: `id` is empty"),
        ("x,1,2", "line 2002: has 3 cells"),
        ("q7,1", "line 2002: the id 'q7' is also on line 9"),
        ('"two\nlines",1\nx,maybe', "line 2004: `passed`"),
    ],
)
def test_a_bad_row_late_in_a_table_is_named_by_its_line(line, cause):
    with pytest.raises(BadInput, match=cause):
        benchgate.load(table(line))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "x", "passed": false, "passed": true}', "given twice"),
        ('{"id": "x", "passed": false, "passed": true, "a": "\\u003a"}', "given twice"),
        ('{"id": "x", "passed": true} {"id": "y", "passed": true}', "more after"),
        ('{"id": "x", "passed": 2}', "must be true or false"),
        ('{"id": "x", "score": 1}', "some rows have `passed`"),
    ],
)
def test_so_is_a_bad_line_of_json(line, cause):
    lines = [json.dumps({"id": f"q{n}", "passed": True}) for n in range(MANY)]
    lines[2000] = line
    with pytest.raises(BadInput, match=f"line 2001: .*{cause}"):
        benchgate.load(write("t.jsonl", "\n".join(lines)))


def test_cells_that_only_python_takes_for_equal_are_read_apart():
    rows = [{"id": "a", "passed": True, "input": 1}, {"id": "b", "passed": True, "input": True}]
    one, other = benchgate.load(write("t.jsonl", "\n".join(map(json.dumps, rows)))).outcomes
    assert one.digest != other.digest


@pytest.mark.parametrize("cell", ["1.5", "-0.1", "nan", "inf", ""])
def test_one_bad_score_among_many_is_not_missed(cell):
    lines = [f"q{n},{n / MANY}" for n in range(MANY)]
    lines[2000] = f"x,{cell}"
    with pytest.raises(BadInput, match="line 2002: `score`"):
        benchgate.load(write("t.csv", "\n".join(["id,score", *lines, ""])))


@pytest.mark.parametrize("statuses", [{}, *({"status": [Status.PASSED] * n} for n in (2, 4))])
def test_a_reader_cannot_give_cases_without_a_status_each(statuses):
    with pytest.raises(ValueError, match="a cell for every `id`"):
        benchgate.Outcomes().add_columns({"id": ["a", "b", "c"], **statuses})
