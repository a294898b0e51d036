"""`openai:` against a loopback server that answers as each test says."""

import json
import math
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import benchgate
from benchgate import BadInput, Usage
from helpers import commit, git, requests_file, write
from repair import task

KEY = "canary-key-0123456789"


def reply(*tokens, finish="stop", logprobs=True, usage=True):
    """From pieces of text, each with its chance."""
    content = [
        {"token": t, "logprob": math.log(p), "bytes": None, "top_logprobs": []} for t, p in tokens
    ]
    message = {"role": "assistant", "content": "".join(text for text, _ in tokens)}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return 200, {
        "model": "small-2026",
        "choices": [choice | {"logprobs": {"content": content} if logprobs else None}],
        "usage": {"prompt_tokens": 30, "completion_tokens": 4} if usage else None,
    }


CODE = (('{"label": ', 0.01), ('"co', 0.5), ("de", 0.9), ('"', 1), ("}", 0.1))


@pytest.fixture
def server(monkeypatch):
    """Gives its `replies` in turn, and the last for ever; and keeps the `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            made.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status, body = made.replies.pop(0) if made.replies[1:] else made.replies[0]
            data = json.dumps(body).encode()
            self.send_response(status)
            headers = {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in (headers | {"retry-after-ms": 1}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.requests, made.replies = [], []
        threading.Thread(target=made.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{made.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield made
        made.shutdown()


def routed(server, *replies, options=""):
    server.replies += replies
    return benchgate.run("route-bench", f"openai:small {options}", requests_file(cases=2)).outcomes[
        0
    ]


def test_a_router_is_held_to_the_labels_with_the_chance_of_its_own_tokens(server):
    outcome = routed(server, reply(*CODE))
    assert (outcome.status, outcome.usage) == ("passed", Usage(30, 4, "small-2026"))
    assert outcome.values["confidence"] == pytest.approx(0.45)
    request = server.requests[0]
    schema = request["response_format"]["json_schema"]["schema"]
    assert (schema["properties"]["label"]["enum"], request["logprobs"]) == (["chat", "code"], True)
    assert request["messages"][1]["content"] == "code request 0"


def test_a_bare_label_and_a_prompt_of_the_users(server):
    write("my prompt.txt", "Pick from {labels}. Keep {this}.")
    outcome = routed(server, reply(("code", 0.7)), options="prompt='my prompt.txt' temperature=0")
    assert outcome.values["confidence"] == pytest.approx(0.7)
    assert server.requests[0]["messages"][0]["content"] == "Pick from chat, code. Keep {this}."
    assert server.requests[0]["temperature"] == 0


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        (reply(*CODE, logprobs=False), "no log-probabilities"),
        (reply(*CODE, finish="length"), "cut off"),
        (reply(('{"label": "poetry"}', 1)), "none of the labels"),
        (reply(("Sure! It is code.", 1)), "expected JSON"),
        ((200, {"choices": []}), "holds no answer"),
        ((400, {"error": {"message": f"bad request for {KEY}"}}), "bad request for [redacted]"),
        ((503, {}), "503"),
    ],
)
def test_faults_are_errors(server, answer, detail):
    outcome = routed(server, answer)
    assert outcome.status == "error"
    assert detail in outcome.detail


def test_what_a_failed_call_spent_is_recorded(server):
    assert routed(server, reply(*CODE, finish="length")).usage.output_tokens == 4


def test_429_and_5xx_are_retried(server):
    assert routed(server, (429, {}), (500, {}), (503, {}), reply(*CODE)).status == "passed"
    assert len(server.requests) == 5


@pytest.mark.parametrize("executor", ["inline", "process"])
def test_a_bad_key_stops_the_run_at_once_and_is_written_nowhere(server, cli, executor):
    complaint = {"error": {"message": f"Incorrect key {KEY}"}}
    server.replies += [(400, complaint), (401, complaint)]
    options = ["--cases", requests_file(), "--executor", executor, "--out", "card.json"]
    ran = cli("run", "route-bench", "--subject", "openai:small", *options)
    assert (ran.code, len(server.requests)) == (2, 2)
    assert "refused OPENAI_API_KEY" in ran.err
    assert "canary" not in ran.said + Path("card.json.journal").read_text()
    assert not Path("card.json").exists()


@pytest.mark.parametrize(("usage", "status"), [(True, "passed"), (False, "error")])
def test_a_reducers_usage_is_never_unknown(server, usage, status):
    server.replies.append(reply(("boom", 1), usage=usage))
    cases = write("cases.jsonl", '{"id": "a", "text": "a b boom", "facts": ["boom"]}')
    assert benchgate.run("reduce-bench", "openai:small", cases).outcomes[0].status == status


@pytest.mark.parametrize(
    ("path", "status"), [("calc.py", "passed"), ("../calc.py", "error"), ("", "error")]
)
def test_an_agent_is_shown_the_files_and_returns_edits(server, path, status):
    edits = {"files": [{"path": path, "content": "add = lambda a, b: a + b"}]}
    server.replies.append(reply((json.dumps(edits), 1)))
    [outcome] = benchgate.run("agent-bench", "openai:small", task()).outcomes
    assert (outcome.status, outcome.usage.input_tokens) == (status, 30)
    shown = server.requests[0]["messages"][1]["content"]
    assert "gives -1" in shown
    assert "return a - b" in shown
    assert "canary" not in shown


def prompt_gate(server, spec="openai:small prompt=prompt.txt"):
    server.replies.append(reply(*CODE))
    write("prompt.txt", "Main's: {labels}")
    requests_file(cases=2)
    gate = 'suite = "route-bench"\ncases = "cases.csv"\nbaseline = "git:main"'
    write("benchgate.toml", f'[gates.g]\n{gate}\nchallenger = "{spec}"')
    commit()
    git("switch", "-c", "work")


def asked(server):
    return Counter((each["model"], each["messages"][0]["content"]) for each in server.requests)


@pytest.mark.parametrize("options", [[], ["--policy-from", "main"]])
@pytest.mark.parametrize("folder", ["", "{tree}/"])
def test_each_side_has_its_own_prompt_options_and_labels(server, cli, tmp_path, options, folder):
    prompt_gate(server, f"openai:small prompt={folder.format(tree=tmp_path)}prompt.txt")
    write("prompt.txt", "Ours: {labels}")
    write("benchgate.toml", Path("benchgate.toml").read_text().replace("small", "tiny"))
    requests_file(cases=3)
    assert cli("gate", *options).code == 0
    assert asked(server) == {
        ("tiny", "Ours: chat, code, extract"): 3,
        ("small", "Main's: chat, code"): 3,
    }


@pytest.mark.parametrize("options", [[], ["--stop-early"], ["--resume"]])
def test_the_very_same_request_is_asked_once_so_noise_fails_nothing(server, cli, options):
    prompt_gate(server)
    wrong = reply(("chat", 0.4))
    server.replies[:] = [reply(*CODE), wrong, wrong, reply(*CODE)]
    write("benchgate.toml", Path("benchgate.toml").read_text().replace("txt", "txt retries=1"))
    ran = cli("gate", *options)
    assert (len(server.requests), "each was asked once" in ran.said) == (2, True)
    cards = [benchgate.load(f".benchgate/g/{side}.json") for side in ("challenger", "baseline")]
    assert cards[0].outcomes == cards[1].outcomes
    assert "lost 0" in ran.said


def test_a_prompt_that_main_does_not_hold_is_no_baseline(server, cli):
    prompt_gate(server, "openai:small prompt=untracked.txt")
    write("untracked.txt", "Either's")
    assert "does not hold" in cli("gate").err
    assert not server.requests


def test_what_is_missing_is_named(server, monkeypatch):
    with pytest.raises(BadInput, match="Did you mean 'prompt'"):
        routed(server, options="promt=x")
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(BadInput, match="pip install openai"):
        routed(server)
