import json
import os
import stat
from pathlib import Path

import jsonschema
import pytest
from attrs import evolve
from hypothesis import HealthCheck, given, settings, strategies as st

import benchgate
from benchgate import BadInput, Definition, Outcome, Status, Usage, dumps, load, save
from helpers import ROOT, card, first_word, requests_file, saved, write

FULL = benchgate.Scorecard(
    "sums",
    "adder:add",
    [
        Outcome("a", Status.PASSED, 0, "g", "d1", "", {"sum": [1, 2.5]}, True, Usage(3, 4, "m")),
        Outcome("a", Status.FAILED, 1, "g", "d1", "got 5 → not 4"),
        Outcome("b", Status.ERROR, detail="timed out"),
        Outcome("c", Status.SKIPPED),
        Outcome("d", Status.PENDING),
    ],
    Definition("2", {"base": 10, "tolerance": 1e-7}),
    ("beats=5pt",),
    ("must-pass",),
    {"mean": 0.25, "count": 4},
    {"commit": None},
)


def test_a_card_survives_a_round_trip():
    save(FULL, "card.json")
    assert load("card.json") == FULL
    assert dumps(load("card.json")) == Path("card.json").read_text()


def test_a_stored_version_1_card_opens_whole():
    stored = load(ROOT / "tests/fixtures/scorecard-v1.json")
    assert stored == FULL
    assert stored.provenance == FULL.provenance


def test_a_stored_run_is_comparable_with_a_new_one():
    """Ids and digests are part of the format too."""
    cases = ROOT / "tests/fixtures/requests.csv"
    new = benchgate.run("route-bench", first_word, cases)
    assert new.beats(load(ROOT / "tests/fixtures/route-bench-v1.json")) is True


def test_cards_meet_the_published_schema(cli):
    schema = cli("schema").json
    jsonschema.Draft202012Validator.check_schema(schema)
    for each in (FULL, card(""), benchgate.run("route-bench", first_word, requests_file())):
        jsonschema.validate(json.loads(dumps(each)), schema)


@pytest.mark.parametrize(
    ("edit", "message", "in_schema"),
    [
        (lambda d: d.update(passed=2), "passed: says 2, but the outcomes hold 1", False),
        (lambda d: d.update(errors=0), "errors: says 0", False),
        (lambda d: d.update(skipped=0), "skipped: says 0", False),
        (lambda d: d["outcomes"].pop(), "cases: says 5", False),
        (lambda d: d["outcomes"][1].update(repeat=0), "'a' is repeated", False),
        (lambda d: d["definition"]["settings"].update(base=2), "definition.digest", False),
        (lambda d: d.update(version=3, more=1), "format 3 is newer", True),
        (lambda d: d.pop("version"), "version", True),
        (lambda d: d.pop("guards"), "guards", True),
        (lambda d: d.update(rules="beats"), "rules", True),
        (lambda d: d["outcomes"][2].update(status="ok"), r"outcomes\[2\].status", True),
        (lambda d: d["outcomes"][2].update(must_pass="no"), r"outcomes\[2\].must_pass", True),
        (lambda d: d["outcomes"][2].update(must_pas=True), "must_pas", True),
        (lambda d: d["outcomes"][0]["usage"].update(input_tokens=-1), "token counts", True),
    ],
)
def test_a_damaged_card_is_bad_input(cli, edit, message, in_schema):
    edit(document := json.loads(dumps(FULL)))
    with pytest.raises(BadInput, match=f"card.json: .*{message}"):
        load(write("card.json", json.dumps(document)))
    assert jsonschema.Draft202012Validator(cli("schema").json).is_valid(document) is not in_schema


def test_a_nan_is_named_by_its_line():
    text = dumps(FULL).replace("2.5]", "NaN]").replace('"sums"', '"NaN"')
    line = text[: text.index("NaN]")].count("\n") + 1
    with pytest.raises(BadInput, match=f"line {line}: NaN is not a finite number"):
        load(write("card.json", text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_card_saved_by_another_program_is_the_same(encoding):
    text = json.dumps(json.loads(dumps(FULL)), sort_keys=True, indent=4).replace("\n", "\r\n")
    assert load(write("card.json", text.encode(encoding))) == FULL


def test_limits_are_refused():
    with pytest.raises(BadInput, match="nested too deeply"):
        load(write("deep.json", '{"outcomes": ' + "[" * 1_000_000))
    os.truncate(write("big.json", "{"), 2**30 + 1)
    with pytest.raises(BadInput, match="limit of 1 GiB"):
        load("big.json")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(
    st.sampled_from([dumps(FULL), "id,passed\na,1\nb,0\n", '{"id": "a", "passed": 1}\n' * 2]),
    st.integers(0, 900),
    st.integers(0, 20),
    st.binary(max_size=6) | st.text('{}[]",:\n\r\\0-eu', max_size=6).map(str.encode),
)
def test_no_damage_gives_a_traceback(text, start, length, junk):
    data = text.encode()
    start %= len(data)
    try:
        loaded = load(write("file", data[:start] + junk + data[start + length :]))
    except BadInput as error:
        assert str(error).startswith("file")  # noqa: PT017
    else:
        assert json.loads(dumps(loaded))["cases"] == loaded.cases


def test_a_failed_write_leaves_the_old_file(monkeypatch, tmp_path):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write("card.json", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(BadInput, match="No space left"):
        save(FULL, "card.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("card.json", "old")]


def test_saving_keeps_a_link_a_mode_and_a_pipe():
    write("real.json", "old").chmod(0o600)
    Path("link.json").symlink_to("real.json")
    save(FULL, "link.json")
    assert load("real.json") == FULL
    assert stat.S_IMODE(Path("real.json").stat().st_mode) == 0o600
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        save(FULL, "pipe")
        assert pipe.read() == dumps(FULL)


def test_a_card_that_could_not_be_read_back_is_not_written():
    with pytest.raises(BadInput, match="metrics"):
        save(evolve(FULL, metrics={"mean": float("nan")}), "card.json")


@pytest.mark.parametrize(
    "command",
    [
        ["run", "route-bench", "--subject", "keywords", "--cases", "missing.csv"],
        ["run", "route-bench", "--subject", "missing:route"],
        ["judge", "missing.json"],
        ["show", "."],
    ],
)
def test_bad_input_leaves_the_output_file_as_it_was(cli, command):
    out = write("out.json", "old")
    assert cli(*command, "--out", out).code == 2
    assert out.read_text() == "old"


def test_no_input_is_overwritten(cli):
    new, base = saved(card("PP"), card("PF"))
    run = ["run", "route-bench", "--cases", requests_file(), "--subject"]
    for command, victim in [
        (["judge", new, base], base),
        (["show", new], new),
        ([*run, "keywords"], "cases.csv"),
        ([*run, "file:answers.csv"], write("answers.csv", "id,label,confidence\nr00,code,1\n")),
        ([*run, "router.py:route"], write("router.py", "route = len")),
    ]:
        assert "would be overwritten" in cli(*command, "--out", victim).err


@pytest.mark.parametrize("out", [".", "cases.csv/card.json"])
def test_an_unwritable_output_is_refused_before_the_run(cli, out):
    write("router.py", "open('ran', 'w').close()\nroute = len")
    ran = cli(
        "run", "route-bench", "--subject", "router:route", "--cases", requests_file(), "--out", out
    )
    assert ran.code == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize("out", ["app.py", "benchgate.toml", "report.html"])
def test_a_scorecard_never_takes_the_place_of_code_or_a_report(cli, out):
    file = write(out, "# Ours.")
    assert cli("run", "route-bench", "--subject", "keywords", "--out", out).code == 2
    assert file.read_text() == "# Ours."
