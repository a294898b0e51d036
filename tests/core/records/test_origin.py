"""What is read of a card's provenance."""

import pytest

from benchgate import Refused, dumps, judge, loads, pair
from helpers import card


def scored_with(run, files):
    return loads(dumps(card(run, provenance={"scorer_files": files})))


def test_a_scorers_file_that_differs_refuses_the_pair():
    new = scored_with("P" * 20, {"score.py": "1", "rubric.md": "2", "same.py": "3"})
    base = scored_with("F" * 20, {"score.py": "4", "rubric.md": "5", "same.py": "3"})
    [check] = judge(new, base).checks
    assert check.verdict == "refused"
    assert "rubric.md, score.py" in check.finding
    assert "same.py" not in check.reason
    assert new.beats(base) is None
    with pytest.raises(Refused, match="scored differently"):
        pair(new, base)


@pytest.mark.parametrize("theirs", [{}, {"score.py": "1"}, {"other.py": "2"}])
def test_a_scorers_file_that_one_card_lacks_decides_nothing(theirs):
    verdict = judge(scored_with("P" * 20, {"score.py": "1"}), scored_with("F" * 20, theirs))
    assert verdict
    assert verdict.notes == judge(card("P" * 20), card("F" * 20)).notes


def test_the_origin_has_typed_fields():
    cases = {"file": "cases.csv", "columns": {"text_column": "ask"}}
    given = {"commit": "abc", "dirty": True, "time": "2026-01-01", "answers": "a", "cases": cases}
    origin = card("P", provenance=given).origin
    assert (origin.commit, origin.dirty, origin.time) == ("abc", True, "2026-01-01")
    assert (origin.answers, origin.cases._asdict()) == ("a", cases)


@pytest.mark.parametrize("key", ["commit", "dirty", "time", "answers", "cases"])
@pytest.mark.parametrize("damage", [7, [], {"file": 7}])
def test_what_a_file_says_wrongly_is_unknown(key, damage):
    assert getattr(card("P", provenance={key: damage}).origin, key) is None
