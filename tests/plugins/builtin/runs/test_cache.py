"""Pay once: the cache, `--dry-run` and `max_cost`."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from chat_server import last_message
from helpers import commit, git, requests_file, write
from pull_requests import edit, merged
from questions import gate, yes_or_no

CACHED = 'cache = true\nrules = ["no-regressions"]\n'
PRICES = """
    [prices]
    m = { input = "1000/M", output = "0/M" }
    grader = { input = "2000/M", output = "0/M" }
"""
RUBRIC = 'run.scores.helpful = { rubric = "rubric.md", judge = "openai:grader", range = "1..10" }\n'
APP = """
    import os

    def answer(text):
        with open(os.environ["CALLS"], "a") as log:
            log.write("x")
        return {}
"""


@pytest.fixture
def calls(tmp_path_factory, monkeypatch):
    """Gives the number of calls of a local subject since it was last asked."""
    log = tmp_path_factory.mktemp("calls") / "calls.txt"
    monkeypatch.setenv("CALLS", str(log))

    def taken():
        number = len(log.read_text()) if log.exists() else 0
        log.write_text("")
        return number

    return taken


def prompt_project(more=""):
    yes_or_no()
    write("prompt.txt", "Old.")
    write("rubric.md", "Is it helpful?")
    gate("openai:m prompt=prompt.txt", CACHED + more)
    merged()
    write("prompt.txt", "New.")


def by_prompt(chat):
    found = [r["messages"][0]["content"] if r["model"] == "m" else "grade" for r in chat.taken()]
    return [found.count(each) for each in ("New.", "Old.", "grade")]


def test_a_second_push_asks_main_nothing_and_an_added_case_asks_it_once(cli, chat):
    chat.answer = lambda request: "7" if request["model"] == "grader" else "yes"
    prompt_project(RUBRIC)
    assert (cli("gate").code, by_prompt(chat)) == (0, [6, 6, 6])
    write("README.md", "More.")
    commit()
    ran = cli("gate")
    assert (ran.code, by_prompt(chat)) == (0, [0, 0, 0])
    assert "6 answers and 6 grades for the baseline" in ran.said
    yes_or_no(7)
    assert (cli("gate").code, by_prompt(chat)) == (0, [1, 1, 1])
    assert (cli("gate", "--fresh").code, by_prompt(chat)) == (0, [7, 7, 14])


def test_a_gate_cannot_be_retried_into_a_pass_and_errors_are_asked_again(cli, chat):
    prompt_project()
    luck = {"Is 0 small?": "no", "Is 1 small?": None}
    chat.answer = lambda r: luck.get(last_message(r), "yes") if "New." in str(r) else "yes"
    assert cli("gate").code == 1
    chat.taken()
    luck.clear()
    assert (cli("gate").code, by_prompt(chat)) == (1, [1, 0, 0])
    assert cli("gate", "--fresh").code == cli("gate").code == 0


def test_a_judges_error_costs_no_second_answer(cli, chat):
    prompt_project(RUBRIC)
    assert cli("gate").code != 0
    chat.taken()
    chat.answer = lambda _: "7"
    assert (cli("gate").code, by_prompt(chat)) == (0, [0, 0, 6])


def test_an_edited_judge_grades_again(cli):
    yes_or_no()
    write("app.py", "answer = lambda text: 'yes'")
    write("rubric.md", "Is it right?")
    write("judge.py", "judge = lambda request: 'pass'")
    keys = 'suite = "answer-bench"\ncases = "qa.jsonl"\nchallenger = "app:answer"\ncache = true\n'
    keys += (
        'rules = ["floor=100%"]\nrun.scorer = { rubric = "rubric.md", judge = "judge.py:judge" }'
    )
    write("benchgate.toml", f"[gates.g]\n{keys}")
    assert cli("gate").code == 0
    edit("judge.py", "'pass'", "'failed'")
    assert cli("gate").code == 1


def test_repeats_are_asked_apart_and_a_replay_keeps_its_cost_and_time(cli, chat):
    prompt_project(f"repeats = 2\n{PRICES}")
    first = cli("gate", "--format", "json").json["challenger"]["costs"]
    assert by_prompt(chat) == [12, 12, 0]
    assert cli("gate", "--format", "json").json["challenger"]["costs"] == first
    cards = [f".benchgate/g/{side}.json" for side in ("challenger", "baseline")]
    assert "Run it with --fresh" in cli("judge", *cards, "--rule", "seconds:p95=+900%").said
    for rule, asked in (("seconds:p95=60", 0), ("seconds:p50=+9000%", 12)):
        edit("benchgate.toml", 'rules = ["', f'rules = ["{rule}", "')
        assert (cli("gate").code, by_prompt(chat)) == (0, [asked, asked, 0])


def test_a_models_answers_expire_after_a_week(cli, chat, monkeypatch):
    prompt_project()
    cli("gate")
    now = time.time
    for days, asked in ((6.9, 0), (7.1, 6), (7.2, 0)):
        chat.taken()
        monkeypatch.setattr(time, "time", lambda days=days: now() + days * 86_400)
        cli("gate")
        assert by_prompt(chat) == [asked, asked, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "change", "asked"),
    [
        ("'yes'", lambda: write("notes.txt", "Other."), 0),
        ("'yes'", lambda: edit("app.py", "import os", "import os, sys"), 6),
        ("__import__('help' + 'er').WORD", lambda: write("helper.py", "WORD = 'YES'"), 6),
        ("open('wo' + 'rd').read()", lambda: write("word", "YES"), 6),
        ("os.popen('cat wo' + 'rd').read()", lambda: write("word", "YES"), 6),
        ("os.environ['WORD']", lambda: os.environ.update(WORD="YES"), 6),
        ("os.path.exists('fl' + 'ag') or 'yes'", lambda: write("notes.md", ""), 0),
        ("'YES' if os.path.exists('fl' + 'ag') else 'yes'", lambda: write("flag", ""), 6),
        ("'YES' if os.path.isfile('no' + 'tes.txt') else 'yes'", lambda: git("rm", "notes.txt"), 6),
        ("'YES' if __import__('glob').glob('*.' + 'md') else 'yes'", lambda: write("a.md", ""), 6),
        ("'yes'", lambda: os.environ.update(OPENAI_BASE_URL="http://127.0.0.1:2"), 6),
    ],
    ids=[
        *("another file", "its code", "an import", "its data", "a program's data", "a variable"),
        *("another new file", "a new file", "a removed file", "a listing", "a client's address"),
    ],
)
def test_a_python_subject_is_asked_again_if_what_it_rests_on_changes(
    cli, calls, monkeypatch, answer, change, asked
):
    monkeypatch.setenv("WORD", "yes")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1")
    yes_or_no()
    for name, text in {"helper.py": "WORD = 'yes'", "word": "yes", "notes.txt": "Some."}.items():
        write(name, text)
    write("app.py", APP.format(answer))
    gate("app.py:answer", CACHED)
    merged()
    assert (cli("gate").code, calls()) == (0, 6)
    change()
    assert (cli("gate").code, calls()) == (0, asked)
    commit()
    assert (cli("gate").code, calls()) == (0, 0)


@pytest.mark.slow
def test_another_library_is_another_subject(spawn, calls, tmp_path_factory):
    yes_or_no()
    write("app.py", APP.format("'yes'"))
    gate("app:answer", CACHED)
    merged()
    site = tmp_path_factory.mktemp("site")
    for version, asked in (("1", 6), ("1", 0), ("2", 6)):
        shutil.rmtree(site)
        (site / f"library-{version}.dist-info").mkdir(parents=True)
        assert (spawn("gate", PYTHONPATH=str(site)).code, calls()) == (0, asked)


@pytest.mark.parametrize(
    ("depends", "asked"), [("", 6), ('depends = ["$REGION"]', 6), ('depends = ["word"]', 0)]
)
def test_a_command_rests_on_every_tracked_file_unless_it_says_which(cli, calls, depends, asked):
    yes_or_no()
    write("app.sh", 'printf x >> "$CALLS"; cat wo*')
    write("word", "yes")
    write("notes.txt", "Some.")
    gate("cmd:sh app.sh", CACHED + depends)
    merged()
    assert (cli("gate").code, calls()) == (0, 6)
    write("notes.txt", "Other.")
    assert (cli("gate").code, calls()) == (0, asked)
    write("word", "no")
    assert (cli("gate").code, calls()) == (1, 6)


def test_a_routers_answers_are_replayed_as_they_were(cli, calls):
    requests_file()
    write("app.py", APP.format("text.split()[0], __import__('numpy').float32(0.75)"))
    sides = 'challenger = "app:answer"\nbaseline = "keywords"'
    write(
        "benchgate.toml",
        f'[gates.g]\nsuite = "route-bench"\ncases = "cases.csv"\n{sides}\n{CACHED}',
    )
    assert [(cli("gate").code, calls()) for _ in range(2)] == [(0, 12), (0, 0)]


def test_what_a_baseline_took_from_the_change_is_not_cached(cli, monkeypatch):
    # With a second case, the second run would be refused for that one.
    yes_or_no(1)
    write("word", "yes")
    hidden = str(Path("word").absolute()).encode().hex()
    write("app.py", f"answer = lambda text: open(bytes.fromhex({hidden!r})).read()")
    gate("app:answer", CACHED)
    merged()
    write("word", "YES")
    edit("app.py", "answer =", "answer  =")
    assert [cli("gate").code for _ in range(2)] == [3, 3]


def test_a_secret_stays_out_of_the_cache(cli, chat):
    chat.answer = lambda _: "canary-key-0123456789"
    prompt_project()
    assert "6 answers could not be cached" in cli("gate").said
    assert not [
        file for file in Path(".benchgate").glob("cache*") if b"canary" in file.read_bytes()
    ]


def test_a_committed_cache_is_not_trusted(cli, chat):
    prompt_project()
    cli("gate")
    git("add", "-f", ".benchgate/cache-1.sqlite")
    assert "is committed" in cli("gate").err


def test_a_damaged_cache_is_set_aside(cli, chat):
    prompt_project()
    write(".benchgate/cache-1.sqlite", "not a database " * 100)
    ran = cli("gate")
    assert (ran.code, "is damaged" in ran.err) == (0, True)


def test_the_cache_keeps_within_its_limit(cli, chat, monkeypatch):
    monkeypatch.setenv("BENCHGATE_CACHE_MB", "0.3")
    chat.answer = lambda _: "yes" + " " * 50_000
    prompt_project()
    cli("gate")
    assert 100_000 < Path(".benchgate/cache-1.sqlite").stat().st_size <= 300_000


@pytest.mark.slow
def test_the_cache_survives_a_kill_and_two_runs_at_once(chat):
    chat.answer = lambda _: time.sleep(0.01) or "yes"
    yes_or_no(60)
    keys = 'suite = "answer-bench"\ncases = "qa.jsonl"\nchallenger = "openai:m"\n'
    keys += 'rules = ["floor=100%"]\ncache = true'
    write("benchgate.toml", f"[gates.a]\n{keys}\n[gates.b]\n{keys}")

    def start(name):
        return subprocess.Popen(
            [sys.executable, "-m", "benchgate", "gate", name], stdout=subprocess.DEVNULL
        )

    with start("a") as killed:
        while len(chat.requests) < 20:
            time.sleep(0.005)
        killed.kill()
    asked = {last_message(request) for request in chat.taken()}
    assert [run.wait() for run in [start("a"), start("b")]] == [0, 0]
    assert len(asked & {last_message(request) for request in chat.taken()}) <= 1
    with closing(sqlite3.connect(".benchgate/cache-1.sqlite")) as cache:
        assert cache.execute("SELECT count(*) FROM replies").fetchone() == (60,)


def test_a_dry_run_counts_calls_and_makes_none(cli, chat):
    def forecast():
        found = cli("gate", "--dry-run", "--format", "json").json
        assert not chat.taken()
        return found["calls"], found["cost"]

    chat.answer = lambda request: "7" if request["model"] == "grader" else str(request["messages"])
    prompt_project(RUBRIC + PRICES)
    assert forecast()[0] == 24
    cli("gate")
    assert len(chat.taken()) == 24
    assert forecast() == (0, 0)
    write("prompt.txt", "Newer.")
    assert forecast() == (12, pytest.approx(6 * 0.1 + 6 * 0.2))
    assert "would make 12 calls, costing about 1.8" in cli("gate", "--dry-run").out
    assert cli("show", ".benchgate/g/challenger.json").code == 0


def test_max_cost_stops_both_sides_and_nothing_is_paid_twice(cli, chat):
    prompt_project(f"max_cost = 0.45\n{PRICES}")
    edit("benchgate.toml", "cache = true", "")
    ran = cli("gate")
    assert (ran.code, by_prompt(chat), "max_cost is 0.45" in ran.said) == (3, [5, 0, 0], True)
    assert (cli("gate", "--resume").code, by_prompt(chat)) == (3, [1, 4, 0])
    assert (cli("gate", "--resume").code, by_prompt(chat)) == (0, [0, 2, 0])


def test_max_cost_keeps_the_answers_that_were_under_way(cli, chat):
    chat.answer = lambda _: time.sleep(0.02) or "yes"
    prompt_project(f"max_cost = 0.25\njobs = 3\n{PRICES}")
    codes = [cli("gate").code for _ in range(5)]
    assert (codes[0], codes[-1], by_prompt(chat)) == (3, 0, [6, 6, 0])


def test_a_placeholder_in_single_braces_is_named(cli, chat):
    prompt_project()
    write("prompt.txt", "Answer {text}")
    assert "write {{text}}" in cli("gate").err


def test_a_judge_counts_towards_max_cost_and_a_replay_does_not(cli, chat):
    chat.answer = lambda request: "7" if request["model"] == "grader" else "yes"
    prompt_project(f"max_cost = 1\n{RUBRIC}{PRICES}")
    assert (cli("gate").code, by_prompt(chat)) == (3, [4, 0, 4])
    assert (cli("gate").code, by_prompt(chat)) == (3, [2, 4, 2])
    assert (cli("gate").code, by_prompt(chat)) == (0, [0, 2, 0])


def test_max_cost_is_not_held_by_an_unknown_cost(cli, chat):
    prompt_project("max_cost = 9\n")
    assert ("'m' has no price" in cli("gate").err, chat.requests) == (True, [])
    write("benchgate.toml", Path("benchgate.toml").read_text() + PRICES)
    chat.usage = None
    assert (cli("gate").code, len(chat.requests)) == (3, 1)


@pytest.mark.parametrize(
    ("spending", "asked", "cause"),
    [
        ("costs={'cost': 0.1}", 3, "stopped at a cost of 0.3"),
        ("Usage(100, 10, 'other')", 1, "'other' has no price"),
    ],
)
def test_max_cost_holds_what_a_python_subject_says_it_spent(cli, calls, spending, asked, cause):
    yes_or_no()
    write(
        "app.py",
        "\n    from benchgate import Reply, Usage" + APP.format(f"Reply('yes', {spending})"),
    )
    gate("app:answer", f"max_cost = 0.25\n{PRICES}", "cmd:echo yes")
    ran = cli("gate")
    assert (ran.code, calls(), cause in ran.said) == (3, asked, True)


@pytest.mark.parametrize(
    "change",
    [
        lambda: yes_or_no(7),
        lambda: edit("benchgate.toml", "cache = true", 'run.scorer = "contains"'),
    ],
)
def test_a_stored_baseline_that_cannot_be_compared_is_refused_before_any_call(cli, chat, change):
    cli(
        "run",
        "answer-bench",
        "--cases",
        yes_or_no(),
        "--subject",
        "openai:old",
        "--out",
        "base.json",
    )
    gate("openai:m", CACHED, "base.json")
    chat.taken()
    change()
    assert (cli("gate").code, chat.requests) == (3, [])
