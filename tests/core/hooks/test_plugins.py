"""Plugins as strangers install them: a module and an entry point, outside the checkout."""

import os
import re
import subprocess
import sys

import pytest

from helpers import ROOT, card, saved, write

SUITE = re.search(
    r"```python\n(.*?)```", (ROOT / "docs/reference/plugins.md").read_text(), re.DOTALL
)[1]


@pytest.fixture
def installed(spawn, tmp_path):
    def install(**modules):
        for name, source in modules.items():
            write(f"site/{name}.py", source)
            write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
            write(f"site/{name}-1.dist-info/entry_points.txt", f"[benchgate]\n{name} = {name}\n")
        path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
        return lambda *arguments: spawn(*arguments, PYTHONPATH=path.rstrip(os.pathsep))

    return install


@pytest.mark.slow
def test_the_manuals_suite_runs_and_is_judged(installed):
    assert len([line for line in SUITE.splitlines() if line.strip()]) <= 15
    benchgate = installed(plurals=SUITE)
    write("mine.py", "def plural(word): return word + ('es' if word[-1] in 'sxh' else 's')")
    write(
        "benchgate.toml",
        '[gates.g]\nsuite = "plurals"\nchallenger = "mine:plural"\nbaseline = "add-s"',
    )
    assert "Built-in subjects: add-s" in benchgate("list").said
    ran = benchgate("gate", "--format", "json")
    assert (ran.code, ran.json["comparison"]["gained"]) == (0, 4)


@pytest.mark.parametrize(
    "source",
    [
        "import a_missing_library",
        "raise SystemExit(0)",
        "def benchgate_suites(): return []",
        "import benchgate as b\nbenchgate_rules = b.hookimpl(lambda: b.Rule)",
        "import benchgate\n@benchgate.hookimpl\ndef benchgate_rules(): return [1 / 0]",
        "import benchgate as b\nclass R: name = 'r'\nbenchgate_rules = b.hookimpl(lambda: [R])",
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_work(installed, source):
    ran = installed(shaky=source)("judge", *saved(card("PF"), card("PP")))
    assert ran.code == 1
    assert "the plugin shaky (shaky) is broken" in ran.err


def test_two_plugins_cannot_claim_one_name(installed):
    ran = installed(one=SUITE, other=SUITE)("list")
    assert ran.code == 2
    assert "'plurals' is claimed by both one (one) and other (other)" in ran.err


def test_a_misspelled_hook_is_an_error(installed):
    ran = installed(typo=SUITE.replace("benchgate_suites", "benchgate_suits"))("list")
    assert ran.code == 2
    assert "plugin typo (typo): unknown hook 'benchgate_suits'" in ran.err


@pytest.mark.parametrize("body", ["raise SystemExit(0)", "return 1 / 0", "return None"])
def test_a_rule_that_breaks_gives_no_verdict(installed, body):
    benchgate = installed(
        odd=f"""
        import benchgate
        class Odd(benchgate.Rule):
            name = "odd"
            def check(self, trial): {body}
        @benchgate.hookimpl
        def benchgate_rules(): return [Odd]
        """
    )
    ran = benchgate("judge", *saved(card("PP"), card("PP")), "--rule", "odd")
    assert (ran.code, ran.out) == (2, "")
    assert "Traceback" not in ran.err


def test_the_other_hooks(installed):
    benchgate = installed(
        extras="""
        import benchgate as b, click
        class Ticks(b.Reader):
            name = "ticks"
            def knows(self, source): return source.data.startswith(b"\\xff+")
            def read(self, source):
                return b.Scorecard("ticks", "x", [b.Outcome("a", b.Status.PASSED)])
        class Word(b.Writer):
            name = "word"
            def verdicts(self, verdicts): return verdicts[0].verdict
            def scorecard(self, card, sections): return card.suite
        class Always(b.Subject):
            name = "always"
            def __init__(self, spec): self.label = spec.target
            def ask(self, case, *inputs): return b.Reply((self.label, 0.5))
        class FirstOnly(b.Executor):
            name = "first"
            def run(self, job, cases):
                with job.open() as score:
                    yield 0, score(cases[0])
        benchgate_readers = b.hookimpl(lambda: [Ticks])
        benchgate_writers = b.hookimpl(lambda: [Word])
        benchgate_subjects = b.hookimpl(lambda: [Always])
        benchgate_executors = b.hookimpl(lambda: [FirstOnly])
        benchgate_commands = b.hookimpl(lambda: [click.Command("seven", callback=lambda: 7)])
        """
    )
    ran = benchgate("judge", write("t", b"\xff+"), "--rule", "floor=100%", "--format", "word")
    assert (ran.code, ran.out) == (0, "pass")
    ran = benchgate("run", "route-bench", "--subject", "always:chat", "--executor", "first")
    assert [outcome["status"] for outcome in ran.json["outcomes"]].count("pending") == 319
    assert benchgate("seven").code == 7


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "benchgate", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", ran.stderr))
    assert "gate " in ran.stdout
    assert "click" in imported
    assert not imported & {"rich", "cattrs", "msgspec", "numpy", "scipy", "asyncio", "nox"}


def test_judging_cases_imports_no_numpy():
    files = saved(card("PP"), card("PF"))
    command = [sys.executable, "-X", "importtime", "-m", "benchgate", "judge", *files]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert "INCONCLUSIVE" in ran.stdout
    assert "numpy" not in re.findall(r"\| +(\w+)", ran.stderr)


LAZY = """
import benchgate

@benchgate.hookimpl
def benchgate_rules():
    return [benchgate.Lazy("late", "late_rule:Late"), benchgate.Lazy("gone", "no_such:Rule")]
"""
LATE = """
import benchgate
print("imported")

class Late(benchgate.Rule):
    name = "late"
    def check(self, trial):
        return self.fails("it ran")
"""


def test_a_lazy_part_is_imported_only_if_it_is_needed_and_named_if_it_is_broken(spawn):
    write("benchgate.toml", 'plugins = ["lazy.py"]'), write("lazy.py", LAZY)
    write("late_rule.py", LATE), write("t.csv", "id,passed\na,1\n")
    plain, late, gone = (spawn("judge", "t.csv", "--rule", r) for r in ("floor=1%", "late", "gone"))
    assert (plain.code, "imported" in plain.said, plain.err) == (0, False, "")
    assert (late.code, "it ran" in late.out) == (1, True)
    assert (gone.code, "No module named 'no_such'" in gone.err) == (2, True)


WITHOUT_A_RUNNER = """
import importlib.metadata as metadata, sys
every = metadata.entry_points
kept = ("rules", "readers")
metadata.entry_points = lambda group: [each for each in every(group=group) if each.name in kept]

from benchgate import BadInput, judge, load, run
print(judge(load("new.json"), load("base.json"), rules=["no-regressions"]).verdict)
print(*{"asyncio", "greenlet", "benchgate_builtin.runs"} & sys.modules.keys())
try:
    run("route-bench", "keywords")
except BadInput as error:
    print(error)
"""


def test_stored_cards_are_judged_with_no_runner_installed():
    saved(card("PP"), card("PF"))
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_A_RUNNER], text=True)
    assert said.splitlines() == ["pass", "", "no plugin that can run cases is installed."]
