"""Answers that are kept beside the scorecard."""

import shutil
from pathlib import Path

import pytest

import benchgate
from benchgate import Usage, load
from helpers import ROOT, requests_file, write
from questions import gate, questions, yes_or_no

RUN = ("run", "answer-bench", "--cases", "qa.jsonl", "--subject")
LONG = "Well, <b>let me think</b>. " * 40 + "No."


@pytest.fixture(autouse=True)
def app():
    yes_or_no()
    write(
        "app.py", f"old = lambda text: 'yes'\nnew = lambda text: {LONG!r} if '3' in text else 'yes'"
    )


def test_a_flipped_case_shows_its_question_and_both_answers(cli):
    gate("app:new", baseline="app:old")
    ran = cli("gate", "--out", "v.html")
    assert "question Is 3 small? expected yes challenger Well, <b>let me" in ran.said
    assert "No. baseline yes" in ran.said
    assert len(ran.out) < 2000
    assert LONG.replace("<", "\\u003c") in Path("v.html").read_text()
    cards = [f".benchgate/g/{side}.json" for side in ("challenger", "baseline")]
    assert "Is 3 small?" in cli("judge", *cards).out
    published = [Path(cards[0]).read_text(), cli("judge", *cards, "--format", "markdown").out]
    assert "let me think" not in "".join(published)


def test_keeping_can_be_turned_off_and_on(cli):
    gate("app:new", "keep_answers = false", "app:old")
    assert "let me" not in cli("gate").out
    cli(*RUN, "app:new", "--no-answers", "--out", "new.json")
    cli("run", "route-bench", "--subject", "keywords", "--out", "route.json")
    assert not list(Path().rglob("*.answers.jsonl"))


def test_the_kept_file_is_a_subject_for_a_new_scorer(cli, chat):
    chat.answer = lambda request: None if "5" in str(request) else "I say yes."
    cli(*RUN, "openai:m", "--out", "exact.json")
    chat.taken()
    cli(*RUN, "file:exact.answers.jsonl", "--set", "scorer=contains", "--out", "contains.json")
    first, again = load("exact.json"), load("contains.json")
    assert (first.passed, again.passed, again.errors, chat.requests) == (0, 5, 1, [])
    assert (again.outcomes[0].usage, again.outcomes[0].seconds) == (
        Usage(100, 10, "m"),
        first.outcomes[0].seconds,
    )
    assert "among the inputs" in cli(*RUN, "file:exact.answers.jsonl", "--out", "exact.json").err
    questions({"id": "q0", "text": "Is 9 large?", "expected": "yes"})
    assert "answers another text" in cli(*RUN, "file:exact.answers.jsonl").err


def test_any_suites_answers_can_be_kept_and_replayed(cli):
    run = ("run", "route-bench", "--cases", requests_file(), "--repeats", 2, "--subject")
    cli(*run, "keywords", "--keep-answers", "kept/a.jsonl", "--out", "a.json")
    cli(*run, "file:kept/a.jsonl", "--out", "b.json")
    assert load("a.json").outcomes == load("b.json").outcomes
    assert load("a.json").answers["r00", 1].question == "code request 0"


@pytest.mark.slow
def test_answers_survive_resuming_and_merging(cli):
    write(
        "flaky.py",
        "import os\nf = lambda text: text if '3' not in text or os.path.isdir('up') else 1 / 0",
    )
    cli(*RUN, "flaky:f", "--out", "resumed.json")
    Path("up").mkdir()
    cli(*RUN, "flaky:f", "--out", "resumed.json", "--retry-errors")
    for shard in (1, 2):
        cli(*RUN, "flaky:f", "--shard", f"{shard}/2", "--out", f"{shard}.json")
    cli("merge", "1.json", "2.json", "--out", "merged.json")
    for name in ("resumed.json", "merged.json"):
        assert [each.output for _, each in sorted(load(name).answers.items())] == [
            f"Is {n} small?" for n in range(6)
        ]


def test_another_runs_answers_are_not_shown(cli):
    for name in ("new", "old"):
        cli(*RUN, f"app:{name}", "--out", f"{name}.json")
    shutil.copy("new.answers.jsonl", "old.answers.jsonl")
    assert not load("old.json").answers


def test_a_file_of_the_users_is_not_overwritten(cli):
    mine = write("new.answers.jsonl", '{"id": 1}')
    assert (cli(*RUN, "app:new", "--out", "new.json").code, mine.read_text()) == (2, '{"id": 1}')


def test_format_1_opens():
    card = benchgate.run(
        "answer-bench", f"file:{ROOT}/tests/fixtures/answers-v1.jsonl", yes_or_no(2)
    )
    assert [(o.status, o.usage) for o in card.outcomes] == [
        ("passed", Usage(9, 1, "small")),
        ("error", None),
    ]
