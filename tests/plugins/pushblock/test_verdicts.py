"""The gate's logic, on scorecards of made-up distances."""

import random
import tomllib

import pytest
from attrs import evolve

from benchgate import BadInput, Definition, Outcome, RowCard, Status, judge, save
from helpers import ROOT, write

BUNDLED = tomllib.loads((ROOT / "suites/pushblock/registration.toml").read_text())
GATING = [f"{layout}/{seed}" for layout in ("room", "scatter") for seed in range(3)]


def family(a, b, c, goals=20):
    """Each goal's distances, from those of the goal numbered n. The reference is at 2,000."""
    return [(a(n), b(n), c(n)) for n in range(goals)]


def ordered(better=20, same=0, ties=0):
    """Equal fits differ by 50. The doubled budget is 300 better, the same, or else 300 worse."""
    return family(
        lambda n: 1000,
        lambda n: 1000 if n < ties else 1050,
        lambda n: 700 if n < better else 1000 if n < better + same else 1300,
    )


def chaotic(seed):
    draw = random.Random(seed).randrange
    return family(*[lambda n: draw(500, 1500)] * 3, goals=48)


def calibration(every=None, *, push=26, base=16, exploratory=None, history=(), **more):
    outcomes = []
    for cell in GATING:
        goals = more.pop(cell.replace("/", ""), ordered() if every is None else every)
        counts = {"push": push, "blocks_only": 0, "base": base}
        outcomes += [
            Outcome(f"{cell}/sensitivity", Status.PASSED, values=counts),
            Outcome(f"{cell}/goals", Status.PASSED, values={"found": len(goals)}),
        ]
        for n, distances in enumerate(goals):
            for arm, distance in zip("abc", distances, strict=True):
                values = {"reference": 2000, "distance": distance, "pose": 100, "actions": "01"}
                outcomes.append(Outcome(f"{cell}/{n:02}/{arm}", Status.PASSED, values=values))
    registration = BUNDLED | {"reported": [], "pairs": 40} | more
    terms = {"exploratory": exploratory, "explore": False, "history": list(history)}
    definition = Definition("1", {"registration": registration, **terms})
    return RowCard("pushblock-calibration", "es", outcomes, definition, *[("calibration",)] * 2)


def at(a):
    return family(lambda n: a, lambda n: a + 50, lambda n: a - 200)


@pytest.mark.parametrize(
    ("card", "label", "code"),
    [
        (calibration(), "GO", 0),
        (calibration(push=24, base=16), "GO", 0),
        (calibration(push=23, base=10), "NOT-TESTABLE", 3),
        (calibration(push=24, base=17), "NOT-TESTABLE", 3),
        (calibration(room1=ordered()[:8]), "GO", 0),
        (calibration(room1=ordered()[:7]), "NOT-TESTABLE", 3),
        (calibration(room1=[]), "NOT-TESTABLE", 3),
        (calibration(room1=at(1700), room2=at(300)), "GO", 0),
        (calibration(room1=at(1701)), "NOT-TESTABLE", 3),
        (calibration(ordered(0), scatter2=at(299)), "NOT-TESTABLE", 3),
        (calibration(ordered(ties=1)), "GO", 0),
        (calibration(ordered(ties=2)), "PARTIAL", 4),
        (calibration(ordered(ties=11)), "STOP", 1),
        (calibration(family(lambda n: 1000, lambda n: 1020, lambda n: 700)), "GO", 0),
        (calibration(family(lambda n: 1000, lambda n: 1019, lambda n: 700)), "PARTIAL", 4),
        (calibration(ordered(3, same=17)), "GO", 0),
        (calibration(ordered(2, same=18)), "STOP", 1),
        (calibration(ordered(0, same=20)), "STOP", 1),
        (calibration(ordered(16)), "GO", 0),
        (calibration(ordered(15)), "PARTIAL", 4),
        (calibration(ordered(12)), "PARTIAL", 4),
        (calibration(ordered(11)), "STOP", 1),
        (calibration(room0=ordered(0), scatter0=ordered(0)), "PARTIAL", 4),
        (calibration(room0=ordered(0), room2=ordered(0)), "STOP", 1),
        (calibration(room0=ordered(0, same=20), min_separation=0), "PARTIAL", 4),
        (calibration(exploratory="a test"), "exploratory", 4),
        (calibration(ordered(0), exploratory="a test"), "STOP, exploratory", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_verdicts(card, label, code):
    verdict = judge(card)
    assert (verdict.label, verdict.exit_code) == (label, code)
    assert len(verdict.checks) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_chaotic_family_is_a_stop(seed):
    cells = {cell.replace("/", ""): chaotic(f"{seed}{cell}") for cell in GATING}
    assert judge(calibration(**cells)).label == "STOP"


def test_partial_says_what_it_licenses():
    assert "it licenses scatter." in judge(calibration(room0=ordered(15))).checks[0].reason
    assert "it licenses no layout." in judge(calibration(ordered(15))).checks[0].reason


def figures(card, cell="room/0"):
    tables = judge(card).checks[0].sections
    return {
        k: v
        for t in tables
        for r in t.rows
        if r[0] == cell
        for k, v in zip(t.columns, r, strict=True)
    }


def test_each_statistic():
    goals = [(1000, 1000, 800), (1200, 1100, 1400), (400, 700, 390), (1600, 1640, 1000)]
    found = figures(calibration(room0=goals))
    # Gaps between equal fits: 0, 100, 300 and 40, so the noise is 70. The median of a is 1,100.
    assert found | {"bars missed": ""} == {
        "cell": "room/0",
        "bars missed": "",
        "goals": "4",
        "goals_at_reference": "0",
        "sens_push": "26/40",
        "sens_blocks_only": "0/40",
        "sens_base": "16/40",
        "sens_gain": "0.250",
        "sens_se": "0.075",
        "prog": "0.450",
        "pose_share": "0.092",
        "nf": "0.00007",
        "nf_rel": "0.064",
        "mde": "0.00007",
        "mde_rel": "0.064",
        "tie_frac": "0.250",
        "sep_2x": "0.750",
        "sep_null": "0.500",
        "sep_gain": "0.250",
        "sign_2x": "0.667",
        "one_action": "0.000",
    }


@pytest.mark.parametrize(("decidable", "goals"), [(8, "24"), (7, "48")])
def test_more_goals_are_taken_where_few_are_decidable(decidable, goals):
    cell = family(lambda n: 1000, lambda n: 1050, lambda n: 700 if n < decidable else 1000, 48)
    assert figures(calibration(room0=cell))["goals"] == goals


@pytest.mark.parametrize("row", ["room/1/sensitivity", "room/1/goals", "scatter/2/19/c"])
@pytest.mark.parametrize("fate", [None, Status.ERROR, Status.SKIPPED, Status.PENDING])
def test_no_row_is_dropped(row, fate):
    whole = calibration()
    outcomes = [
        evolve(o, status=fate) if o.id == row else o for o in whole.outcomes if fate or o.id != row
    ]
    verdict = judge(evolve(whole, outcomes=outcomes))
    assert (verdict.exit_code, verdict.label) == (3, None)
    assert row in verdict.checks[0].reason


def test_no_other_rule_passes_a_calibration():
    assert not judge(calibration(exploratory="a test"), rules=["floor=1%"])
    with pytest.raises(BadInput, match="judged alone"):
        judge(calibration(), calibration(), rules=["no-regressions"])


@pytest.mark.parametrize(
    ("before", "refusal"),
    [
        (calibration(push=0), None),
        (calibration(ordered(15), history=["NOT-TESTABLE"]), None),
        (calibration(ordered(0), exploratory="a test"), None),
        (calibration(push=0, history=["NOT-TESTABLE"], exploratory="a test"), None),
        (calibration(ordered(0)), "follows a STOP"),
        (calibration(history=["STOP"], exploratory="a test"), "follows a STOP"),
        (calibration(push=0, history=["NOT-TESTABLE"]), "follows a second NOT-TESTABLE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_may_follow(cli, before, refusal):
    save(before, "plans/before.json")
    ran = cli("calibrate", write("plans/next.toml", 'follows = "before.json"'))
    assert ran.code == 3
    assert (refusal or "Stage 1") in ran.said
    assert ("Stage 1" in ran.said) is (refusal is None)


def test_a_go_after_a_stop_is_refused_by_the_judge_too():
    assert judge(calibration(history=["STOP"])).exit_code == 3


def test_exploring_cannot_erase_a_stop(cli):
    save(calibration(ordered(0)), "stop.json")
    assert "holds a final verdict" in cli("calibrate", "--set", "pairs=1", "--out", "stop.json").err
