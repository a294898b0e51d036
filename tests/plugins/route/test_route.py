import csv
import random
from collections import Counter

import numpy as np
import pytest
from attrs import evolve
from sklearn.metrics import precision_recall_fscore_support

import benchgate
from benchgate import BadInput, judge
from benchgate_route import keywords, requests
from helpers import card, check, first_word, requests_file, routed, saved, write


def answered(answer):
    cases = write("one.csv", "text,label\nfix my loop,code\n")
    return benchgate.run("route-bench", lambda _: answer, cases).outcomes[0]


@pytest.mark.parametrize(
    "answer",
    [
        ("code", 0.75),
        [np.str_("code"), np.float32(0.75)],
        {"label": "code", "confidence": 0.75},
        {"prediction": "code", "confidence": "0,75"},
        '{"label": "code", "confidence": 0.75}\n',
        '["code", 0.75]',
        "code 0.75\n",
        "code\t75%",
        "code, 0.75",
    ],
)
def test_forms_of_an_answer(answer):
    outcome = answered(answer)
    assert (outcome.status, outcome.values["confidence"]) == ("passed", 0.75)


@pytest.mark.parametrize(
    "answer",
    [
        *("", "code", "c1", "debug\ncode 0.9", "[", ("code",), ("code", 0.9, 1), (0.9, "code")),
        *(("code", value) for value in (float("nan"), 1.5, -0.1, True, None, "high", 90)),
        *((label, 0.9) for label in ("", "Code", "x" * 201)),
        {"label": "code", "guess": "chat", "confidence": 0.9},
        {"label": "code"},
        {"label": "", "confidence": ""},
    ],
)
def test_nonsense_is_an_error(answer):
    assert answered(answer).status == "error"


@pytest.mark.parametrize(
    "answer",
    [None, (None, 0.99), (None, None), "null", "[null, 0]", {"label": "", "confidence": 1}],
)
def test_to_abstain_is_not_right_no_error_and_never_confidently_wrong(answer):
    def router(text):
        return answer if text.startswith("chat") else (text.split()[0], 0.9)

    found = benchgate.run("route-bench", router, requests_file())
    assert (found.passed, found.errors, found.metrics["abstained"]) == (8, 0, 4)
    assert (found.metrics["caught"], round(found.metrics["calibration_error"], 6)) == (0, 0.1)
    assert benchgate.judge(found, rules=["floor=60%"], settings={"trust": 0})


def test_an_unknown_label_is_just_wrong():
    assert answered(("poetry", 0.6)).detail == "code taken for poetry at 0.60"


def test_the_subject_sees_the_text_alone():
    seen = []
    cases = write("cases.csv", 'id,text,label\ncode-1," two\nlines ",code\n')
    benchgate.run("route-bench", lambda *given, **named: seen.append((given, named)), cases)
    assert seen == [((" two\nlines ",), {})]


def test_figures_agree_with_scikit_learn():
    chance = random.Random(0)
    found = benchgate.run(
        "route-bench", lambda text: keywords(text) if chance.random() < 0.9 else 1 / 0
    )
    labels = ["chat", "code", "extract", "summarize"]
    truth, guess = ([o.values.get(k, "") for o in found.outcomes] for k in ("label", "answer"))
    *expected, _ = precision_recall_fscore_support(truth, guess, labels=labels, average=None)
    for name, figures in zip(["precision", "recall", "f1"], expected, strict=True):
        assert [found.metrics[f"{label}/{name}"] for label in labels] == pytest.approx(figures)
    assert found.errors
    assert found.metrics["accuracy"] == found.passed / 320


def test_show(cli):
    shown = routed((6, "P", 0.95), (2, "F", 0.95), (1, "P", 0.25), (1, "F", 0.25, "chat"))
    path, _ = saved(shown, shown)
    said = cli("show", path).said
    assert "7 of 10 passed (70.0%); 95% interval 39.7% to 89.2%" in said
    assert "80.0% confidently wrong 2 wrong but caught 1" in said
    # 0.8 * |0.95 - 0.75| + 0.2 * |0.25 - 0.5|
    assert "calibration error 0.210" in said
    assert "code x 2 chat x 1" in said
    assert "confidently wrong 0" in cli("show", path, "--set", "trust=0.96").said


BASE = routed((50, "P", 0.9), (47, "F", 0.3), (3, "F", 0.9))


def better(confidently_wrong):
    return routed(
        (90, "P", 0.9), (10 - confidently_wrong, "F", 0.54), (confidently_wrong, "F", 0.55)
    )


@pytest.mark.parametrize(
    ("wrong", "rules", "answer"),
    [
        (0, None, "pass"),
        (1, None, "fail"),
        (1, ["beats"], "fail"),
        (1, ["floor=50%"], "fail"),
        (1, ["no-worse=2pt", "floor=50%"], "fail"),
        (4, ["no-worse=2pt"], "pass"),
        (5, ["no-regressions"], "fail"),
        (4, ["confidently-wrong=4%"], "pass"),
        (5, ["confidently-wrong=4%"], "fail"),
        (5, ["confidently-wrong=+2pt"], "pass"),
        (6, ["confidently-wrong=+2pt"], "fail"),
    ],
)
def test_confidently_wrong(wrong, rules, answer):
    verdict = judge(better(wrong), BASE, rules=rules)
    assert verdict.verdict == check(verdict, "confidently-wrong").verdict == answer


def test_confidently_wrong_names_cases_and_offers_thresholds():
    failure = check(judge(better(2), BASE), "confidently-wrong")
    assert "r098, r099" in failure.reason
    assert failure.sections[0].rows[:2] == [
        ("0.55", "92.0%", "2", "2.2%", "2.0%", "3"),
        ("0.7", "90.0%", "0", "0.0%", "0.0%", "3"),
    ]
    assert judge(better(2), BASE, settings={"trust": "0.7"})


def test_the_challenger_cannot_shed_the_guards():
    assert not judge(evolve(better(1), guards=(), rules=("floor=1%",)), BASE)


@pytest.mark.parametrize(
    "options",
    [
        {"rules": ["confidently-wrong=1pt"]},
        {"rules": ["confidently-wrong=+1%"]},
        {"settings": {"trust": 55}},
        {"settings": {"trust": "nan"}},
    ],
)
def test_a_budget_or_threshold_in_doubt_is_bad_input(options):
    with pytest.raises(BadInput):
        judge(better(0), BASE, **options)


def test_the_guards_need_confidences():
    with pytest.raises(BadInput, match="no confidence"):
        judge(card("PP"), card("FF"), rules=["confidently-wrong"])


@pytest.mark.parametrize(("trusted", "answer"), [(48, "pass"), (47, "fail"), (0, "fail")])
def test_no_hiding_behind_low_confidence(trusted, answer):
    shy = routed((trusted, "P", 0.9), (90 - trusted, "P", 0.1), (10, "F", 0.1))
    assert judge(shy, BASE).verdict == answer


def test_something_must_be_trusted_even_with_no_baseline():
    assert not judge(routed((10, "P", 0.1)), rules=["floor=90%"])


def test_the_baselines_errors_do_not_excuse_low_confidence():
    base = routed((10, "P", 0.9), (20, "E", None), (70, "F", 0.1))
    assert judge(routed((10, "P", 0.9), (90, "P", 0.1)), base).verdict == "refused"


@pytest.mark.parametrize(
    ("before", "lost", "answer"), [(10, 5, "pass"), (10, 6, "fail"), (9, 9, "pass")]
)
def test_no_label_is_given_up(before, lost, answer):
    base = routed((before, "P", 0.9, "rare"), (10, "F", 0.1, "rare"), (80, "F", 0.1))
    new = routed((lost, "F", 0.1, "rare"), (before - lost + 10, "P", 0.9, "rare"), (80, "P", 0.9))
    assert judge(new, base).verdict == answer


def test_columns_can_be_named_without_changing_the_run():
    clean = benchgate.run("route-bench", first_word, requests_file(cases=1))
    cases = write("odd.csv", "Key,text,Ask,input,category\nr00,x,code request 0,code,x\n")
    names = {"id_column": "key", "text_column": "ask", "label_column": "input"}
    assert benchgate.run("route-bench", first_word, cases, settings=names) == clean


def test_the_bundled_requests():
    train, test = (
        list(csv.DictReader(requests(split).read_text("utf-8").splitlines(keepends=True)))
        for split in ("train", "test")
    )
    rows = train + test
    assert len({row["text"].casefold() for row in rows}) == len(rows) >= 400
    assert {row["origin"] for row in rows} == {"model-labelled"}
    assert Counter(row["kind"] for row in test).keys() == {"plain", "trap", "ambiguous"}
    ran = benchgate.run("route-bench", "keywords")
    assert [outcome.id for outcome in ran.outcomes] == sorted(row["id"] for row in test)
