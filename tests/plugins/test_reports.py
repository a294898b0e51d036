"""Markdown, JUnit and HTML. The page is tried in headless Chromium."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from attrs import evolve
from markdown_it import MarkdownIt
from selenium import webdriver

import benchgate
from helpers import ROOT, card, flips, routed, saved, write

NASTY = "</script><img src=x onerror=document.title=1> | `a` [red](x) *b* @c\n::error::d \x1b[2J"


def nasty(original):
    first, *rest = original.outcomes
    return evolve(original, subject=NASTY, outcomes=[evolve(first, id=NASTY, detail=NASTY), *rest])


def test_markdown_has_the_answer_first_and_lost_cases_before_gained(cli):
    out = cli("judge", *saved(*flips(200, 60, 25)), "--format", "markdown").out
    parts = [
        "## ✅ PASS",
        "| beats |",
        "**Lead:** +17.50",
        "Lost: 25",
        "and 5 more",
        "Gained: 60",
        "and 40 more",
    ]
    assert sorted(parts, key=out.index) == parts
    assert out.startswith(parts[0])


def test_markdown_keeps_users_text_as_text(cli):
    out = cli("judge", *saved(nasty(card("FP")), nasty(card("PP"))), "--format", "markdown").out
    inline = [t for t in MarkdownIt("commonmark").enable("table").parse(out) if t.type == "inline"]
    ours = [token for token in inline if "onerror" in token.content]
    assert {child.type for token in ours for child in token.children} == {"text"}
    assert " ".join(NASTY.replace("\x1b", "\\x1b").split()) in [t.children[0].content for t in ours]


def test_every_verdict_is_appended_to_the_step_summary(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := write("summary.md", "Earlier.")))
    assert cli("judge", *saved(*flips(40, 1, 0))).out.startswith("INCONCLUSIVE")
    assert summary.read_text().startswith("Earlier.\n## ⚠️ INCONCLUSIVE")


@pytest.mark.parametrize(
    ("new", "red"),
    [("PPPPP", []), ("FFFFF", ["failure"]), ("PFFFF", ["failure"]), ("P", ["error"])],
)
def test_in_junit_only_a_pass_is_green(cli, new, red):
    cli("judge", *saved(nasty(card(new)), nasty(card("FFFFF"))), "--out", "verdict.xml")
    found = ElementTree.parse("verdict.xml")
    assert [e.tag for e in found.iterfind(".//testcase/*") if e.tag != "system-out"] == red
    assert benchgate.load("verdict.xml").meets(1) is (not red)


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["background-networking", "component-update", "sync", "gpu", "quic"]
    for flag in ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(cli, browser):
    def show(*arguments):
        cli("judge", *arguments, "--out", "verdict.html")
        browser.get(Path("verdict.html").absolute().as_uri())
        return lambda selector: [e.text for e in browser.find_elements("css selector", selector)]

    return show


def test_the_page_is_searched_by_keyboard_and_holds_a_page_of_rows(page, browser):
    texts = page(*saved(*flips(20_000, 12_000, 3000)))
    assert texts("output") == ["100 of 15000 shown"]
    webdriver.ActionChains(browser).send_keys(webdriver.Keys.TAB, "lost q1234").perform()
    assert texts("output") == ["10 of 10 shown"]
    assert texts(".flipped tbody tr")[0] == "lost q12340"


def test_the_page_keeps_users_text_as_text_and_loads_nothing(page, browser):
    texts = page(*saved(nasty(card("FP")), nasty(card("PP"))))
    assert texts(".flipped td")[1].startswith("</script><img src=x")
    assert (browser.title, texts("img, [src], [href]")) == ("FAIL: benchgate", [])


def test_the_page_follows_the_colour_scheme(page, browser):
    page(*saved(*flips(9, 9, 0)))
    seen = set()
    for scheme in ("light", "dark"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        seen.add(browser.find_element("tag name", "body").value_of_css_property("background-color"))
    assert len(seen) == 2


def test_each_suites_pictures(page, cli):
    router = routed((8, "P", 0.9), (2, "F", 0.3))
    texts = page(*saved(router, router))
    assert (texts(".matrix td")[1:], texts(".chart h2")) == (["8", "2"], ["Reliability"])
    benchgate.save(benchgate.run("reduce-bench", "head-tail"), "reduced.json")
    prices = ["--set", "incumbent_price=3/M", "--set", "replacement_price=1/M"]
    assert page("reduced.json", *prices)(".chart h2") == ["Cost against price"]
    timing = '{"results": [{"command": "a", "times": [1, 2], "exit_codes": [0, 0]}]}'
    assert page(write("a", timing), write("b", timing))(".ranges text")[:2] == ["ours", "main"]
    assert "Stage 1: sensitivity" in page(ROOT / "tests/fixtures/calibration-v1.json")("h2")
