import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from attrs import evolve

from helpers import card, flips, requests_file, routed, saved


def test_json_holds_the_contracts_keys(cli):
    found = cli("judge", *saved(*flips(161, 6, 16)), "--format", "json").json
    assert found["verdict"] == "fail"
    assert found["checks"][0].keys() - found["checks"][1].keys() == {
        "measure",
        "estimate",
        "interval",
    }
    assert found["checks"][1].keys() == {"rule", "verdict", "reason"}
    comparison = found["comparison"]
    assert (comparison["cases"], comparison["gained"], comparison["lost"]) == (161, 6, 16)
    assert comparison["difference_points"] == pytest.approx(-6.211, abs=1e-3)
    assert comparison["interval_points"] == pytest.approx([-12.40, -0.54], abs=5e-3)


def test_an_incomparable_pair_has_no_comparison(cli):
    assert "comparison" not in cli("judge", *saved(card("P"), card("PF")), "--format", "json").json


def test_a_file_gets_its_format_and_the_screen_gets_text(cli):
    ran = cli("judge", *saved(*flips(40, 20, 0)), "--out", "reports/verdict.json")
    assert ran.out.startswith("PASS")
    assert json.loads(Path("reports/verdict.json").read_text())["verdict"] == "pass"


def test_a_text_verdict_fits_one_screen(cli):
    new = routed((900, "P", 0.9), (100, "F", 0.1))
    base = routed((600, "P", 0.9), (350, "F", 0.1), (50, "P", 0.9))
    ran = cli("judge", *saved(new, base))
    lines = ran.out.splitlines()
    assert lines[0].startswith("PASS")
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    assert re.search(r"─0─+┊─+━+●━+─", ran.out)
    assert "lost 50 r950, r951 and 48 more gained 300 r600" in ran.said


@pytest.mark.parametrize("command", [["judge", "new.json", "base.json"], ["show", "new.json"]])
def test_users_text_stays_text(cli, command):
    nasty = "[red]\x1b[2J\u202e:smile:\n::error::x ##[error]" + " ::error::" * 30

    def named(original):
        first, *rest = original.outcomes
        return evolve(
            original, subject=nasty, outcomes=[evolve(first, id=nasty, detail=nasty), *rest]
        )

    saved(named(card("FP")), named(card("PP")))
    out = cli(*command).out
    assert "[red]\\x1b[2J\\u202e:smile:" in out
    assert not re.search(r"\x1b|\u202e|^\s*::|##\[", out, re.MULTILINE)


def test_no_id_is_broken_across_lines(cli):
    name = "pkg/tests/test_" + "long-name-" * 8
    first, other = card("FP").outcomes
    shown = evolve(card("FP"), outcomes=[evolve(first, id=name, detail="a word " * 40), other])
    assert f"  {name}  a word" in cli("show", saved(shown, shown)[0]).out


def test_a_terminal_gets_a_progress_bar_and_colour():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "benchgate", "run", "route-bench", "--subject", "keywords"]
    options = ["--cases", requests_file(), "--out", "card.json"]
    shown = b""
    with subprocess.Popen(
        command + options, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"12/12" in shown
    assert b"\x1b[1mkeywords" in shown
