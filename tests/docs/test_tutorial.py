"""The tutorial, followed from its top down, gives the gate and the verdicts that it shows."""

import os
import re
import subprocess
import tomllib
from pathlib import Path

from helpers import write
from manual import BIN, all_blocks

FILES = {"python": "app.py", "csv": "questions.csv"}


def edit_the_app(diff):
    old, new = (line[1:] for line in diff.splitlines())
    app = Path("app.py").read_text()
    assert app.count(old) == 1
    write("app.py", app.replace(old, new))


def run(script):
    """Run the commands, and check the exit code that their comment states, or else 0."""
    stated = re.search(r"# exits (\d)", script)
    options = {"env": os.environ | BIN, "capture_output": True, "text": True}
    ran = subprocess.run(["sh", "-ec", script], **options)
    assert ran.returncode == (int(stated[1]) if stated else 0), ran.stdout + ran.stderr
    return ran.stdout


def assert_shows(printed, excerpt):
    """The excerpt is in what was printed, spacing aside, where `...` stands for anything."""
    parts = (re.escape(" ".join(part.split())) for part in excerpt.split("..."))
    assert re.match(".*".join(parts), " ".join(printed.split())), printed


def test_the_tutorial_runs_as_it_is_written(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "t")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "t@example.com")
    printed = ""
    verdicts = []
    for language, text in all_blocks("docs/tutorial.md"):
        if language in FILES:
            write(FILES[language], text)
        elif language == "diff":
            edit_the_app(text)
        elif language == "sh":
            printed = run(text)
        elif language == "toml":
            assert tomllib.loads(Path("benchgate.toml").read_text()) == tomllib.loads(text)
        else:
            assert_shows(printed, text)
            verdicts.append(printed.split()[0])
    assert verdicts == ["PASS", "FAIL"]
