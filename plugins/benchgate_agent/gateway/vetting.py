"""Which requests may leave the jail. A server that searches or fetches would be a way around it."""

import re
from collections.abc import Container, Iterator, Mapping
from typing import Any

# By method and path within /v1: whether a call is billed.
ROUTES = {
    ("POST", "chat/completions"): True,
    ("POST", "completions"): True,
    ("POST", "responses"): True,
    ("POST", "responses/compact"): True,
    ("POST", "messages"): True,
    ("POST", "messages/count_tokens"): False,
    ("POST", "responses/input_tokens"): False,
    ("GET", "models"): False,
}
# Tools that the agent itself runs.
_OWN_TOOLS = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|computer(_use_preview)?"
    r"|(bash|text_editor|computer|memory|wait)_\d+"
)
# Options by which one provider or another does more than answer.
_REACHING_OUT = {
    *("web_search_options", "search_parameters", "enable_search", "plugins", "data_sources"),
    *("mcp_servers", "container", "conversation", "background", "extra_body", "google"),
    # A proxy of the user's own may take these as where to send the call.
    *("api_base", "base_url"),
    # With this, vLLM connects to the host that it names.
    "kv_transfer_params",
}
# "Research" counts as a word of the model's own name, and not in its maker's.
_SEARCHING_MODEL = re.compile(
    r"(?i):online|(?<!re)search|(\b|_|deep)research(?!.*/)|sonar|compound"
)
# These describe what the model may say, or label the call, and nothing in them is fetched.
_SCHEMAS = {
    *("tools", "functions", "response_format", "output_config", "output_format", "text"),
    *("guided_json", "structured_outputs", "metadata", "client_metadata"),
}
_LINKS = {"url", "uri", "file_uri", "file_id", "file_data", "image", "images"}
_ADDRESS = re.compile(r"(?i)\s*(?!data:)[a-z][a-z\d+.-]*:|\s*//")


def objection_to(body: Mapping[str, Any], own_responses: Container[str]) -> str | None:
    """`own_responses` are the ids of this task's earlier ones."""
    return next(_objections(body, own_responses), None)


def _objections(body: Mapping[str, Any], own_responses: Container[str]) -> Iterator[str]:
    for key, value in _items(body):
        if value in (None, False, []):
            continue
        if key in _REACHING_OUT or (key == "prompt" and isinstance(value, dict)):
            yield f"`{key}` makes the server act by itself"
        elif key in ("model", "models", "fallbacks") and _names_a_searching_model(value):
            yield "this model searches the web"
        elif key == "previous_response_id" and str(value) not in own_responses:
            yield "`previous_response_id` is not of this task"
        elif key == "thread" and any(str(id) not in own_responses for id in _earlier(value)):
            yield "`previous_message_id` is not of this task"
        elif key == "tools":
            yield from _server_tools(value)
        elif key not in _SCHEMAS:
            yield from _links(value)


def _items(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Some servers match keys in any letter case."""
    return ((key.casefold(), value) for key, value in record.items())


def _values(record: Any, name: str) -> list[Any]:
    """What an object holds under a key, in each of its letter cases."""
    items = _items(record) if isinstance(record, dict) else ()
    return [value for key, value in items if key == name and value is not None]


def _earlier(thread: Any) -> list[Any]:
    return _values(thread, "previous_message_id")


def _names_a_searching_model(value: Any) -> bool:
    """Takes a name, or the list of models to fall back on."""
    if isinstance(value, list):
        return any(map(_names_a_searching_model, value))
    names = _values(value, "model") or [value]
    return any(_SEARCHING_MODEL.search(str(name)) for name in names)


def _runs_on_the_client(kind: str, tool: dict[str, Any]) -> bool:
    if kind == "tool_search":
        return _values(tool, "execution") == ["client"]
    if kind == "shell":
        return all(_values(place, "type") == ["local"] for place in _values(tool, "environment"))
    return bool(_OWN_TOOLS.fullmatch(kind))


def _server_tools(tools: Any) -> Iterator[str]:
    for tool in tools if isinstance(tools, list) else [None]:
        if not isinstance(tool, dict):
            yield "`tools` must be a list of objects"
            continue
        kinds = [str(kind) for kind in _values(tool, "type")]
        for kind in kinds or ["custom" if "input_schema" in tool else "without a type"]:
            if not _runs_on_the_client(kind, tool):
                yield f"the tool {kind[:60]} runs on the server"
        for inner in _values(tool, "tools"):
            yield from _server_tools(inner)


def _links(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _links(item)
    elif isinstance(value, dict):
        for key, item in _items(value):
            # What the model once passed to a tool of the agent's is just text.
            if key in ("input", "arguments", "action") and value.get("type") != "message":
                continue
            if key == "tools" and item is not None:
                yield from _server_tools(item)
            elif (key in _LINKS or key.endswith("_url")) and _is_a_link(key, item):
                yield f"`{key}` gives an input by its address; send the data itself"
            else:
                yield from _links(item)


def _is_a_link(key: str, value: Any) -> bool:
    if isinstance(value, list):
        return any(_is_a_link(key, item) for item in value)
    if not isinstance(value, str) or not value:
        return False
    # These hold bare Base64 too.
    if key in ("file_data", "image", "images"):
        return bool(_ADDRESS.match(value))
    return not value.startswith("data:")
