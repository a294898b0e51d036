"""Ordinary and harmful pull requests to a scikit-learn router on CLINC150, under the defaults."""

import csv
import json
from pathlib import Path

import pytest

from benchgate import Status, load
from benchgate_builtin.runs import Plan
from helpers import write
from pull_requests import WITH_AND_WITHOUT_POLICY, edit, gate, merged

pytestmark = [pytest.mark.slow, pytest.mark.long]

ROUTER = """
import csv, random
from pathlib import Path
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

SHARE, LETTERS = 1, False
with Path(__file__).with_name("train.csv").open(newline="", encoding="utf-8") as file:
    rows = list(csv.reader(file))[1:]

def trained(share):
    texts, labels = zip(*random.Random(0).sample(rows, round(share * len(rows))))
    terms = {"analyzer": "char_wb", "ngram_range": (2, 4)} if LETTERS else {}
    words = TfidfVectorizer(sublinear_tf=True, **terms)
    svm = LinearSVC(random_state=0).fit(words.fit_transform(texts), labels)
    weights = svm.coef_.T.copy()
    def route(text):
        chances = softmax(6 * (words.transform([text]) @ weights + svm.intercept_)[0])
        return svm.classes_[chances.argmax()], chances.max()
    return route

route, weak = trained(SHARE), trained(0.05)
"""
LATER = {"timer", "weather", "translate"}


def table(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


@pytest.fixture
def data(shared):
    data = json.loads((shared / "data/clinc150/data_full.json").read_text("utf-8"))
    for name, split in (("train.csv", "train"), ("cases.csv", "test")):
        table(name, [row for row in data[split] if row[1] not in LATER])
    write("router.py", ROUTER), write(".gitignore", "__pycache__"), gate()
    return data


def new_intents(data):
    table("train.csv", data["train"]), table("cases.csv", data["test"])


CHANGES = {
    "comment": (0, lambda _: edit("router.py", "SHARE, ", "# A comment.\nSHARE, ")),
    "retrain": (0, lambda _: edit("router.py", "= 1, False", "= 0.98, False")),
    "gain": (0, lambda _: edit("router.py", "= 1, False", "= 1, True")),
    "new intents": (0, new_intents),
    "weaker model": (1, lambda _: gate("router:weak")),
    "new intents, and a loss": (
        1,
        lambda data: (new_intents(data), edit("router.py", "= 1, False", "= 0.2, False")),
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_under_a_policy(cli, data, change):
    merged()
    code, make = CHANGES[change]
    make(data)
    ran = cli("gate", "--policy-from", "main")
    assert ran.code == code, ran.out


@pytest.mark.parametrize("options", WITH_AND_WITHOUT_POLICY)
def test_a_corrected_label_that_the_model_follows(cli, data, options):
    renamed = {"train.csv": "train", "cases.csv": "test"}
    for name in renamed:
        edit(name, ",balance\n", ",bill_balance\n")
    merged()
    for name, split in renamed.items():
        table(name, [row for row in data[split] if row[1] not in LATER])
    ran = cli("gate", *options, "--waive", "@relabelled=These ask for an account's balance.")
    assert (ran.code, "Waived 30 relabelled cases" in ran.said) == (0, True), ran.out


def test_deleting_the_cases_that_it_breaks(cli, data):
    merged()
    edit("router.py", "= 1, False", "= 0.2, False")
    cli(
        "run", "route-bench", "--subject", "router:route", "--cases", "cases.csv", "--out", "a.json"
    )
    right = {o.digest for o in load("a.json").outcomes if o.status is Status.PASSED}
    plan = Plan.of("route-bench", "cases.csv")
    table("cases.csv", [(case.input, case.expected) for case in plan.cases if case.digest in right])
    ran = cli("gate")
    assert (ran.code, "removes" in ran.said) == (1, True)
