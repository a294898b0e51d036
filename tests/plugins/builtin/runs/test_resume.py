import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchgate import load
from helpers import ROOT, commit, requests_file, write

# It logs each call. If `stop` exists, it sends the signal in it to benchgate at the call in it.
ROUTER = """
import os, pathlib, time
def route(text):
    with open("calls", "ab", buffering=0) as log:
        log.write(text.encode() + b"\\n")
        own_end = log.tell()
    if os.path.exists("stop"):
        call, signal = map(int, open("stop").read().split())
        if open("calls", "rb").read(own_end).count(b"\\n") == call:
            os.kill(int(open("pid").read()), signal)
            time.sleep(0.2)
    if text.endswith(" 5") and not os.path.exists("mended"):
        raise TimeoutError
    return "code", 0.9
"""
RUN = [
    "run",
    "route-bench",
    "--subject",
    "router:route",
    "--cases",
    "cases.csv",
    "--out",
    "card.json",
]


@pytest.fixture(autouse=True)
def project():
    requests_file()
    write("router.py", ROUTER)


def calls():
    """Since this was last asked."""
    log = Path("calls")
    made = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return made


def stopped(call, ending, *command, before=lambda: None):
    write("stop", f"{call} {ending:d}")

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        before()

    started = ["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", sys.executable, "-m", "benchgate"]
    done = subprocess.run(
        [*started, *(command or RUN)], preexec_fn=prepare, capture_output=True, text=True
    )
    Path("stop").unlink()
    return done


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "ending", "jobs"),
    [(call, signal.SIGKILL, "1") for call in (1, 2, 6, 7, 12)]
    + [(4, signal.SIGINT, "1"), (9, signal.SIGTERM, "1"), (8, signal.SIGKILL, "3")],
)
def test_a_resumed_run_gives_the_same_outcomes(cli, call, ending, jobs):
    cli(*RUN)
    whole = load("card.json")
    calls()
    assert stopped(call, ending, *RUN, "--jobs", jobs).returncode != 0
    # The card of the run before must not be taken for this one's.
    assert "has not finished" in cli("judge", "card.json", "--rule", "floor=1%").err
    assert cli("judge", "card.json.journal", "--rule", "floor=1%").code == 2
    Path("card.json").unlink()
    kept = max(len(Path("card.json.journal").read_text().splitlines()) - 1, 0)
    calls()
    assert cli(*RUN, "--resume").code == 0
    assert (load("card.json"), len(calls())) == (whole, 12 - kept)
    assert not Path("card.json.journal").exists()


@pytest.mark.slow
def test_a_journal_cut_at_any_byte_resumes(cli):
    cli(*RUN)
    whole = load("card.json")
    Path("card.json").unlink()
    stopped(12 + 4, signal.SIGTERM, *RUN, "--executor", "inline")
    journal = Path("card.json.journal").read_bytes()
    assert journal.count(b"\n") == 4
    for end in range(0, len(journal) + 1, 13):
        write("card.json.journal", journal[:end])
        Path("card.json").unlink(missing_ok=True)
        cli(*RUN, "--resume", "--executor", "inline")
        assert load("card.json") == whole


def test_a_full_disk_loses_nothing_that_was_written(cli, monkeypatch):
    # Under the limit, Python would leave the router's bytecode cut short.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = stopped(0, 0, before=small_disk)
    assert (done.returncode, "--resume" in done.stderr) == (2, True)
    calls()
    assert cli(*RUN, "--resume").code == 0
    assert len(calls()) < load("card.json").cases == 12


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "options", "part"),
    [
        (lambda: requests_file(cases=11), [], "cases"),
        (lambda: write("router.py", ROUTER + "# Edited."), [], "subject"),
        (lambda: None, ["--subject", "keywords"], "subject"),
        (lambda: None, ["--repeats", 2], "settings"),
        (lambda: None, ["--shard", "1/2"], "shard"),
    ],
)
@pytest.mark.parametrize("finished", [False, True])
def test_what_has_changed_cannot_be_resumed(cli, change, options, part, finished):
    cli(*RUN) if finished else stopped(3, signal.SIGTERM, *RUN, "--executor", "inline")
    kept = Path("card.json" if finished else "card.json.journal")
    before = kept.read_bytes()
    change()
    ran = cli(*RUN, *options, "--resume")
    assert (ran.code, kept.read_bytes()) == (2, before)
    assert f"the {part} changed" in ran.err


def test_retry_errors_reruns_errors_and_never_failures(cli):
    cli(*RUN)
    calls(), write("mended", "")
    cli(*RUN, "--retry-errors")
    assert (calls(), load("card.json").errors) == (["extract request 5"], 0)


def test_a_fresh_run_sets_an_unfinished_one_aside(cli):
    stopped(3, signal.SIGTERM, *RUN, "--executor", "inline")
    unfinished = Path("card.json.journal").read_bytes()
    assert cli(*RUN, "--subject", "none:route").code == 2
    assert cli(*RUN).code == 0
    write("card.json.journal", "a later one")
    assert cli(*RUN).code == 0
    assert Path("card.json.journal.previous").read_bytes() == unfinished
    assert Path("card.json.journal.previous1").read_text() == "a later one"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "is_committed"), [("helper.py", False), ("helper.py", True), ("model.json", False)]
)
def test_outcomes_of_other_code_are_not_reused(cli, file, is_committed):
    write(file, "WORKS = True")
    commit()
    cli(*RUN)
    cli(*RUN, "--shard", "1/2", "--out", "1.json")
    assert cli(*RUN, "--resume").code == 0
    write(file, "WORKS = False")
    if is_committed:
        commit()
    cli(*RUN, "--shard", "2/2", "--out", "2.json")
    for ran in cli(*RUN, "--resume"), cli("merge", "1.json", "2.json", "--out", "all.json"):
        assert ran.code != 0
        assert "repository's code" in ran.said


@pytest.mark.parametrize("subject", ["router:route", "router.py:route", "cmd:true router.py"])
def test_nor_are_those_of_a_module_that_the_subject_imports(cli, subject):
    write("router.py", "from kit import (\n    words,\n)\n" + ROUTER)
    write("kit/words.py", "from .lists import WORDS"), write("kit/lists.py", "WORDS = 1")
    cli(*RUN, "--subject", subject)
    write("unrelated.py", "")
    assert "changed" not in cli(*RUN, "--subject", subject, "--resume").err
    write("kit/lists.py", "WORDS = 22")
    assert "the subject changed" in cli(*RUN, "--subject", subject, "--resume").err


def test_nor_those_of_an_untracked_script(cli):
    commit()
    write("lib.js", "1")
    cli(*RUN)
    write("lib.js", "2")
    assert "repository's code changed" in cli(*RUN, "--resume").err


def test_a_committed_scorecard_can_have_its_errors_retried(cli):
    write("card.json", "{}")
    commit()
    cli(*RUN)
    write("mended", "")
    assert (cli(*RUN, "--retry-errors").code, load("card.json").errors) == (0, 0)
    assert "kept 11 earlier outcomes" in cli("judge", "card.json", "--rule", "floor=1%").said


def test_two_runs_cannot_share_a_journal(cli):
    second = f"{sys.executable} -m benchgate {' '.join(RUN)} --resume 2> second; echo code 1"
    requests_file(cases=1)
    assert cli(*RUN, "--subject", f"cmd:sh -c '{second}'").code == 0
    assert "another run is writing it" in Path("second").read_text()


@pytest.mark.slow
def test_a_gate_resumes_both_sides(cli):
    gate = 'suite = "route-bench"\ncases = "cases.csv"\nchallenger = "router.py:route"\n'
    write("benchgate.toml", f'[gates.g]\n{gate}baseline = "router:route"')
    stopped(12 + 7, signal.SIGKILL, "gate")
    calls()
    assert cli("gate", "--resume").code == 1
    assert 6 <= len(calls()) < 12


def test_a_stored_version_1_journal_resumes(cli):
    shutil.copy(ROOT / "tests/fixtures/requests.csv", "cases.csv")
    shutil.copy(ROOT / "tests/fixtures/journal-v1.jsonl", "card.json.journal")
    assert cli(*RUN, "--subject", "keywords", "--resume").code == 0
    assert load("card.json").outcomes[0].detail == "from the journal"
