"""Cards and files for tests. In a run such as "PPFE", each letter is one case's status."""

import io
import shlex
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from benchgate import Outcome, Scorecard, Status, save

ROOT = Path(__file__).resolve().parents[2]
PYTHON = shlex.quote(sys.executable)
STATUSES = dict(zip("PFES?", Status, strict=True))


def card(run, suite="sums", **more):
    outcomes = [
        Outcome(f"q{n:03}", STATUSES[letter], digest=f"content {n}") for n, letter in enumerate(run)
    ]
    return Scorecard(suite, "subject", outcomes, **more)


def flips(cases, gained, lost):
    """A challenger and a baseline, both of which pass every other case."""
    same = "P" * (cases - gained - lost)
    return card("P" * gained + "F" * lost + same), card("F" * gained + "P" * lost + same)


def routed(*groups):
    """A route-bench card from (how many, status, confidence[, label]) groups."""
    outcomes = []
    for number, letter, confidence, *label in groups:
        values = {"label": label[0] if label else "code"}
        if confidence is not None:
            values |= {
                "confidence": confidence,
                "answer": values["label"] if letter == "P" else "x",
            }
        for _ in range(number):
            outcomes.append(
                Outcome(name := f"r{len(outcomes):03}", STATUSES[letter], 0, None, name, "", values)
            )
    guards = ("confidently-wrong", "trusted-right", "label-loss")
    return Scorecard("route-bench", "router", outcomes, rules=("beats=10pt",), guards=guards)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return path


def workbook(sheets):
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def parquet(records):
    from pyarrow import Table
    from pyarrow.parquet import write_table

    write_table(Table.from_pylist(records), data := io.BytesIO())
    return data.getvalue()


def saved(new, base):
    save(new, "new.json")
    save(base, "base.json")
    return "new.json", "base.json"


def table(name, run):
    words = {"P": "1,", "F": "0,", "E": "0,crashed", "S": "skipped,", "?": "pending,"}
    rows = [f"q{n:03},sum {n},{words[letter]}\n" for n, letter in enumerate(run)]
    return write(name, "id,input,passed,error\n" + "".join(rows))


def requests_file(name="cases.csv", cases=12):
    """Requests whose first word is their label."""
    labels = ["code", "chat", "extract"]
    rows = [f"r{n:02},{labels[n % 3]} request {n},{labels[n % 3]}\n" for n in range(cases)]
    return write(name, "id,text,label\n" + "".join(rows))


def first_word(text):
    return text.split()[0], 0.9


def check(verdict, name):
    [found] = [c for c in verdict.checks if c.rule.partition("=")[0] == name]
    return found


def git(*words):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(*paths):
    """Commit these, or everything, on main, in a repository that is made if need be."""
    git("init", "--initial-branch=main")
    git("add", *(paths or ["."]))
    git("commit", "--allow-empty", "-m", "Commit")
