"""What real clients send is passed on, and what would make the server reach out is not."""

import pytest

from benchgate_agent.gateway.vetting import objection_to

LINK = "https://canary.invalid"
SCHEMA = {"properties": {"tools": {"type": "array"}}}


def tool(kind, **fields):
    return {"tools": [{"type": kind, **fields}]}


@pytest.mark.parametrize(
    "body",
    [
        tool("tool_search", execution="client"),
        tool("shell", environment={"type": "local", "skills": []}),
        tool("wait_20261101"),
        {"input": [{"type": "tool_search_output", **tool("namespace", **tool("function"))}]},
        {"input": [{"type": "local_shell_call", "action": {"env": {"DATABASE_URL": LINK}}}]},
        {"client_metadata": {"remote_url": LINK}},
        {"messages": [{"role": "system", "tools": None}]},
        {"structured_outputs": {"json": SCHEMA}, "guided_json": SCHEMA},
        {"thread": {"type": "create"}},
        {"thread": {"type": "continue", "previous_message_id": "ours"}},
        {"model": "NousResearch/Hermes-4", "models": ["some-research/small"]},
        {"model": "nousresearch-hermes"},
    ],
)
def test_what_only_asks_for_an_answer_is_passed_on(body):
    assert objection_to(body, {"ours"}) is None


@pytest.mark.parametrize(
    "body",
    [
        tool("tool_search"),
        tool("tool_search", execution="server"),
        tool("tool_search", execution="client", Execution="server"),
        tool("shell", Environment={"type": "container_auto"}),
        tool("namespace", Tools=[{"type": "mcp"}]),
        {"input": [{"type": "tool_search_output", **tool("web_search")}]},
        {"thread": {"type": "continue", "previous_message_id": "another_tasks"}},
        {"kv_transfer_params": {"remote_host": "canary.invalid"}},
        {"model": "gpt-4o-search-preview"},
        {"model": "openai/o3-deep-research"},
        {"model": "nousresearch/hermes-4:online"},
        {"models": ["exa-research", "maker/small"]},
        {"fallbacks": [{"model": "perplexity/sonar"}]},
    ],
)
def test_what_makes_the_server_act_is_refused(body):
    assert objection_to(body, {"ours"})
