import pytest

from benchgate import load
from helpers import write


@pytest.mark.parametrize(
    ("new", "base", "rule", "verdict", "comparison"),
    [
        ("verified_sonnet-4-5", "verified_gpt-5", "beats", "pass", (53, 25, [2.19, 9.15])),
        ("verified_sonnet-4-5", "verified_gpt-5", "beats=10pt", "fail", None),
        (
            "verified_claude-opus-4-5",
            "verified_gemini-3-pro-preview",
            "beats",
            "inconclusive",
            None,
        ),
        ("verified_gpt-5.1-codex", "verified_gpt-5.1", "beats", "fail", None),
        ("lite_devlo", "verified_gpt-5-nano", "beats", "refused", None),
    ],
)
def test_swebench(cli, shared, new, base, rule, verdict, comparison):
    files = (shared / f"data/swebench/by_system/{name}.csv" for name in (new, base))
    found = cli("judge", *files, "--rule", rule, "--format", "json").json
    assert found["verdict"] == verdict
    if comparison:
        gained, lost, interval = (
            found["comparison"][k] for k in ("gained", "lost", "interval_points")
        )
        assert (gained, lost, [round(bound, 2) for bound in interval]) == comparison


@pytest.mark.slow
@pytest.mark.long
def test_banking77(cli, shared):
    data = shared / "data/banking77"
    write(
        "routers.py",
        f"""
        import csv, functools, random
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.naive_bayes import MultinomialNB
        from sklearn.pipeline import make_pipeline, make_union
        from sklearn.svm import LinearSVC

        def rows(name):
            return list(csv.reader(open({str(data)!r} + name, newline="", encoding="utf-8")))[1:]

        @functools.cache
        def answers(kind, share):
            train = random.Random(0).sample(rows("/train.csv"), round(10_003 * share))
            words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
            letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
            svm = CalibratedClassifierCV(LinearSVC(random_state=0), cv=3)
            steps = (make_union(words, letters), svm) if kind == "svm" else (words, MultinomialNB())
            model = make_pipeline(*steps)
            texts = [text for text, _ in rows("/test.csv")]
            chances = model.fit(*zip(*train)).predict_proba(texts)
            return dict(zip(texts, zip(model.classes_[chances.argmax(1)], chances.max(1))))

        svm = lambda text: answers("svm", 1)[text]
        retrained = lambda text: answers("svm", 0.98)[text]
        bayes = lambda text: answers("bayes", 1)[text]
        """,
    )
    gate = f'suite = "route-bench"\ncases = "{data}/test.csv"\n'
    write(
        "benchgate.toml", f'[gates.g]\n{gate}challenger = "routers:svm"\nbaseline = "routers:bayes"'
    )
    found = cli("gate", "--format", "json").json
    assert found["comparison"]["cases"] == 3080
    assert [c["rule"] for c in found["checks"] if c["verdict"] != "pass"] == ["confidently-wrong"]

    svm, bayes = ".benchgate/g/challenger.json", ".benchgate/g/baseline.json"
    assert cli("judge", svm, bayes, "--rule", "confidently-wrong=4%").code == 0

    options = ["--subject", "routers:retrained", "--cases", data / "test.csv", "--out", "new.json"]
    assert cli("run", "route-bench", *options).code == 0
    assert cli("judge", "new.json", svm, "--rule", "no-worse=2pt").code == 0


@pytest.mark.parametrize(
    ("subject", "price", "regressions", "code"),
    [("cmd:tail -n 50", "0", 48, 1), ("cmd:tail -n 1000", "0", 3, 1), ("identity", "1/M", 0, 0)],
)
@pytest.mark.slow
def test_logchunks(cli, shared, subject, price, regressions, code):
    cases = shared / "data/logchunks/cases.jsonl"
    card = cli("run", "reduce-bench", "--subject", subject, "--cases", cases)
    assert (card.json["cases"], card.json["metrics"]["regressions"]) == (106, regressions)
    prices = ["--set", "incumbent_price=3/M", "--set", f"replacement_price={price}"]
    ran = cli("judge", write("card.json", card.out.encode()), *prices)
    assert ran.code == code
    assert code or "saving 66.67%" in ran.said


@pytest.mark.slow
@pytest.mark.long
def test_humanevalpack(cli, shared):
    pack = shared / "data/humanevalpack/humanevalpack.jsonl"
    few = write("few.jsonl", b"".join(pack.read_bytes().splitlines(keepends=True)[:10]))
    run = ["run", "agent-bench", "--jobs", 2, "--set", "verifier_timeout=5", "--subject"]
    for subject, cases, passed in [
        ("reference", pack, 164),
        ("noop", pack, 0),
        ("reference", few, 10),
    ]:
        cli(*run, subject, "--cases", cases, "--out", f"{passed}.json")
        card = load(f"{passed}.json")
        assert (card.passed, card.errors) == (passed, 0)
    assert cli("judge", "164.json", "0.json").code == 0
    assert cli("judge", "10.json", "0.json").code == 3
