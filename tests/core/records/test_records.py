import pytest
from attrs import evolve

from benchgate import BadInput, Definition, Outcome, Report, Score, Scorecard, Status, Usage, digest
from helpers import card, routed


def changed(original, **fields):
    first, *rest = original.outcomes
    return evolve(original, outcomes=[evolve(first, **fields), *rest])


@pytest.mark.parametrize(
    ("new", "base", "beats"),
    [
        ("PPF", "PFF", True),
        ("PFF", "FPF", False),
        ("PFF", "PPF", False),
        ("PEE", "PFF", False),
        ("PPPF", "EFFF", True),
        ("PPFF", "PEFF", None),
        ("PPPP", "EEFF", None),
        ("PPS", "PFS", True),
        ("PPP", "PFS", None),
        ("PP?", "FFF", None),
        ("PPP", "FF?", None),
        ("SS", "SS", None),
        ("", "", None),
        ("P" * 9 + "F", "P" * 30 + "F" * 11, None),
    ],
)
def test_beats_is_strictly_more_passes_among_comparable_runs(new, base, beats):
    assert card(new).beats(card(base)) is beats


@pytest.mark.parametrize(
    "base",
    [
        card("FFF", suite="other"),
        card("FFF", definition=Definition("2")),
        card("FFF", definition=Definition("1", {"tokenizer": "other"})),
        changed(card("FFF"), id="a"),
        changed(card("FFF"), digest="other"),
        changed(card("FFF"), digest=None),
        changed(card("FFF"), repeat=1),
        changed(card("FFF"), group="other"),
    ],
)
def test_a_mismatch_is_none(base):
    assert card("PPP").beats(base) is None


@pytest.mark.parametrize(
    ("run", "floor", "meets"),
    [
        ("P" * 9 + "F", 0.9, True),
        ("P" * 7 + "F" * 93, 0.07, True),
        ("P" * 8 + "FE", 0.9, False),
        ("P" * 19 + "S", 1, True),
        ("P" + "S" * 49, 0.5, False),
        ("P" * 99 + "?", 0.5, False),
        ("", 0, False),
        ("EE", 0, False),
    ],
)
def test_meets(run, floor, meets):
    assert card(run).meets(floor) is meets


@pytest.mark.parametrize("floor", [90, -0.1, float("nan")])
def test_a_floor_is_a_share(floor):
    with pytest.raises(BadInput):
        card("P").meets(floor)


def test_an_id_cannot_repeat():
    with pytest.raises(BadInput, match="'a' is repeated"):
        Scorecard("s", "x", [Outcome("a", Status.PASSED), Outcome("a", Status.FAILED)])


def score(right, caught, confident=0):
    return Score.of(routed((right, "P", 0.9), (caught, "F", 0.54), (confident, "F", 0.55)))


def test_the_margin_is_in_points_and_exact():
    assert score(60, 40).beats(score(50, 50), 10.0) is True
    assert score(59, 41).beats(score(50, 50), 10.0) is False
    assert score(51, 49).beats(score(50, 50), 0.10) is True
    assert score(50, 50).beats(score(50, 50), 0) is False
    assert score(9, 1).beats(score(30, 11), 0) is None
    with pytest.raises(BadInput, match="percentage points"):
        score(1, 1).beats(score(1, 1), -5)


def test_confidently_wrong_once_loses_at_any_margin():
    once = score(99, 0, confident=1)
    assert once.beats(score(10, 90), 0) is False
    assert once.beats(score(1, 9), 0) is None
    assert not once.meets_the_gate(0.5)
    assert Score.of(once.card, trust=0.56).meets_the_gate(0.99)
    assert not score(89, 11).meets_the_gate(0.9)


@pytest.mark.parametrize("view", [Score, Report])
def test_a_view_needs_its_values(view):
    with pytest.raises(BadInput, match="q000"):
        view.of(card("PF"))


def report(*cases, usage=None):
    outcomes = [
        Outcome(str(n), status, values={"raw_tokens": raw, "kept_tokens": kept}, usage=usage)
        for n, (status, raw, kept) in enumerate(cases)
    ]
    return Report.of(Scorecard("reduce-bench", "shrink", outcomes))


def test_the_saving_is_in_money():
    kept = report((Status.PASSED, 1000, 400), (Status.SKIPPED, 5000, 0))
    assert kept.cost_saving(3e-6, 9e-6) == -0.20
    assert kept.cost_saving(3e-6, 3e-6) == 0.60
    assert kept.cheaper_than(0.25, 3e-6, 9e-6) is False


def test_a_saving_of_exactly_the_target_meets_it():
    kept = report((Status.PASSED, 1000, 250))
    assert kept.cheaper_than(0.25, 1e-7, 3e-7) is True
    assert kept.cheaper_than(0.2501, 1e-7, 3e-7) is False


def test_no_saving_against_zero_spend_or_on_an_unfinished_run():
    assert report((Status.PASSED, 1000, 1)).cost_saving(0, 1e-6) is None
    assert report((Status.PASSED, 0, 0)).cheaper_than(0.1, 1e-6, 1e-6) is None
    assert report().cost_saving(1, 1) is None
    assert report((Status.PASSED, 9, 1), (Status.PENDING, 9, 1)).cost_saving(1, 1) is None


@pytest.mark.parametrize(("status", "saving"), [(Status.FAILED, 0.9), (Status.ERROR, 0.45)])
def test_cheaper_with_a_regression_is_false(status, saving):
    regressed = report((Status.PASSED, 100, 10), (status, 100, 10))
    assert regressed.cost_saving(1, 1) == saving
    assert regressed.cheaper_than(0.25, 1, 1) is False


def test_a_reducers_own_tokens_are_never_free():
    spent = report((Status.PASSED, 1000, 100), usage=Usage(1000, 100))
    assert spent.cost_saving(1, 1) is None
    assert spent.cost_saving(1, 1, reducer_input_price=0.1) is None
    assert spent.cost_saving(1, 1, reducer_input_price=0.1, reducer_output_price=1) == 0.7


@pytest.mark.parametrize("price", [-1e-6, float("nan"), float("inf"), None])
def test_a_price_is_a_finite_number_not_below_zero(price):
    with pytest.raises(BadInput):
        report((Status.PASSED, 10, 1)).cost_saving(1e-6, price)


def test_a_digest_ignores_the_order_of_keys_and_refuses_nan():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    with pytest.raises(ValueError, match="not JSON compliant"):
        digest([float("nan")])


def test_cards_that_differ_only_in_provenance_are_equal():
    assert card("P", provenance={"time": "now"}) == card("P")


@pytest.mark.parametrize("tokens", [-1, 1.5, True])
def test_usage_is_whole_tokens(tokens):
    assert Usage(0, 0).input_tokens == 0
    with pytest.raises(BadInput, match="whole numbers"):
        Usage(tokens, 0)


def test_a_score_sorts_every_answer_by_trust():
    score = Score.of(routed((7, "P", 1), (3, "F", 0.9), (2, "F", 0), (1, "P", 0.1)))
    assert (score.trusted, score.trusted_right, score.caught) == (10, 7, 2)


def test_the_widest_margin_can_be_met():
    assert Score.of(routed((4, "P", 1))).beats(Score.of(routed((4, "F", 0))), 100)
