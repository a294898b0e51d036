"""`beats` and `pair` see another tool's results as the judge does."""

import json
import pickle
from itertools import permutations

import pytest
from attrs import evolve

from benchgate import Refused, Score, dumps, judge, load, loads, pair, save, stored_at
from helpers import write


def lm_eval(folder, score, reply="x", prompt="p"):
    rows = (
        {"doc_id": n, "resps": [[reply]], "filtered_resps": [reply], "metrics": ["acc"]}
        | {"acc": score, "doc_hash": str(n), "prompt_hash": prompt, "target_hash": "t"}
        for n in range(12)
    )
    write(f"{folder}/samples_t_2026-01-01T00-00-00.1.jsonl", "\n".join(map(json.dumps, rows)))
    return load(folder)


def confident(card):
    outcomes = [evolve(o, values={**o.values, "confidence": 0.9}) for o in card.outcomes]
    return Score.of(evolve(card, outcomes=outcomes))


def stored(card, read):
    save(card, path := write("card.json", ""))
    return read(path)


WAYS = {
    "read": lambda card: card,
    "loads": lambda card: loads(dumps(card)),
    "load": lambda card: stored(card, load),
    "stored_at": lambda card: stored(card, stored_at),
    "evolve": lambda card: evolve(card, subject="renamed"),
    "pickle": lambda card: pickle.loads(pickle.dumps(card)),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_baseline_of_empty_replies_is_not_beaten(way):
    new, base = map(WAYS[way], (lm_eval("new", 1), lm_eval("base", 0, reply="")))
    assert judge(new, base, counts_only=True).verdict == "refused"
    assert new.beats(base) is None
    assert confident(new).beats(confident(base)) is None
    assert not pair(new, base).gained


def test_a_pair_that_only_its_reader_can_match_is_compared():
    new, base = lm_eval("new", 1, prompt="reworded"), lm_eval("base", 0)
    assert new.beats(base) is True
    assert len(pair(new, base).gained) == 12


def test_the_way_of_aligning_is_neither_compared_nor_shown_nor_stored():
    card = lm_eval("new", 1)
    bare = evolve(card, align=None)
    assert (card, repr(card), dumps(card)) == (bare, repr(bare), dumps(bare))


@pytest.mark.parametrize(
    ("tool", "names"),
    [
        ("lm-eval", ["baseline", "challenger", "errors"]),
        ("inspect", ["baseline.json", "challenger.json", "errors.json"]),
        ("promptfoo", ["baseline.json", "challenger.json", "errors.json"]),
        ("pytest", ["baseline.xml", "challenger.xml", "errors.xml", "mixed.xml"]),
    ],
)
def test_real_results_are_paired_as_the_judge_pairs_them(shared, tool, names):
    for new, base in permutations([load(shared / "results" / tool / name) for name in names], 2):
        verdict = judge(new, base, rules=["beats", "errors=100%", "skipped=100%"], counts_only=True)
        if verdict.verdict == "refused":
            assert new.beats(base) is None
        if verdict.comparison is None:
            with pytest.raises(Refused):
                pair(new, base)
        else:
            assert pair(new, base) == verdict.comparison
