import json
import shutil
from pathlib import Path

import pytest

from benchgate import BadInput, judge, load
from helpers import write

TIME = "2026-01-01T00-00-00.1"


def run(folder, scores, row=(), name=f"results_{TIME}.json", **more):
    rows = (
        {"doc_id": n, "filtered_resps": ["x"], "metrics": ["m"], "m": score}
        | {"doc_hash": str(n), "prompt_hash": "p", "target_hash": "t"}
        | dict(row)
        for n, score in enumerate(scores)
    )
    write(f"{folder}/samples_t_{TIME}.jsonl", "\n".join(map(json.dumps, rows)))
    usual = {"results": {}, "n-samples": {"t": {"effective": len(scores)}}}
    write(f"{folder}/{name}", json.dumps(usual | more))
    return Path(folder)


@pytest.mark.parametrize("name", [f"results_{TIME}.json", f"out_{TIME}.json", "renamed.json"])
def test_lower_is_better_is_found_under_any_name(name):
    folder = run("run", [1, 1], name=name, higher_is_better={"t": {"m": False}})
    shutil.copy(folder / f"samples_t_{TIME}.jsonl", folder / "renamed.jsonl")
    for path in folder, *folder.iterdir():
        with pytest.raises(BadInput, match="for m lower is better"):
            load(path)


def test_samples_alone_need_a_metric_whose_direction_is_known():
    (run("own", [1]) / f"results_{TIME}.json").unlink()
    with pytest.raises(BadInput, match="whether higher or lower is better for 'm'"):
        load("own")
    (run("known", [1], {"metrics": ["acc"], "acc": 1}) / f"results_{TIME}.json").unlink()
    assert load("known").passed == 1


def test_prompts_belong_to_the_subject_and_documents_and_targets_do_not():
    base = load(run("base", [0] * 12))
    found = judge(load(run("new", [1] * 12, {"prompt_hash": "chat"})), base)
    assert (bool(found), "The prompts of 12 cases differ" in found.notes[0]) == (True, True)
    found = judge(load(run("new", [1] * 12, {"prompt_hash": "chat", "target_hash": "u"})), base)
    assert "0 in target," in found.checks[0].reason


def test_a_metric_with_other_options_is_another_definition():
    def with_options(folder, **options):
        configs = {"t": {"metric_list": [{"metric": "m", **options}]}}
        return load(run(folder, [1], configs=configs))

    base, rules = with_options("base", aggregation="<function f at 0x1>"), ["no-regressions"]
    assert judge(with_options("new", aggregation="<function f at 0x2>"), base, rules=rules)
    assert judge(with_options("new", ignore_case=True), base, rules=rules).verdict == "refused"


def test_scores_may_be_text_and_a_missing_one_is_an_error():
    card = load(run("run", ["True", "0.0", float("nan"), None]))
    assert (card.passed, card.failed, card.errors) == (1, 1, 2)


def test_a_doc_id_may_have_a_point():
    assert load(run("run", [1], {"doc_id": 10.0})).outcomes[0].id == "10"


def test_results_that_tell_of_a_failure_stop_a_pass():
    assert load(run("run", [1, 1, 0], results={"t": {"m,none": 0.666}})).meets(0.5)
    assert not load(run("run", [1, 1, 1], results={"t": {"m,none": 0.666}})).meets(0.5)


def test_a_task_whose_samples_were_lost_is_not_passed_over():
    folder = run("run", [1], **{"n-samples": {"t": {}, "u": {}}})
    with pytest.raises(BadInput, match="needs one task, and has 't', 'u'"):
        load(folder)
    with pytest.raises(BadInput, match="samples of 'u' are missing"):
        load(folder, task="u")


def test_a_baselines_empty_replies_never_help_the_challenger(cli):
    sides = run("new", [1] * 12), run("base", [0] * 12, {"resps": [[""]]})
    ran = cli("judge", *sides)
    assert (ran.code, "--set empty=wrong" in ran.said) == (3, True)
    assert cli("judge", *sides, "--set", "empty=wrong").code == 0


def test_a_copy_is_no_baseline_but_an_equal_run_is():
    new, rules = load(run("new", [1], date=1.5)), ["no-regressions"]
    assert judge(new, load(run("copy", [1], date=1.5)), rules=rules).verdict == "refused"
    assert judge(new, load(run("later", [1], date=2.5)), rules=rules)
