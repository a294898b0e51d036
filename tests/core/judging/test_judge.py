import pytest
from attrs import evolve
from hypothesis import given, strategies as st

from benchgate import BadInput, Definition, RowCard, Verdict, describe, judge
from helpers import card, check, flips, routed

RULES = ["beats", "beats=10pt", "no-worse=20pt", "no-regressions", "no-clear-drop", "floor=60%"]
pairs = st.lists(st.tuples(st.sampled_from("PPPPPPF"), st.sampled_from("PFFFE")), min_size=1)


def test_only_a_pass_is_true():
    assert judge(*flips(40, 20, 0))
    assert not judge(*flips(40, 1, 0))
    assert not Verdict(())


def test_refused_outranks_fail_which_outranks_inconclusive():
    assert judge(*flips(40, 1, 0), rules=["beats", "floor=100%"]).exit_code == 4
    assert judge(*flips(40, 2, 1), rules=["beats", "floor=100%"]).exit_code == 1
    assert judge(card("FFS"), card("PPS")).exit_code == 3


def test_naming_only_a_guard_keeps_the_default_rule():
    verdict = judge(*flips(40, 0, 0), rules=["errors=5%"])
    assert [c.rule for c in verdict.checks] == ["beats", "errors=5%", "skipped=5%", "must-pass"]
    assert verdict.verdict == "fail"
    assert verdict.notes == ("errors=5% replaces that guard's default, errors=0%.",)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("field", ["rules", "guards"])
def test_a_rule_that_is_not_installed_refuses_the_card(side, field):
    cards = list(flips(40, 20, 0))
    cards[side] = evolve(cards[side], **{field: ("from-a-plugin=3",)})
    verdict = judge(*cards)
    assert verdict.verdict == "refused"
    assert "'from-a-plugin=3', which is not installed" in verdict.checks[0].reason


@pytest.mark.parametrize("rules", [(), ("errors=0%",)])
def test_guards_alone_give_no_pass(rules):
    assert judge(card("PP", rules=rules)).verdict == "refused"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": []}, "empty"),
        ({"rules": ["beets"]}, "Did you mean 'beats'"),
        ({"settings": {"trust": 0.9}}, "unknown setting"),
    ],
)
def test_mistakes_in_the_question(options, message):
    with pytest.raises(BadInput, match=message):
        judge(*flips(40, 20, 0), **options)


def test_a_rule_that_compares_needs_a_baseline():
    with pytest.raises(BadInput, match="'beats': it needs a baseline"):
        judge(card("PPP"))


def test_the_baselines_errors_are_read_as_its_passes():
    verdict = judge(card("P" * 40), card("E" * 2 + "F" * 38))
    assert verdict
    assert len(verdict.comparison.gained) == 38
    assert judge(card("F" * 40), card("E" * 2 + "P" * 38)).verdict == "fail"


def test_the_baselines_errors_are_named_where_they_decide():
    verdict = judge(card("PPFP"), card("PPEP"), rules=["no-regressions"])
    assert verdict.verdict == "refused"
    assert "(q002)" in verdict.checks[0].reason


@pytest.mark.parametrize(
    ("new", "base", "rule", "answer"),
    [
        ("F???", "P???", "no-regressions", "fail"),
        ("P???", "P???", "no-regressions", "refused"),
        ("FFF?", "PPPF", "beats", "fail"),
        ("FF??", "PFFF", "beats", "refused"),
        ("PPPPPP", "FFFFF?", "beats", "refused"),
        ("EPPPPP", "?FFFFF", "beats", "refused"),
        ("E?????", "FFFFFF", "beats", "fail"),
        ("F?", "PFF", "no-regressions", "refused"),
        ("FF??", None, "floor=60%", "fail"),
        ("PPP?", None, "floor=60%", "refused"),
    ],
)
def test_an_unfinished_run_can_fail_but_never_pass(new, base, rule, answer):
    assert judge(card(new), base and card(base), rules=[rule]).verdict == answer


@pytest.mark.parametrize("field", ["repeat", "group"])
def test_copies_of_a_case_add_no_evidence(field):
    def copied(original):
        outcomes = [
            evolve(o, repeat=n) if field == "repeat" else evolve(o, id=f"{o.id}/{n}", group=o.id)
            for o in original.outcomes
            for n in range(20)
        ]
        return evolve(original, outcomes=outcomes)

    once = judge(*flips(20, 3, 1))
    often = judge(*map(copied, flips(20, 3, 1)))
    assert often.verdict == "inconclusive"
    assert often.comparison.interval == pytest.approx(once.comparison.interval)


def test_one_large_group_is_one_piece_of_evidence():
    def grouped(original):
        outcomes = [evolve(o, group="g") if o.id < "q030" else o for o in original.outcomes]
        return evolve(original, outcomes=outcomes)

    assert judge(*map(grouped, flips(500, 30, 0))).verdict == "inconclusive"


def test_counts_only_says_so():
    verdict = judge(*flips(41, 1, 0), counts_only=True)
    assert verdict
    assert "Counts only" in verdict.notes[0]
    assert "interval" not in check(verdict, "beats").reason


@given(pairs, st.sampled_from(RULES), st.sampled_from("FES?"), st.data())
def test_losing_a_pass_never_earns_one(cases, rule, instead, data):
    new, base = map("".join, zip(*cases, strict=True))
    at = data.draw(st.integers(0, len(new) - 1))
    better, worse = (card(new[:at] + status + new[at + 1 :]) for status in ("P", instead))
    assert judge(better, card(base), rules=[rule]) or not judge(worse, card(base), rules=[rule])


@given(pairs, st.sampled_from(RULES), st.randoms())
def test_order_never_matters(cases, rule, random):
    new, base = (card(run) for run in zip(*cases, strict=True))
    shuffled = evolve(new, outcomes=random.sample(new.outcomes, new.cases))
    assert judge(shuffled, base, rules=[rule]) == judge(new, base, rules=[rule])


def test_a_waived_case_counts_for_neither_side():
    pair, rules = (card("FPPP"), card("PPPP")), ["no-regressions"]
    verdict = judge(*pair, rules=rules, waivers={"q000": "Flaky."})
    assert (verdict.verdict, verdict.comparison.cases) == ("pass", 3)
    assert verdict.notes == ("Waived q000: Flaky.",)
    assert not judge(*pair, rules=rules, waivers={"q001": "Another."})
    assert judge(card("F"), card("P"), waivers={"q000": "Flaky."}).verdict == "refused"


@pytest.mark.parametrize(
    ("rules", "waivers", "message"),
    [
        (("beats",), {"q000": " "}, "needs a reason"),
        (("beats",), {"q999": "Flaky."}, "needs the id of a case"),
        (("accounted",), {"q000": "Flaky."}, "holds cases, and accounted judges rows"),
    ],
)
def test_what_cannot_be_waived(rules, waivers, message):
    with pytest.raises(BadInput, match=message):
        judge(card("F", rules=rules), waivers=waivers)


def test_a_pending_case_of_the_baseline_may_yet_be_its_failure():
    assert judge(card("PPPPPF"), card("FFFFF?"), rules=["no-regressions"]).verdict == "refused"


def test_the_verdict_warns_of_a_baseline_that_is_in_doubt():
    assert judge(*flips(40, 20, 0)).notes == ()
    assert judge(card("P" * 40), card("E" + "F" * 39)).notes == (
        "The baseline errored on 1 case, read here as its passes.",
        "The baseline passed no case. Check that it works, and suits these cases.",
    )


def test_a_large_group_weighs_little_even_where_both_sides_tie():
    def grouped(original):
        outcomes = [evolve(o, group=f"g{n // 100}") for n, o in enumerate(original.outcomes)]
        return evolve(original, outcomes=outcomes)

    verdict = judge(*map(grouped, flips(500, 0, 0)), rules=["no-worse=2pt"])
    assert verdict.verdict == "inconclusive"
    assert "weigh as much as 5 independent cases" in verdict.notes[0]


@pytest.mark.parametrize(
    ("new", "base", "reason"),
    [
        (card(""), card("P"), "the challenger has no cases."),
        (card("SS"), card("PP"), "the challenger skipped all of its 2 cases."),
        (card("P"), card("PP"), "the baseline 2; only the baseline has q001. Run"),
        (
            card("P", definition=Definition("1", {"same": 0, "size": 1})),
            card("P", definition=Definition("1", {"same": 0, "size": 2})),
            "scored differently: size is 1 against 2. Run",
        ),
    ],
)
def test_a_refusal_says_what_differs(new, base, reason):
    assert reason in judge(new, base).checks[0].reason


def test_a_suites_figures_follow_the_settings():
    routes = routed((5, "P", 0.6), (5, "F", 0.6))
    assert describe(routes) == describe(routes, {"trust": 0.55}) != describe(routes, {"trust": 0.7})


def test_a_row_that_its_rule_does_not_honour_cannot_be_waived():
    rows = RowCard("sums", "x", card("F").outcomes, rules=("accounted",))
    with pytest.raises(BadInput, match="nothing in a scorecard of sums can be waived"):
        judge(rows, waivers={"q000": "Flaky."})


def test_a_copy_of_a_run_is_no_baseline_for_it():
    run = card("PPF", provenance={"run": "one"})
    assert judge(run, evolve(run, subject="copy"), rules=["no-regressions"]).verdict == "refused"
    assert judge(run, evolve(run, provenance={"run": "other"}), rules=["no-regressions"])
