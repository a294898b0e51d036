"""The pages of the manual, and the examples in them."""

import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The examples of three pages at b5587e8, which must run unedited in every later release.
PROMISED = "tests/fixtures/manual-b5587e8"
BIN = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, *languages):
    return [text for language, text in all_blocks(page) if language in languages]


def all_blocks(page):
    found = re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", (ROOT / page).read_text())
    return [(language, dedent(text)) for language, text in found]


def with_promised(page, promised):
    """Return today's page, and the promised one too unless its examples are the very same."""
    kept = f"{PROMISED}/{promised}"
    if examples(kept) == examples(page):
        return [page]
    return [page, kept]


def examples(page):
    """Return the blocks that a user runs: neither output, nor this project's own test commands."""
    return [
        (language, text) for language, text in all_blocks(page) if language and "./noxw" not in text
    ]


def shell(script):
    done = subprocess.run(
        ["sh", "-ec", script], env=os.environ | BIN, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
