"""The pages of the manual, and the examples in them."""

import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BIN = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, *languages):
    return [text for language, text in all_blocks(page) if language in languages]


def all_blocks(page):
    found = re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", (ROOT / page).read_text())
    return [(language, dedent(text)) for language, text in found]


def shell(script):
    done = subprocess.run(
        ["sh", "-ec", script], env=os.environ | BIN, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
