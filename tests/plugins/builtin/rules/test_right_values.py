"""Published data, through the command line, against values that were worked out elsewhere."""

import csv
import json
import random
import shutil

import pytest

from helpers import write
from results import check_of, judged

A, M, S = "alpacaeval", "mtbench", "swebench/with_cost"


@pytest.fixture
def files(shared):
    return lambda folder, *names: [shared / "data" / folder / f"{name}.csv" for name in names]


def figures(check):
    return [round(number, 4) for number in (check["estimate"], *check["interval"])]


@pytest.mark.parametrize(
    ("folder", "new", "base", "rule", "expected"),
    [
        (A, "gpt-3.5-turbo-1106_verbose", "gpt-3.5-turbo-1106", "beats", [0.0359, 0.0195, 0.0531]),
        (
            A,
            "gpt-3.5-turbo-1106_concise",
            "gpt-3.5-turbo-1106",
            "beats",
            [-0.0176, -0.0314, -0.0044],
        ),
        (A, "claude-2", "claude", "beats", [0.002, -0.0129, 0.0171]),
        (M, "gpt-4-1106", "mixtral-8x7b", "beats", [0.8875, 0.4345, 1.3755]),
        (S, "claude-opus-4-5", "sonnet-4-5", "beats", [0.038, 0.0066, 0.0707]),
        (S, "gemini-3-pro-preview", "claude-opus-4-5", "cheaper", [0.6377, 0.5989, 0.6803]),
        (S, "gpt-5.1", "gpt-5", "cost-no-worse=1%", [1.0919, 0.9913, 1.2038]),
        (S, "gpt-5.1-codex", "gpt-5.1", "cheaper", [1.9235, 1.7266, 2.1342]),
        (S, "gpt-5", "o3", "api_calls:p95=30", [25, 23, 29]),
    ],
)
def test_intervals(cli, files, folder, new, base, rule, expected):
    options = ["--set", "range=1..10"] if folder == M else []
    verdict = judged(cli, files(folder, new, base), rule, options=options)
    assert figures(check_of(verdict, rule)) == expected


def test_the_same_scores_prove_little(cli, files):
    [claude] = files(A, "claude")
    verdict = judged(cli, [shutil.copy(claude, "again.csv"), claude], "no-worse=1pt")
    assert figures(verdict["checks"][0]) == [0, -0.0047, 0.0047]


@pytest.mark.parametrize(
    ("folder", "new", "base", "by", "dropped"),
    [
        (S, "gpt-5-nano", "gpt-5-mini", "repo", {"django", "sphinx-doc", "sympy"}),
        (S, "gpt-5.1-codex", "gpt-5.1", "repo", set()),
        (
            A,
            "claude-2.1_concise",
            "claude-2.1",
            "source",
            {"helpful_base", "koala", "oasst", "selfinstruct"},
        ),
        (A, "claude-2", "claude", "source", set()),
    ],
)
def test_slices(cli, files, folder, new, base, by, dropped):
    verdict = judged(cli, files(folder, new, base), options=["--by", by])
    assert set(check_of(verdict, "slice-drop")["slices"]) == dropped


def test_ranks(cli, files, shared):
    found = cli("rank", *(shared / "data" / S).glob("*.csv"), "--format", "json").json
    ranks = {system["name"]: system["rank"] for system in found["systems"]}
    named = files(S, "claude-opus-4-5", "sonnet-4-5", "gpt-5", "o4-mini")
    assert [ranks[str(file)] for file in named] == [[1, 3], [1, 7], [3, 9], [12, 12]]
    assert sum(system["frontier"] for system in found["systems"]) == 5


def test_one_of_three_candidates(cli, files):
    base, *others = files(S, "sonnet-4-5", "claude-opus-4-5", "gpt-5", "o3")
    ran = cli("rank", *others, "--baseline", base, "--format", "json")
    assert (ran.code, ran.json["winner"]) == (4, None)
    assert figures(ran.json["systems"][0]["checks"][0]) == [0.038, -0.0006, 0.0785]


@pytest.mark.parametrize(
    ("new", "base", "rules", "answers"),
    [
        ("gemini-3-pro-preview", "claude-opus-4-5", ["no-worse=5pt", "cheaper=30%"], "pass pass"),
        ("gpt-5-mini", "gpt-5", ["no-worse=5pt", "cheaper=30%"], "fail pass"),
        ("gpt-5.1-codex", "gpt-5.1", ["no-worse=5pt", "cost-no-worse=10%"], "pass fail"),
    ],
)
def test_as_good_and_cheaper(cli, files, new, base, rules, answers):
    ours, theirs = files(S, new, base)
    keys = f'suite = "results"\nchallenger = "{ours}"\nbaseline = "{theirs}"'
    write("benchgate.toml", f"[gates.swe]\n{keys}\nrules = {json.dumps(rules)}")
    ran = cli("gate", "--format", "json")
    assert [check["verdict"] for check in ran.json["checks"][:2]] == answers.split()
    assert ran.code == ("fail" in answers)


def test_the_means_are_the_published_ones(cli, shared):
    folder = shared / "data" / A
    with (folder / "published/leaderboard.csv").open() as file:
        published = {row[0]: float(row[1]) for row in list(csv.reader(file))[1:]}
    found = cli("rank", *folder.glob("*.csv"), "--format", "json").json["systems"]
    means = {
        each["name"].rpartition("/")[2].removesuffix(".csv"): each["estimate"] * 100
        for each in found
    }
    assert means == pytest.approx(published, abs=1e-4)


@pytest.mark.slow
@pytest.mark.long
def test_clinc150_by_domain(cli, shared):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    data = json.loads((shared / "data/clinc150/data_full.json").read_text())
    domains = json.loads((shared / "data/clinc150/domains.json").read_text())
    domain = {intent: name for name, intents in domains.items() for intent in intents}
    texts = [text for text, _ in data["test"]]
    rows = [
        {"id": n, "text": text, "intent": intent, "domain": domain[intent]}
        for n, (text, intent) in enumerate(data["test"])
    ]
    write("cases.json", json.dumps(rows))

    def train(name, keeps):
        """On the requests, of each intent's hundred, that `keeps` chooses by number and domain."""
        kept = [row for n, row in enumerate(data["train"]) if keeps(n % 100, domain[row[1]])]
        model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC(random_state=0))
        guesses = model.fit(*zip(*kept, strict=True)).predict(texts)
        answers = [{"id": n, "label": label, "confidence": 0.6} for n, label in enumerate(guesses)]
        write(name, json.dumps(answers))

    def gate(challenger, by):
        keys = 'suite = "route-bench"\ncases = "cases.json"\nrun.label_column = "intent"'
        sides = f'challenger = "file:{challenger}"\nbaseline = "file:base.json"'
        write(
            "benchgate.toml",
            f'[gates.g]\n{keys}\n{sides}\nrules = ["no-worse=2pt"]\nby = {by}',
        )
        return cli("gate", "--format", "json").json

    train("base.json", lambda n, _: n < 40)
    train("starved.json", lambda n, where: where != "banking" or n < 22)
    assert gate("starved.json", [])["verdict"] == "pass"
    assert check_of(gate("starved.json", ["domain"]), "slice-drop")["slices"] == ["banking"]
    train("base.json", lambda *_: True)
    for seed in range(3):
        chance = random.Random(seed).random
        train("again.json", lambda *_, chance=chance: chance() < 0.98)
        assert gate("again.json", ["domain", "intent"])["verdict"] == "pass"
