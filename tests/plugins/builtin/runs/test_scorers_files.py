"""What a scorer reads counts by its content, and the code that runs is what is recorded."""

import os
import py_compile
from pathlib import Path

import pytest
from attrs import frozen

import benchgate
from benchgate import BadInput, Case, Result, Suite, judge
from helpers import PYTHON, commit, write
from questions import gate, questions, yes_or_no

SCORER = """
import logging, os, sqlite3, subprocess
from pathlib import Path
KEY = True
{on_import}
def same(answer, expected):
    {on_call}
    return bool(KEY)
"""


def scored(subject=lambda text: "yes", **options):
    settings = {"scorer": "scorer.py:same"}
    return benchgate.run("answer-bench", subject, yes_or_no(), settings=settings, **options)


def scorer(on_import="", on_call=""):
    write("scorer.py", SCORER.format(on_import=on_import, on_call=on_call))


def verdict_after(change):
    base = scored()
    change()
    return judge(scored(), base, rules=["no-regressions"])


@pytest.mark.parametrize(
    ("changed", "code"),
    [
        ("log_words.json", {"on_call": "open('log_words.json').close()"}),
        ("cache/words.dat", {"on_call": "Path('cache', 'wor' + 'ds.dat').read_text()"}),
        ("WORDS", {"on_import": "KEY = Path(__file__).with_name('WORDS').read_text()"}),
        ("k/a.md", {"on_import": "KEY = (Path(__file__).parent / 'k' / 'a.md').read_text()"}),
        ("k/new.md", {"on_import": "KEY = list(Path('k').iterdir())"}),
        ("k/new.md", {"on_call": "[each.read_text() for each in Path('K'.lower()).glob('*.md')]"}),
        ("logs.lst", {"on_call": "subprocess.run(['test', '-s', 'logs.lst'])"}),
    ],
)
def test_a_scorers_file_counts_whatever_it_is_called(changed, code):
    for name in ("log_words.json", "cache/words.dat", "WORDS", "k/a.md", "logs.lst"):
        write(name, "yes")
    scorer(**code)
    assert verdict_after(lambda: write("unread.dat", "no"))
    verdict = verdict_after(lambda: write(changed, "yes or no"))
    assert (verdict.verdict, "scored differently" in verdict.checks[0].reason) == ("refused", True)


@pytest.mark.parametrize(
    "code",
    [
        {
            "on_import": "SEEN = Path('seen.dat')",
            "on_call": "SEEN.write_text(SEEN.read_text() + '.')",
        },
        {"on_call": "subprocess.run(['sh', '-c', 'echo >> $0', 'seen.dat'])"},
    ],
)
def test_what_it_writes_does_not(code):
    write("seen.dat", "."), scorer(**code)
    assert verdict_after(lambda: None)


def test_nor_does_what_only_a_subject_in_its_file_reads():
    write("prompt.md", "yes")
    scorer("PROMPT = Path('prompt.md').read_text()\ndef answer(text): return PROMPT")
    base = scored("scorer.py:answer")
    write("prompt.md", "yes ")
    assert judge(scored("scorer.py:answer"), base, rules=["no-regressions"])


@pytest.mark.parametrize(("edit", "verdict"), [("USED", "refused"), ("UNUSED", "pass")])
def test_a_scorer_is_known_by_the_code_that_it_uses(edit, verdict):
    write("kit/words.py", "USED = 1\nUNUSED = 1\n"), scorer("from kit.words import USED as KEY")
    edited = Path("kit/words.py").read_text() + f"{edit} = 2"
    assert verdict_after(lambda: write("kit/words.py", edited)).verdict == verdict


def test_a_run_is_not_resumed_under_other_scoring_data():
    write("words.dat", "yes"), scorer(on_call="Path('words' + '.dat').read_text()")
    scored(out="card.json")
    write("words.dat", "no")
    with pytest.raises(BadInput, match=r"the scorer's data changed \(words.dat\)"):
        scored(out="card.json", resume=True)


@frozen
class Keyed(Suite):
    name = "keyed"
    key: Path = Path()
    more: tuple[Path, ...] = ()

    def cases(self, source):
        return [Case("a", "a")]

    def score(self, case, subject):
        return Result(True)


@pytest.mark.parametrize("changed", ["one/a", "one/deep/b", "one/new", "two"])
def test_a_path_setting_counts_by_its_content(changed):
    def definition(folder="one"):
        return benchgate.run(
            Keyed, str, settings={"key": folder, "more": "two"}
        ).definition.settings

    for name in ("one/a", "one/deep/b", "copy/a", "copy/deep/b", "two"):
        write(name, "1")
    before = definition()
    assert definition("copy") == before
    write(changed, "2")
    assert definition() != before


def edit_within_the_second(name, old, new):
    """As Python's own check of its bytecode would miss."""
    write(name, old)
    py_compile.compile(name, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = Path(name).stat()
    write(name, new)
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("subject", "imports"),
    [
        ("app:answer", "from words import WORD"),
        ("app.py:answer", "WORD = __import__('wor' + 'ds').WORD"),
        (f"cmd:{PYTHON} -S app.py", "from words import WORD"),
    ],
)
def test_a_subject_is_run_as_it_now_stands(subject, imports):
    write(
        "app.py", f"{imports}\nanswer = lambda text: WORD\nif __name__ == '__main__': print(WORD)"
    )
    edit_within_the_second("words.py", "WORD = 'yes'", "WORD = 'nay'")
    assert benchgate.run("answer-bench", subject, yes_or_no(1)).failed == 1


def test_and_so_is_a_scorer():
    edit_within_the_second("scorer.py", "same = lambda a, b: 1 == 1", "same = lambda a, b: 1 == 2")
    assert scored().passed == 0


def test_also_if_this_process_imported_it_before_the_edit():
    write("app.py", "from words import WORD\nanswer = lambda text: WORD")
    for word, passed in (("yes", 6), ("no", 0)):
        write("words.py", f"WORD = {word!r}")
        card = benchgate.run("answer-bench", "app:answer", yes_or_no(), executor="inline")
        assert card.passed == passed


def test_a_pull_request_may_add_a_case_with_a_file_that_mains_clone_lacks(cli):
    write("scorer.py", "def same(answer, file): return answer == open(file).read()")
    write("app.py", "answer = lambda text: 'yes'"), write("a.key", "yes")
    rows = [{"id": name, "text": name, "expected": f"{name}.key"} for name in "ab"]
    questions(rows[0]), gate("app:answer", "run = { scorer = 'scorer.py:same' }"), commit()
    questions(*rows), write("b.key", "yes")
    assert cli("gate").code == 0


@pytest.mark.parametrize(
    ("changed", "code"),
    [
        ("ref.db", {"on_import": "KEY = sqlite3.connect('file:ref.db?mode=ro', uri=True)"}),
        ("accepted/yes", {"on_call": "os.path.exists(f'accepted/{answer}')"}),
    ],
)
def test_what_a_scorer_never_opens_in_python_counts_too(changed, code):
    write("ref.db", "")
    write("accepted/no", "")
    scorer(**code)
    assert verdict_after(lambda: None)
    assert verdict_after(lambda: write(changed, "x")).verdict == "refused"


def test_a_file_that_a_scorer_names_outside_the_project_counts(tmp_path_factory):
    gold = tmp_path_factory.mktemp("elsewhere") / "gold"
    gold.write_text("yes")
    scorer(on_call=f"open({gold.as_posix()!r}).close()")
    assert verdict_after(lambda: gold.write_text("no")).verdict == "refused"


def test_a_scorers_own_cache_does_not_count():
    scorer(
        on_call="os.path.exists('c.json') and open('c.json').close(); open('c.json', 'w').close()"
    )
    assert verdict_after(lambda: None)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_folder_setting_counts_what_its_links_lead_to():
    @frozen
    class Golden(Suite):
        name = "golden"
        gold: Path = Path("gold")

        def cases(self, source): ...

        def score(self, case, subject): ...

    write("data/key", "yes")
    Path("gold").mkdir()
    Path("gold/v1").symlink_to("../data")
    Path("data/back").symlink_to("../gold")
    before = Golden().definition()
    write("data/key", "no")
    assert Golden().definition() != before


def test_a_scorer_that_ends_its_process_costs_a_built_in_subject_one_case(spawn):
    suite = """
import os, benchgate
class Ends(benchgate.Suite):
    name, baselines = "ends", {"echo": lambda text: text}
    def cases(self, source):
        return [benchgate.Case(text, text) for text in "abc"]
    def score(self, case, subject):
        return os._exit(0) if subject(case.input).value == "b" else benchgate.Result(True)
benchgate_suites = benchgate.hookimpl(lambda: [Ends])
"""
    write("ends.py", suite)
    write("benchgate.toml", 'plugins = ["ends.py"]')
    spawn("run", "ends", "--subject", "echo", "--out", "card.json")
    card = benchgate.load("card.json")
    assert [outcome.status for outcome in card.outcomes] == ["passed", "error", "passed"]


def test_a_scorer_in_the_running_script_can_score_a_command(monkeypatch):
    monkeypatch.setattr("__main__.same", lambda answer, expected: True, raising=False)
    settings = {"scorer": "__main__:same"}
    card = benchgate.run("answer-bench", f"cmd:{PYTHON} -c 1", yes_or_no(), settings=settings)
    assert card.passed == len(card.outcomes)
