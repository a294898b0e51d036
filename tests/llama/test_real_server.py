"""A 135M model is mostly wrong. What counts is that its answers can be scored."""

import json

import pytest

import benchgate
from helpers import requests_file, write
from repair import task


@pytest.fixture(autouse=True)
def server(llama_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", llama_server)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def run(suite, cases, options="max_tokens=300"):
    return benchgate.run(suite, f"openai:smollm2 temperature=0 {options}", cases, timeout=200)


def test_as_a_router():
    card = run("route-bench", requests_file(cases=3))
    assert card.errors == 0, card.outcomes
    for outcome in card.outcomes:
        assert outcome.values["answer"] in ("code", "chat", "extract")
        assert 0 < outcome.values["confidence"] < 1
        assert outcome.usage.model == "smollm2"


def log():
    case = {"id": "a", "text": "error: disk full", "facts": ["disk full"]}
    return write("cases.jsonl", json.dumps(case))


def test_as_a_reducer_with_a_prompt_of_our_own():
    write("prompt.txt", "Answer yes or no: is the user's message about an error?")
    [outcome] = run("reduce-bench", log(), "prompt=prompt.txt max_tokens=300").outcomes
    assert outcome.status != "error", outcome.detail
    assert outcome.usage.input_tokens > 10
    assert outcome.values["kept_tokens"] > 0


def test_a_cut_off_answer_is_an_error():
    [outcome] = run("reduce-bench", log(), "max_tokens=2").outcomes
    assert "cut off" in outcome.detail
    assert outcome.usage.output_tokens == 2


def test_as_an_agent():
    [outcome] = run("agent-bench", task()).outcomes
    assert outcome.usage.output_tokens > 0
    # It may also name a file outside the workspace, or ramble to the limit.
    assert outcome.status != "error" or outcome.detail.startswith(
        ("expected files", "the answer was")
    )
